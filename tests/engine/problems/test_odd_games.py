"""`search` is right about odd but legal games, or says why it cannot be."""

import copy
import cProfile
import itertools
import logging
import math
import pickle
import random

import numba
import numpy as np
import pytest
from luck_sources import SOURCES, STAMPS
from models import Nim
from odd_games import KINDS, OddGame, compiled_odd_game, expectimax

from optimistree.engine import CHANCE, CompiledGame, GameSearch, ProblemError, Settings, search
from optimistree.games import ConnectFour, Hex
from optimistree.workers import Pins, SimulatedPool


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_a_kept_search_follows_actions_of_any_kind_in_any_order(kind, seed):
    game = OddGame(kind, seed)
    kept = GameSearch(game, seed=seed)
    while game.outcome() is None:
        action = game.actions()[0]
        if game.player() != CHANCE:
            result, sign = kept.run(playouts=2000), -1 if game.player() else 1
            for each in result.candidates:
                exact = game.minimax((*game.moves, game.number(each.action)))
                assert (sign * each.value, each.proven) == (pytest.approx(exact), True)
            assert sign * result.value == pytest.approx(game.minimax(game.moves))
            action = result.action
        kept.advance(action)
        game.play(action)


@pytest.mark.parametrize("kind", ["own", "own, in a tuple", "linked"])
def test_a_line_is_made_of_the_users_own_objects_though_the_game_clones_itself(kind):
    class Cloned(OddGame):
        def clone(self):
            return copy.deepcopy(self)

        def mover(self, moves):
            return 0

    game = Cloned(kind, 1)
    best = game.minimax(())
    for action in search(game, playouts=2000, seed=1).line:
        assert getattr(action, "game", game) is game
        game.play(action)
    assert game.outcome() == best


