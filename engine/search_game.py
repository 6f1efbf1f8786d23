"""`search`: the best move in anyone's game."""

import contextlib
import copy
import dataclasses
import os
import pickle
import time
from pathlib import Path
from typing import Any, Self

import cloudpickle

from optimistree.engine.errors import place_after
from optimistree.engine.loop.attempts import Attempts
from optimistree.engine.loop.driver import Budget
from optimistree.engine.loop.inline import InlinePool
from optimistree.engine.loop.protocol import CrashError, Pool
from optimistree.engine.problems.contract import Game
from optimistree.engine.problems.copies import Simulator
from optimistree.engine.problems.evaluated.choice import evaluated, has_only_leaf_values, needs_puct
from optimistree.engine.problems.evaluated.python_rules import LuckError
from optimistree.engine.puct.options import PUCTSettings
from optimistree.engine.result import Result
from optimistree.engine.search_by_puct import SearchByPUCT
from optimistree.engine.search_by_uct import SearchByUCT
from optimistree.engine.search_by_uct import root_of as root_of
from optimistree.engine.search_progress import Callback, now_and_then, showing_progress
from optimistree.engine.uct.settings import Settings

FILE_HEAD = b"optimistree search 1\n"


class GameSearch:
    """A search that is kept from move to move. It works on its own copy of the game."""

    def __init__(
        self,
        game: Game | Simulator,
        *,
        pool: Pool | None = None,
        seed: int | None = None,
        memory: int = 2**30,
        settings: Settings | PUCTSettings | None = None,
        attempts: Attempts | None = None,
    ) -> None:
        self._pool = pool or InlinePool()
        # The first is in use. With `leaf_values`, UCT is second, in case the game has luck.
        self._searches: list[SearchByPUCT | SearchByUCT] = []
        only_puct = needs_puct(game) or isinstance(settings, PUCTSettings)
        if only_puct or (settings is None and has_only_leaf_values(game)):
            options: Any = settings or PUCTSettings()
            with contextlib.suppress(*[LuckError] * (not only_puct)):
                problem = evaluated(game, options, attempts)
                self._searches.append(SearchByPUCT(problem, options, memory, seed))
        elif attempts is not None:
            raise ValueError("attempts are for a game with `evaluate` or `keep_states`")
        if not only_puct:
            assert not isinstance(settings, PUCTSettings)
            self._searches.append(SearchByUCT(game, settings, memory, seed))

    def run(
        self,
        *,
        playouts: int | None = None,
        seconds: float | None = None,
        callback: Callback | None = None,
        progress: bool = False,
    ) -> Result:
        """Add this many playouts, or search for this long. A proof ends the search early.

        `callback(result)` sees the search so far, up to twenty times a second, and stops it by
        returning True. Any exception, Ctrl-C too, leaves with that as its attribute `result`.
        """
        budget = Budget.checked("playouts", playouts, seconds)
        with showing_progress(budget) if progress else contextlib.nullcontext() as show:
            callbacks = [each for each in (show, callback) if each is not None]
            try:
                result = self._run(budget, callbacks)
            except LuckError:
                if not self._fall_back():
                    raise
                result = self._run(budget, callbacks)
            if show:
                show(result)
        return result

    def advance(self, action: Any) -> None:
        """Make a move, by any player or by chance, and keep what is known below it."""
        try:
            for each in reversed(self._searches):
                each.advance(action)
        except LuckError:
            if not self._fall_back():
                raise

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the game and the tree to a file, which is never left half written."""
        twin, draft = copy.copy(self), Path(f"{os.fspath(path)}.{os.getpid()}.part")
        del twin._pool
        try:
            with draft.open("wb") as file:
                file.write(FILE_HEAD)
                cloudpickle.dump(twin, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, pool: Pool | None = None) -> Self:
        """A saved search, to carry on with on any pool. Like any pickle, the file can run code."""
        with Path(path).open("rb") as file:
            if file.read(len(FILE_HEAD)) != FILE_HEAD:
                raise ValueError(f"{path} is not a search that this version of `save` wrote")
            try:
                kept: Self = pickle.load(file)
            except (EOFError, pickle.UnpicklingError) as error:
                raise ValueError(f"{path} is damaged or cut short: {error}") from error
        kept._pool = pool or InlinePool()
        return kept

    def _fall_back(self) -> bool:
        """Turn to UCT, if that can search the game."""
        return len(self._searches) > 1 and bool(self._searches.pop(0))

    def _run(self, budget: Budget, callbacks: list[Callback]) -> Result:
        search, start = self._searches[0], time.perf_counter()

        def so_far() -> Any:
            return search.result(time.perf_counter() - start)

        try:
            # This comes before the clock, since it may wait for the compiler or load a model.
            search.begin(self._pool, budget)
            start, left = time.perf_counter(), budget.after(search.spent)
            watch = now_and_then(so_far, callbacks) if callbacks else None
            search.run(self._pool, dataclasses.replace(left, watch=watch))
        except BaseException as error:
            if isinstance(error, CrashError):
                error.args = (f"{place_after(search.actions_of(error.jobs))}, {error}",)
            with contextlib.suppress(Exception):  # the game may be too broken to name its actions
                vars(error)["result"] = so_far()
            raise
        result: Result = so_far()
        return result._with_tree(search.view())


def search(
    game: Game | Simulator,
    *,
    playouts: int | None = None,
    seconds: float | None = None,
    pool: Pool | None = None,
    seed: int | None = None,
    memory: int = 2**30,
    settings: Settings | PUCTSettings | None = None,
    attempts: Attempts | None = None,
    callback: Callback | None = None,
    progress: bool = False,
) -> Result:
    """Choose a move, by PUCT if the game has `evaluate` and else by UCT.

    Values are payoffs for the player to move. `attempts` says what to do if an evaluation fails or
    hangs. `callback` and `progress` are those of `GameSearch.run`.
    """
    kept = GameSearch(
        game, pool=pool, seed=seed, memory=memory, settings=settings, attempts=attempts
    )
    return kept.run(playouts=playouts, seconds=seconds, callback=callback, progress=progress)
