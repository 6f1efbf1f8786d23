"""Leaves as a search gets them, against the game's own rules and against single evaluations."""

import random

import numpy as np
import pytest
from boards import SETTLED, diagram, is_legal, play
from odd_positions import odd_game
from random_networks import write_network

from optimistree.engine.loop.protocol import new_flag
from optimistree.engine.loop.shared_files import SharedFile
from optimistree.engine.puct.jobs import Jobs
from optimistree.games.go.network.evaluator import LEAD, WIN, NetworkGo
from optimistree.games.go.network.network import load_network
from optimistree.games.go.network.position import key_of, position_of
from optimistree.games.go.network.raw import evaluate_raw
from optimistree.games.go.player.scoring import area
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import format_move, parse_move


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = write_network(tmp_path_factory.mktemp("networks") / "tiny.bin.gz", version=14)
    return SharedFile.of(path)


def evaluate(file, game, *paths, batch=1, stop=None, **settings):
    """A path is a list of moves, or their names."""
    steps, depths = np.zeros((len(paths), 8), np.int32), np.zeros(len(paths), np.int32)
    for job, path in enumerate(paths):
        moves = [parse_move(m, game.size) for m in path.split()] if isinstance(path, str) else path
        steps[job, : len(moves)], depths[job] = [*map(game.point_of, moves)], len(moves)
    evaluator = NetworkGo(game.size, file, batch=batch).evaluator()
    position = position_of(game, game.to_move, **settings)
    return evaluator.evaluate(position, Jobs(steps, depths), new_flag() if stop is None else stop)


def moves_of(game, results):
    return [game.move_at(point) for point in results.options["action"].tolist()]


def after(game, *moves):
    game = game.copy()
    for move in moves:
        game.play(game.to_move, move)
    return game


def test_options_are_the_legal_moves_with_the_keys_of_what_follows(file):
    for seed in range(60):
        game = odd_game(seed, 3 + seed % 3)
        if not any(game.captures.values()):
            continue
        results, side = evaluate(file, game, ""), game.to_move
        points = np.ndindex(game.size, game.size)
        legal = {move: after(game, move) for move in points if is_legal(game.copy(), side, move)}
        wanted = {
            move
            for move, then in legal.items()
            if then.stones[move] and then.history[-1] not in game.history
        }
        assert set(moves_of(game, results)) == wanted | {None}
        priors = results.options["prior"]
        assert priors.sum() == pytest.approx(1) and (np.diff(priors) <= 0).all()
        for move, key in zip(moves_of(game, results), results.options["key"], strict=True):
            then = after(game, move)
            assert (key == key_of(position_of(then, then.to_move))) != then.over


def test_a_leaf_is_what_the_network_says_of_that_position_in_some_symmetry(file):
    network, symmetries = load_network(file.path), set()
    for seed in range(20):
        game, path, dice = odd_game(seed, 5), [], random.Random(seed)
        if game.over:
            continue
        for _ in range(seed % 4):
            leaf = after(game, *path)
            path += dice.sample([*filter(None, moves_of(leaf, evaluate(file, leaf, "")))], 1)
        leaf, results = after(game, *path), evaluate(file, game, path, seed=seed)
        raws = [evaluate_raw(network, leaf, leaf.to_move, symmetry=each) for each in range(8)]
        errors = [abs(127 * raw.ownership.ravel() - results.details[0]).max() for raw in raws]
        raw = raws[np.argmin(errors)]
        assert min(errors) < 0.51
        assert results.values[0, WIN] == pytest.approx(raw.values.win - raw.values.loss, abs=1e-5)
        assert results.values[0, LEAD] == pytest.approx(raw.values.lead, abs=1e-3)
        symmetries.add(np.argmin(errors))
    assert len(symmetries) > 4


def test_transpositions_share_a_key_and_not_a_pattern(file):
    game = play(Game(5), "b A2 w E3")
    one, other = evaluate(file, game, "B2 C3 D5"), evaluate(file, game, "D5 C3 B2")
    assert set(one.options["key"]) == set(other.options["key"])
    assert 0 != one.leaves["pattern"][0] != other.leaves["pattern"][0]
    assert not evaluate(file, game, "", "pass").leaves["pattern"].any()


def test_symmetric_moves_are_listed_once(file):
    game = Game(4)
    moves = moves_of(game, evaluate(file, game, ""))
    assert set(map(format_move, moves)) == {"C3", "D3", "D4", "pass"}


def test_a_deep_leaf_lists_the_likeliest_moves_and_the_pass(file):
    game = play(Game(13), "b C4")
    results = evaluate(file, game, "", "K9")
    assert results.leaves["width"].tolist() == [169, 64]
    assert None in moves_of(game, results)[169:]


def test_barred_moves_come_back_after_their_plies_and_one_option_always_stays(file):
    game, barred = Game(3), np.zeros((2, 21), np.int32)
    barred[0] = 1
    assert moves_of(game, evaluate(file, game, "", barred=barred)) == [None]
    barred[0, game.point_of((0, 0))] = 0
    assert moves_of(game, evaluate(file, game, "", barred=barred)) == [(0, 0)]
    assert evaluate(file, game, "A1 B1", barred=barred).leaves["width"][0] == 8


@pytest.mark.parametrize(
    ("rules", "cleanup", "exact"),
    [
        ("tromp-taylor", False, True),
        ("chinese", True, True),
        ("chinese", False, False),
        ("japanese", True, False),
    ],
)
def test_two_passes_end_the_game(file, rules, cleanup, exact):
    game = diagram(SETTLED, rules=rules)
    owners = area(game.stones, np.zeros((7, 7), bool))
    results = evaluate(file, game, "pass pass", cleanup=cleanup)
    assert results.leaves["width"][0] == len(results.options) == 0 < results.leaves["weight"][0]
    assert (results.values[0, LEAD] == owners.sum() - game.komi) == exact
    assert (results.details[0] == 127 * owners.ravel()).all() == exact


def test_the_root_has_options_after_the_end(file):
    game = play(diagram(SETTLED, rules="tromp-taylor"), "b pass w pass")
    assert evaluate(file, game, "", "pass").leaves["width"].astype(bool).tolist() == [True, False]


def test_batches_change_nothing_and_a_stop_leaves_jobs_without_weight(file):
    game = diagram(SETTLED, rules="tromp-taylor")
    paths = "", "pass pass", "A7", "A7 D2", "pass", "B7", "A1"
    single, batched = evaluate(file, game, *paths), evaluate(file, game, *paths, batch=3)
    assert batched.values == pytest.approx(single.values, rel=1e-4, abs=1e-4)
    assert batched.options["prior"] == pytest.approx(single.options["prior"], abs=1e-5)
    assert not evaluate(file, game, *paths, stop=~new_flag()).leaves["weight"].any()
