"""PUCT's jobs, for a game in plain Python: make each leaf, and evaluate them all in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from optimistree.engine.errors import ProblemError, blaming
from optimistree.engine.kernels.jit import entry
from optimistree.engine.loop.attempts import attempt
from optimistree.engine.loop.protocol import Arrays, Flag
from optimistree.engine.problems.actions import place_of
from optimistree.engine.problems.contract import normalised
from optimistree.engine.problems.copies import State
from optimistree.engine.problems.evaluated.python_rules import (
    Kept,
    LuckError,
    Rules,
    Terms,
    key_by_path,
)
from optimistree.engine.problems.evaluated.results import (
    blank_results,
    call_evaluate,
    inside,
    loaded,
    middle_of,
    rank_options,
)
from optimistree.engine.problems.rollouts import roll_out
from optimistree.engine.puct.jobs import CHANCE, FAILED

HERE, WIDEN = -1, -2  # in place of an action: evaluate the position itself, or add to its actions
MOST_PICKLED = 64  # actions, for which the next positions are recognised without a `state_key`


class PythonJobs(NamedTuple):
    key: NDArray[np.uint64]  # [job] of its leaf
    action: NDArray[np.int32]  # [job]
    parent: NDArray[Any]  # [job] the position before the action; see `Rules.send`
    seed: NDArray[np.uint64]  # [job]


@dataclass(slots=True)
class Leaf:
    kept: Kept | None  # None if there is nothing new to keep
    mover: int = 0
    width: int = 0  # its new options
    first: int = 0  # the number of the first
    game: Any = None  # as `evaluate` takes it, if it is to be evaluated
    value: Any = None  # with the rewards on the way
    weights: Any = None
    keys: Sequence[int] = ()  # of its options, if they are recognised
    endings: Sequence[tuple[int, Any]] = ()  # those that end the game, with their payoffs


class PythonWorker:
    def __init__(self, terms: Terms, start: State) -> None:
        self._terms, self._rules, self._evaluate = terms, Rules(terms), loaded(terms.evaluate)
        self._alone = True  # whether only player 0 has moved in rollouts
        self._key = 0  # of the leaf in hand
        with blaming(list):
            self._rules.copier.adopt(start, lambda game: game.actions())

    def evaluate(self, position: Arrays, jobs: Arrays, stop: Flag) -> Arrays:
        asked, rules = PythonJobs(*jobs), self._rules
        if self._evaluate is None or self._terms.sharing.has_generators or self._terms.keep_states:
            rules.copier.seed(int(asked.seed[0]))
        parents = rules.receive(asked.parent)
        work = list(zip(asked.key.tolist(), asked.action.tolist(), parents, strict=True))
        try:
            leaves = self._make_all(work, stop)
        except LuckError:
            raise
        except Exception as error:  # the root knows the path to the leaf, and adds it
            kind = "" if isinstance(error, ProblemError) else f"{type(error).__name__}: "
            failure = ProblemError(f"{kind}{error}")
            failure.reason, failure.leaf, failure.path = str(failure), self._key, rules.beyond
            raise failure from error
        with inside("evaluate's priors"):
            self._judge([leaf for leaf in leaves if leaf.game is not None])
            results = self._write(leaves, asked.key)
        kept = [x.kept and Kept(*x.kept[:3], x.value, x.kept.rollout) for x in leaves]
        kept += [None] * (len(work) - len(kept))
        return *results, rules.send(kept, asked.parent.dtype != object)

    def _make_all(self, work: list[tuple[int, int, Kept]], stop: Flag) -> list[Leaf]:
        """If a generator moves meanwhile, they are made again with every move under watch."""
        rules = self._rules
        for watching in (False, True):
            rules.watching = watching
            rules.watch.moved()
            leaves = [self._make(*job) for job in work if not stop[0]]
            if self._terms.keep_states or not rules.watch.moved():
                break
        for (key, *_), leaf in zip(work, leaves, strict=False):
            if leaf.game is not None and self._evaluate is None:
                self._key = key
                self._roll_out(leaf)
        return leaves

    def _make(self, key: int, number: int, parent: Kept) -> Leaf:
        self._key, self._rules.beyond, terms = key, [], self._terms
        if terms.keep_states:
            failed = Leaf(None, 0 if number == WIDEN else FAILED, value=self._stand_in(parent))
            return cast(Leaf, attempt(terms.attempts, self._try, number, parent, skipped=failed))
        leaf = self._reach(self._rules, number, parent)
        if terms.recognises and leaf.kept and (terms.has_keys or leaf.width <= MOST_PICKLED):
            leaf.keys, leaf.endings = self._rules.look_ahead(leaf.kept, leaf.width)
        return leaf

    def _try(self, number: int, parent: Kept) -> Leaf:
        """A call that is late runs on in its thread, so it must share nothing with the next."""
        rules = self._rules
        if self._terms.attempts.seconds:
            rules = Rules(self._terms)
            rules.copier.seed(self._rules.copier.dice.getrandbits(64))
        return self._widen(rules, parent) if number == WIDEN else self._reach(rules, number, parent)

    def _reach(self, rules: Rules, number: int, parent: Kept) -> Leaf:
        if number == HERE:
            (game, actions), gathered = rules.open(parent), parent.gathered
        else:
            (game, gathered), actions = rules.after(parent, number), None
        if (outcome := game.outcome()) is not None:
            return Leaf(rules.keep(game, [], gathered), value=gathered + rules.payoff(outcome))
        actions, mover, weights = actions or rules.list_actions(game), rules.mover(game), None
        name = "probabilities" if mover == CHANCE else "priors"
        if hasattr(game, name):
            weights = normalised(getattr(game, name)(), len(actions), name)
        kept, subject = rules.keep(game, actions, gathered), rules.copier.keep(game)
        return Leaf(kept, mover, len(actions), 0, subject, self._stand_in(parent), weights)

    def _widen(self, rules: Rules, kept: Kept) -> Leaf:
        game, known = rules.open(kept)
        actions, more = list(known), list(rules.result_of(game.more_actions(list(known))))
        for action in more:
            if place_of(action, actions, rules.copier.numbers()) is None:
                actions.append(action)
        mover, widened = 0 if more else FAILED, rules.keep(game, actions, kept.gathered)
        widened, value = widened._replace(rollout=kept.rollout), self._stand_in(kept)
        return Leaf(widened, mover, len(actions) - len(known), len(known), value=value)

    def _stand_in(self, parent: Kept) -> Any:
        return middle_of(self._terms.shape.bounds) if parent.value is None else parent.value

    def _roll_out(self, leaf: Leaf) -> None:
        """With no `evaluate`. What the horizon cuts short is left for `leaf_values`."""
        assert leaf.kept
        rules, (game, _), path = self._rules, self._rules.open(leaf.kept), list[Any]()
        rules.beyond = path
        leaf.value = leaf.kept.gathered

        def play(action: Any) -> None:
            self._alone = self._alone and game.player() == 0
            rules.result_of(game.play(action))
            leaf.value = leaf.value + rules.reward(game)

        if (outcome := roll_out(game, rules.copier.dice, path, play)) is not None:
            leaf.game, leaf.value = None, leaf.value + rules.payoff(outcome)
            if self._alone and path and self._terms.shape.values == 1:
                leaf.kept = leaf.kept._replace(rollout=(leaf.value, rules.copier.pack(game, path)))
        elif hasattr(game, "leaf_values"):
            leaf.game, self._leaf_values = rules.copier.keep(game), game.leaf_values
        else:
            leaf.game, leaf.value = None, leaf.value + middle_of(self._terms.shape.bounds)

    def _judge(self, leaves: list[Leaf]) -> None:
        """If the call is skipped, each leaf keeps the value that it has."""
        if not leaves:
            return
        terms, games = self._terms, [leaf.game for leaf in leaves]
        evaluate = self._by_leaf_values if self._evaluate is None else self._evaluate
        priors, values = call_evaluate(evaluate, games, terms.attempts, terms.shape)
        if values is None:
            return
        if priors is not None and len(priors) != len(leaves):
            raise ProblemError(f"evaluate gave priors for {len(priors)} of {len(leaves)} games")
        payoffs = values if terms.shape.values > 1 else values[:, 0].tolist()
        for row, (leaf, payoff) in enumerate(zip(leaves, payoffs, strict=True)):
            assert leaf.kept
            leaf.value = payoff + (leaf.value if self._evaluate is None else leaf.kept.gathered)
            if priors is not None and leaf.mover != CHANCE and priors[row] is not None:
                if len(weights := priors[row]) != leaf.width:
                    raise ProblemError(
                        f"evaluate gave {len(weights)} priors for a game with {leaf.width} actions"
                    )
                leaf.weights = weights

    def _by_leaf_values(self, games: list[Any]) -> tuple[None, Any]:
        values = self._rules.result_of(self._leaf_values(games))
        return None, values if self._terms.shape.values > 1 else list(map(float, values))

    def _write(self, leaves: list[Leaf], own_keys: NDArray[np.uint64]) -> Arrays:
        """The jobs after these leaves were not run."""
        widths, shape = [leaf.width for leaf in leaves], self._terms.shape
        results, endings = blank_results(shape, len(own_keys), sum(widths))
        made, options = results.leaves[: len(leaves)], results.options
        keys, weights = list[int](), list[float]()
        made["width"], made["mover"], made["weight"] = widths, [x.mover for x in leaves], 1
        endings[:] = np.nan
        for job, leaf in enumerate(leaves):
            for number, payoff in leaf.endings:
                endings[len(keys) + number] = payoff
            keys += leaf.keys or [0] * leaf.width
            given = [1.0] * leaf.width if leaf.weights is None else leaf.weights
            weights += given.tolist() if hasattr(given, "tolist") else given
            results.values[job] = leaf.value
        options["key"], options["prior"] = keys, weights
        firsts = np.array([leaf.first for leaf in leaves], np.int64)
        _number_options(made, own_keys, firsts, options)
        rank_options(results.leaves, options, endings)
        return *results, endings


@entry
def _number_options(
    leaves: NDArray[Any], keys: NDArray[np.uint64], firsts: NDArray[np.int64], options: NDArray[Any]
) -> None:
    """Give each its action, and a key if it has none."""
    start = 0
    for job in range(len(leaves)):
        for i in range(leaves[job].width):
            option = options[start + i]
            option.action = firsts[job] + i
            if not option.key:
                option.key = key_by_path(keys[job], firsts[job] + i)
        start += leaves[job].width