@pytest.mark.parametrize("job", [0, 1, 40], ids=["inline", "in flight", "below the leaves"])
@pytest.mark.parametrize("solve", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_a_compiled_game_with_chance_reaches_its_expectimax_value(seed, solve, job):
    game, settings = compiled_odd_game(seed), Settings(solve=solve, exploration=0.7)
    pool = SimulatedPool(8, threads=2, pins=Pins(job=job)) if job else None
    result = search(game, playouts=100_000, pool=pool, seed=seed, settings=settings)
    assert result.candidates[0].proven == solve
    assert result.value == pytest.approx(expectimax(game), rel=0, abs=1e-7 if solve else 0.06)


@pytest.mark.parametrize("from_move", [0, 2])
def test_actions_that_are_sampled_anew_are_refused(from_move):
    class Sampled(Nim):
        def actions(self):
            return [str(random.random()) for _ in range(3)] if self.left <= 9 - from_move else [1]

        def play(self, action):
            super().play(1)

    with pytest.raises(ProblemError, match="same moves led to other legal actions") as caught:
        search(Sampled(9), playouts=100)
    assert caught.value.path == [1] * from_move


class Gamble:
    """Safe pays 0.5. The gamble pays 1 with some chance, and else -1."""

    def __init__(self, source, chance):
        self.draw, self.chance, self.payoff = (SOURCES | STAMPS)[source], chance, None

    def actions(self):
        return ["safe", "gamble"]

    def play(self, action):
        self.payoff = 0.5 if action == "safe" else 2 * (self.draw() < self.chance) - 1

    def player(self):
        return 0

    def outcome(self):
        return self.payoff


@pytest.mark.parametrize("source", ["random", "a module's Generator", "urandom"])
@pytest.mark.parametrize(("chance", "best"), [(0.3, "safe"), (0.1, "safe"), (0.92, "gamble")])
def test_luck_is_no_proof(source, chance, best):
    results = [search(Gamble(source, chance), playouts=1000, seed=seed) for seed in range(8)]
    assert [result.action for result in results] == [best] * 8
    assert not any(c.proven for r in results for c in r.candidates if c.action == "gamble")


@pytest.mark.parametrize("source", SOURCES | STAMPS)
def test_a_draw_forbids_a_proof_however_seldom_it_matters(source):
    game = Gamble(source, 1 - 1e-9)
    best = search(game, playouts=100).candidates[0]
    assert (best.action, best.proven) == ("gamble", False)
    if source in SOURCES:
        with pytest.raises(ValueError, match="own luck"):
            GameSearch(game).advance("gamble")
    else:
        GameSearch(game).advance("gamble")


def test_seeded_draws_and_a_log_cost_no_proof_and_leave_a_profiler_running():
    class Tidy(Nim):
        def play(self, take):
            self.noise = random.Random(take).random() + np.random.default_rng(take).random()
            logging.makeLogRecord({})
            super().play(take)

    with cProfile.Profile() as profiler:
        best = search(Tidy(7), playouts=10_000).candidates[0]
        math.hypot()
    assert (best.action, best.proven) == (3, True)
    profiler.create_stats()
    assert any("hypot" in name for *_, name in profiler.stats)


def test_a_rollout_policy_may_draw_without_costing_the_proof():
    class Sloppy(Nim):
        def rollout_action(self, dice):
            return random.choice(self.actions())

    best = search(Sloppy(7), playouts=10_000).candidates[0]
    assert (best.action, best.proven) == (3, True)


def test_luck_may_end_a_game_at_any_move():
    class Climb:
        """Each step up fails one time in five. Stopping pays best at a height of 4 or 5."""

        outcome_range = (0, 9)
        height, payoff = 0, None

        def actions(self):
            return [] if self.payoff is not None else ["stop", "up"][: 1 + (self.height < 9)]

        def play(self, action):
            self.payoff = self.height if action == "stop" else None if random.random() < 0.8 else 0
            self.height += 1

        def player(self):
            return 0

        def outcome(self):
            return self.payoff

    random.seed(1)
    result = search(Climb(), playouts=20_000, seed=1, settings=Settings(exploration=0.5))
    assert result.line[:2] == ["up", "up"]
    assert 1 < result.value < 4 * 0.8**4


def test_luck_that_decides_whose_turn_it_is_is_refused():
    class Fickle(Nim):
        def play(self, take):
            self.left, self.turn = self.left - take, random.randrange(2)

    with pytest.raises(ProblemError, match="another player's turn; let CHANCE move"):
        search(Fickle(500), playouts=500)


class Rare:
    """Safe pays 0. The risk has common outcomes and one rare one, and then some idle moves."""

    def __init__(self, common, rare, outcomes, idle):
        self.common, self.rare, self.outcomes, self.idle = common, rare, outcomes, idle
        self.moves, self.outcome_range = (), sorted([common, rare])

    def actions(self):
        return range(self.outcomes if self.player() == CHANCE else 2) if self.moves else "sr"

    def probabilities(self):
        return [0.0001] + [0.9999 / (self.outcomes - 1)] * (self.outcomes - 1)

    def play(self, action):
        self.moves += (action,)

    def player(self):
        return CHANCE if self.moves == ("r",) else 0

    def outcome(self):
        if len(self.moves) == 2 + self.idle:
            return self.common if self.moves[1] else self.rare
        return 0 if self.moves == ("s",) else None


@pytest.mark.parametrize("workers", [0, 16])
@pytest.mark.parametrize("solve", [True, False])
@pytest.mark.parametrize("idle", [0, 30])
@pytest.mark.parametrize("outcomes", [2, 40])
@pytest.mark.parametrize(("sign", "best"), [(1, "s"), (-1, "r")])
def test_a_rare_outcome_counts_for_its_listed_probability(
    sign, best, outcomes, idle, solve, workers
):
    game = Rare(sign, -sign * 50_000, outcomes, idle)
    pool = SimulatedPool(workers, threads=2) if workers else None
    result = search(game, playouts=1000, seed=1, pool=pool, settings=Settings(solve=solve))
    values = {each.action: each.value for each in result.candidates}
    exact = pytest.approx(-4.0001 * sign, rel=1e-6 if solve and not idle else 0.1)
    assert (result.action, values) == (best, {"s": pytest.approx(0, abs=1e-9), "r": exact})


def test_a_jackpot_is_found_behind_several_moves_of_chance():
    class Dice(Rare):
        """Three sixes pay 1,000, anything else -1, and the safe game is too long to prove."""

        def actions(self):
            return range(6) if self.moves else "sr"

        def probabilities(self):
            return [1] * 6

        def player(self):
            return CHANCE if self.moves[:1] == ("r",) else 0

        def outcome(self):
            if self.moves[:1] == ("r",) and len(self.moves) == 4:
                return 1000 if self.moves[1:] == (5, 5, 5) else -1
            return 0 if len(self.moves) == 12 else None

    result = search(Dice(-1, 1000, 6, 0), playouts=4000, seed=1)
    assert (result.action, result.value) == ("r", pytest.approx((1000 - 215) / 216))


class Route:
    def __init__(self, towns, seed, low):
        dice = random.Random(seed)
        self.places = [complex(dice.randrange(20), dice.randrange(20)) for _ in range(towns)]
        self.route, self.outcome_range = [0], (low, 0)

    def actions(self):
        return [town for town in range(len(self.places)) if town not in self.route]

    def play(self, town):
        self.route.append(town)

    def player(self):
        return 0

    def outcome(self):
        return None if self.actions() else self.payoff(self.route)

    def payoff(self, route):
        return -sum(abs(self.places[a] - self.places[b]) for a, b in itertools.pairwise(route))


@pytest.mark.parametrize("low", [-200, -1e9, -1e300])
@pytest.mark.parametrize("seed", range(3))
def test_the_shortest_route_is_proven_under_any_bounds(low, seed):
    game = Route(6, seed, low)
    best = max(game.payoff([0, *rest]) for rest in itertools.permutations(range(1, 6)))
    result = search(game, playouts=2000, seed=1)
    assert (result.value, game.payoff([0, *result.line])) == (best, best)
    assert result.candidates[0].proven


def test_a_search_too_short_for_a_proof_does_not_depend_on_the_bounds():
    tight, loose = (search(Route(12, 0, low), playouts=1500, seed=1) for low in (-300, -1e12))
    assert (tight.candidates, tight.line) == (loose.candidates, loose.line)
    assert tight.candidates[0].visits > 2 * tight.candidates[-1].visits


class Guided(Nim):
    def priors(self):
        return [9 if take == 2 else 1 for take in self.actions()]


@pytest.mark.parametrize("make", [lambda: Guided(9), lambda: Guided(99), lambda: Hex(5)])
def test_settings_change_only_what_they_name(make):
    usual = search(make(), playouts=2000, seed=1).candidates
    for settings in (
        Settings(),
        Settings(puct=0),
        pickle.loads(pickle.dumps(Settings(widening=0))),
    ):
        assert search(make(), playouts=2000, seed=1, settings=settings).candidates == usual
    for settings in (Settings.plain(), Settings()._replace(exploration=0.2)):
        assert search(make(), playouts=2000, seed=1, settings=settings).candidates != usual


def test_a_setting_may_be_named_with_its_plain_value():
    assert search(Nim(5), playouts=500, settings=Settings(puct=1)).candidates[0].proven
    assert not search(Nim(5), playouts=500, settings=Settings(solve=False)).candidates[0].proven


@pytest.mark.parametrize("name", ["exploration", "puct", "virtual_loss", "first_width"])
@pytest.mark.parametrize("value", [-1, math.nan])
def test_an_impossible_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        search(ConnectFour(), playouts=9, settings=Settings(**{name: value}))


@numba.njit
def ever_more(state, out):
    count = state[2] if state[0] >= state[1] else 2
    for action in range(count):
        out[action] = action
    return count


@numba.njit
def count_moves(state, action):
    state[0] += 1


@numba.njit
def toss():
    return np.random.randint(2)


@numba.njit
def count_by_luck(state, action):
    state[0] += toss()


@numba.njit
def first(state):
    return 0


@numba.njit
def after_five(state):
    return 0.0 if state[0] >= 5 else np.nan


RULES = {"actions": ever_more, "player": first, "outcome": after_five, "action_count": 2}


@pytest.mark.parametrize("from_move", [0, 3])
@pytest.mark.parametrize("count", [3, 1_000_000])
def test_too_small_an_action_count_is_an_error_and_no_crash(from_move, count):
    with pytest.raises(ProblemError, match="action_count"):
        search(CompiledGame([0, from_move, count], play=count_moves, **RULES), playouts=100)


def test_a_compiled_game_that_draws_its_own_luck_is_refused():
    with pytest.raises(ProblemError, match="count_by_luck draws random numbers"):
        CompiledGame([0, 0, 2], play=count_by_luck, **RULES)
