import os
import threading

import numpy as np
import pytest
from evaluated_games import Counters, PaidCounters, QuickCounters, uniform
from models import Nim
from programs import needs_ray

from optimistree.engine import CHANCE, ProblemError, PUCTSettings, search, self_play
from optimistree.games import ConnectFour
from optimistree.workers import RayPool, SimulatedPool, ThreadPool

RULES = [PUCTSettings(gumbel=16), PUCTSettings(dirichlet=0.25, temperature=1, sampled_moves=8)]


def assert_sound(played):
    game = ConnectFour()
    moves = played.actions, played.policies, played.positions, played.players
    for action, policy, position, player in zip(*moves, strict=True):
        assert (position == game.observation()).all()
        assert policy[game.actions()].sum() == pytest.approx(1)
        assert (player, policy[action] > 0) == (game.player(), True)
        game.play(action)
    assert played.outcome == game.outcome()


@pytest.mark.parametrize("settings", RULES)
def test_games_are_legal_and_varied_in_full_batches_with_nothing_evaluated_twice(settings):
    batches = []
    game = ConnectFour(evaluate=lambda x: batches.append(x) or uniform(x), batch_size=16)
    games = list(self_play(game, games=40, playouts=24, seed=1, settings=settings))
    for played in games:
        assert_sound(played)
    assert len({tuple(played.actions) for played in games}) == 40
    planes = np.concatenate(batches)
    assert len({each.tobytes() for each in planes}) == len(planes) > 0.9 * 16 * len(batches)
    again = self_play(game, games=40, playouts=24, seed=1, settings=settings)
    assert [played.actions for played in again] == [played.actions for played in games]


@pytest.mark.parametrize("kind", [Counters, PaidCounters])
@pytest.mark.parametrize("players", [2, 3])
def test_a_small_game_is_played_perfectly_and_chance_by_its_odds(kind, players):
    for seed in range(4):
        for played in self_play(kind(seed, 3, players), games=6, playouts=200, seed=seed):
            game, paid = kind(seed, 3, players), 0
            for action, position in zip(played.actions, played.positions, strict=True):
                assert position.counts == game.counts
                if game.player() == CHANCE:
                    assert game.probabilities()["abc".index(action)] > 1e-3
                else:
                    assert game.exact_after(action) == pytest.approx(game.exact())
                game.play(action)
                paid += game.last_reward() if kind is PaidCounters else 0
            assert played.outcome == pytest.approx(paid + game.outcome())


def test_a_temperature_draws_moves_from_the_policy():
    def leaning(planes):
        return np.tile([8, 2, 0, 0, 0, 0, 0], (len(planes), 1)), np.zeros(len(planes))

    def firsts(temperature):
        game, settings = ConnectFour(evaluate=leaning), PUCTSettings(temperature=temperature)
        return [search(game, playouts=1, seed=n, settings=settings).action for n in range(150)]

    assert set(firsts(0)) == {0}
    assert np.mean(firsts(1)) == pytest.approx(0.2, abs=0.08)
    assert np.mean(firsts(0.5)) == pytest.approx(4 / 68, abs=0.05)


def test_dirichlet_noise_has_its_share_and_its_concentration():
    game, settings = ConnectFour(evaluate=uniform), PUCTSettings(dirichlet=0.25, alpha=0.3)
    roots = (search(game, playouts=1, seed=n, settings=settings).tree for n in range(200))
    priors = np.array([[child.prior for child in root.children] for root in roots])
    noise = (priors - 0.75 / 7) / 0.25
    assert noise.min() == pytest.approx(0, abs=1e-5)
    assert noise.var() == pytest.approx(6 / 49 / (7 * 0.3 + 1), rel=0.15)


@pytest.mark.parametrize("game", [ConnectFour(evaluate=uniform), QuickCounters(1, 12), Nim(20)])
def test_games_go_on_in_very_little_memory(game):
    assert len(list(self_play(game, games=5, playouts=16, memory=20_000))) == 5


@pytest.mark.parametrize("make", [lambda: ThreadPool(2), lambda: SimulatedPool(4, threads=2)])
def test_a_pool_gives_every_game_and_is_free_after_a_break_or_an_error(make):
    game = ConnectFour(evaluate=uniform, batch_size=2)
    with make() as pool:
        games = list(self_play(game, games=21, playouts=4, pool=pool))
        assert len({tuple(played.actions) for played in games}) == 21
        assert_sound(games[-1])
        for _ in self_play(game, games=10**4, playouts=4, pool=pool):
            break
        with pytest.raises(ProblemError, match="ZeroDivisionError"):
            list(self_play(ConnectFour(evaluate=lambda _: 1 / 0), games=2, playouts=4, pool=pool))
        assert search(game, playouts=10, pool=pool).spent == 10
        assert "self-play" not in [thread.name for thread in threading.enumerate()]


@needs_ray
@pytest.mark.slow
def test_actors_take_new_weights_and_a_lost_one_loses_no_game(tmp_path):
    class Network:
        column = 0

        def __call__(self, planes):
            (tmp_path / f"{self.column} {os.getpid()}").touch()
            if self.column == 2 and planes.sum() > 40 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)
            return np.eye(7)[[self.column] * len(planes)], np.zeros(len(planes))

    game = ConnectFour(evaluate=Network(), batch_size=4)
    with RayPool(2) as pool:
        for game.evaluate.column in range(3):
            games = list(self_play(game, games=30, playouts=4, pool=pool))
            assert [played.actions[0] for played in games] == [game.evaluate.column] * 30
        played = list(self_play(PaidCounters(1, 6), games=5, playouts=8, pool=pool))
        assert [each.positions[0].counts for each in played] == [(0, 0, 0)] * 5
    first, second = ({path.name[2:] for path in tmp_path.glob(f"{n} *")} for n in range(2))
    assert (first == second, len(first), (tmp_path / "died").exists()) == (True, 2, True)
