"""Searching every position of a game, and then again, for longer, where a move looks bad."""

import itertools
from collections.abc import Generator, Iterator, Sequence

from optimistree.games.go.player.player import Player, Watch
from optimistree.games.go.review.effort import first_effort
from optimistree.games.go.review.last_moves import apply_count
from optimistree.games.go.review.mistakes import Evaluation, Evaluations, Retry, retry_of, suspects
from optimistree.games.go.review.runs import Run
from optimistree.games.go.review.schedule import Schedule
from optimistree.games.go.rules.game import Game
from optimistree.games.go.rules.notation import Move, Side

RUN_LENGTH = 8  # positions
MISTAKES = 8  # to look for, by default
SUSPECTS, SECOND_LOOKS = 1.5, 4  # for each of those: moves at a time, and positions in all


class Reviewer:
    """It goes on from what a stopped review has left `known`. `watch` stops it, by returning True.

    Of the `player` it uses the options and the workers, and leaves the game and the tree alone.
    """

    def __init__(
        self,
        player: Player,
        game: Game,
        watch: Watch | None = None,
        known: Evaluations | None = None,
        *,
        most: int = MISTAKES,
    ) -> None:
        self._player, self._game, self._watch = player, game.copy(), watch
        self._effort, self._most = first_effort(player.options, game.size), max(most, MISTAKES)
        self._awaited: set[int] = set()
        self.evaluations: Evaluations = dict(known or {})
        self._positions = range(len(game.moves) + 1)
        self._second_looks = min(SECOND_LOOKS * self._most, len(self._positions))
        self.steps = len(self._unseen()) + self._second_looks  # at most

    def run(self, colour: Side | None = None) -> Iterator[int]:
        """Fill in `evaluations`, and yield each position's number as it is done."""
        return (number for _, number in run_reviews(self._player, [self], colour, self._watch))

    @property
    def finished(self) -> bool:
        """Whether `run` has come to its end."""
        return not self._awaited and not self._unseen()

    def next_runs(self, colour: Side | None) -> list[Run]:
        """None while some are awaited, since the choice depends on their figures."""
        if self._awaited:
            return []
        rough = bool(numbers := self._unseen())
        if not rough and not self._player.options.network:  # a network reads the last moves itself
            apply_count(self._game, self.evaluations)
        self._awaited = set(numbers or self._doubted(colour))
        effort = self._effort if rough else self._effort.longer()
        runs = _cut(sorted(self._awaited), RUN_LENGTH if rough else 2)
        return [Run(self._game, numbers, *effort, rough) for numbers in runs]

    def learn(self, number: int, evaluation: Evaluation) -> None:
        self.evaluations[number] = evaluation
        self._awaited.remove(number)

    def _unseen(self) -> list[int]:
        return [number for number in self._positions if number not in self.evaluations]

    def _doubted(self, colour: Side | None) -> set[int]:
        """The positions around the worst moves that have had no second look, while any are left."""
        known, doubted = self.evaluations, set[int]()
        for move in suspects(self._game, known, colour)[: int(SUSPECTS * self._most)]:
            more = doubted | {n for n in (move.number - 1, move.number) if known[n].rough}
            doubted = more if len(more) <= self._second_looks else doubted
        self._second_looks -= len(doubted)
        return doubted


def run_reviews(
    player: Player, reviewers: Sequence[Reviewer], colour: Side | None, watch: Watch | None = None
) -> Generator[tuple[Reviewer, int], None, None]:
    """Review games side by side, the first ones first. Yield each position as it is done."""
    schedule, owners = Schedule(player, watch), dict[Run, Reviewer]()

    def go_on(reviewer: Reviewer, first: bool) -> None:
        runs = reviewer.next_runs(colour)
        owners.update(dict.fromkeys(runs, reviewer))
        schedule.add(runs, first=first)

    for reviewer in reviewers:
        go_on(reviewer, first=False)
    for run, found in schedule.results():
        reviewer = owners[run]
        for number, evaluation in found.items():
            reviewer.learn(number, evaluation)
            go_on(reviewer, first=True)
            yield reviewer, number


def judge_retry(
    player: Player, game: Game, number: int, move: Move, watch: Watch | None = None
) -> Retry | None:
    """What `move` would lose in place of the game's move of that number, which counts from 1.

    It gets the search that confirms a mistake. None if `watch` ended that. Raises IllegalMoveError.
    """
    tried, schedule = game.at(number - 1), Schedule(player, watch)
    tried.play(game.moves[number - 1][0], move)
    effort = first_effort(player.options, game.size).longer()
    schedule.add([Run(tried, [number - 1, number], *effort, rough=False)])
    found = {n: each for _, part in schedule.results() for n, each in part.items()}
    return retry_of(tried, found) if len(found) == 2 else None


def _cut(numbers: list[int], longest: int) -> Iterator[list[int]]:
    """Into runs of consecutive numbers."""
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        row = [number for _, number in group]
        yield from (row[start : start + longest] for start in range(0, len(row), longest))
