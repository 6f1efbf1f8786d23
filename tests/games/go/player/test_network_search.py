"""With random weights, so these test all but strength. `tests/katago` has a trained network."""

import dataclasses

import numpy as np
import pytest
from boards import diagram, is_legal, play, random_game
from programs import wait_until
from random_networks import write_network

from optimistree.engine import Budget
from optimistree.games.go import (
    RULES,
    Clock,
    Game,
    Player,
    PlayerOptions,
    Request,
    TimeControl,
    judge,
)
from optimistree.games.go.player.position import Restriction
from optimistree.workers import Costs, SimulatedPool, ThreadPool


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return write_network(tmp_path_factory.mktemp("networks") / "random.bin.gz", version=14)


def player_of(network, game, pool=None, **options):
    options = {"playouts": 30, "seed": 1, "resign": False, **options}
    return Player(game, PlayerOptions(network=network, **options), pool=pool)


@pytest.mark.parametrize("rules", RULES)
def test_tiny_boards_full_of_ko_get_only_legal_moves(network, rules):
    with ThreadPool(2) as pool:
        for size in (2, 3, 4):
            player = player_of(network, game := Game(size, 0.5, RULES[rules]), pool)
            for _ in range(40):
                player.search(most=20)
                listed = player.analysis(20, 20).candidates
                assert all(is_legal(game, game.to_move, each.move) for each in listed)
                player.move()


def test_a_seeded_game_repeats(network):
    games = [Game(7), Game(7)]
    for game in games:
        player = player_of(network, game)
        for _ in range(12):
            player.move()
    assert games[0].moves == games[1].moves


def test_kept_visits_count_towards_the_budget_even_after_an_undo(network):
    player = player_of(network, game := play(Game(7), "b C3 w E4"), playouts=200)
    assert player.move().rollouts == 200
    assert 0 < player.think().rollouts < 200 == player.analysis().visits
    game.undo()
    assert player.think().rollouts == 0
    game.komi += 1
    assert player.think().rollouts == 200


def test_restrictions_hold_for_one_search_alone(network):
    player = player_of(network, random_game(7, 10, seed=0))
    side, free = player.game.to_move, player.think().move
    barred = Request(restrictions=[Restriction(side, [free], 1)])
    assert player.think(request=barred).move != free
    assert player.think().move == free


def test_a_pass_that_wins_by_the_count_as_it_stands_is_found(network):
    game = play(diagram(". X O .\n. X O .\nX X O O\n. X O .", -0.5, "tromp-taylor"), "w pass")
    assert judge(game).lead > 0
    best = player_of(network, game, playouts=300).search("b").best
    assert (best.move, best.win_rate, best.lead) == (None, 1, pytest.approx(judge(game).lead))


def test_old_levels_play_as_they_do_with_no_network(network):
    games = [Game(7), Game(7)]
    for game, file in zip(games, (network, None), strict=True):
        player = player_of(file, game, level=6, playouts=None)
        for _ in range(6):
            player.move()
    assert games[0].moves == games[1].moves


def test_the_top_level_needs_a_network():
    with pytest.raises(ValueError, match="level 11 needs a network"):
        PlayerOptions(level=11)


@pytest.mark.parametrize("period", [0.5, 1.6, 5])
def test_a_clock_is_kept_when_an_evaluation_takes_a_second(network, period):
    pool = SimulatedPool(4, threads=1, costs=Costs(rollout=1))
    player = player_of(network, Game(5), pool, playouts=None)
    player.warm_up()
    for _ in range(4):
        began = pool.now()
        player.move(request=Request(clock=Clock(TimeControl(0, period, periods=1))))
        assert pool.now() - began < period
        assert isinstance(player.full_analysis().standard_error, float) == (period > 1)


def test_rollouts_make_the_move_when_the_network_is_late(network):
    pool = SimulatedPool(1, costs=Costs(rollout=60))
    player = player_of(network, Game(5), pool, playouts=None)
    decision = player.move(request=Request(clock=Clock(TimeControl(0, 2, periods=1))))
    assert pool.now() < 2
    assert decision.move is not None


def test_pondering_is_kept(network):
    player = player_of(network, Game(7), ponder=True, playouts=500)
    player.move()
    player.ponder()
    wait_until(lambda: player._search.tree.finished == 500)
    assert player.think().rollouts == 0


def test_figures_are_for_the_side_to_move_and_ownership_for_black(network):
    player = player_of(network, game := random_game(7, 12, seed=3))
    player.study(side := game.to_move, Budget(rollouts=1))
    ours = player.analysis()
    swapped = Game(7, -game.komi)
    for mover, move in game.moves:
        swapped.play("bw"[mover == "b"], move)
    # The symmetry is drawn from a position's key, so take the nearest of several.
    errors = []
    for seed in range(40):
        other = Player(swapped, dataclasses.replace(player.options, playouts=1, seed=seed))
        theirs = other.search("bw"[side == "b"])
        differences = ours.best.win_rate - theirs.best.win_rate, ours.best.lead - theirs.best.lead
        errors.append(np.abs([*differences, *(ours.ownership + theirs.ownership).flat]).max())
    assert min(errors) < 0.02 < max(errors)
