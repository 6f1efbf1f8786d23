"""The review of one line of a tree. What it finds goes into the tree at once, and lives there."""

from collections.abc import Collection
from dataclasses import dataclass

from optimistree.app.common.options import DEFAULT_MISTAKES
from optimistree.games.go.records.sgf_files import Node
from optimistree.games.go.records.tree import GameTree, Line, move_nodes
from optimistree.games.go.review.mistakes import (
    Evaluations,
    Mistake,
    Retry,
    suspects,
    worst_mistakes,
)
from optimistree.games.go.review.notes import erase_review, note_mistakes, rate, read_review
from optimistree.games.go.rules.notation import Move


@dataclass(eq=False)
class Review:
    tree: GameTree
    line: Line
    running: bool = False
    stopped: bool = False  # every position may have been seen, and yet not looked at again

    def __post_init__(self) -> None:
        self.evaluations = read_review(self.line.nodes)

    @property
    def complete(self) -> bool:
        """A file does not say that its review was stopped, but its evaluations may show it."""
        game, known = self.line.game, self.evaluations
        if self.running or self.stopped or len(known) <= len(game.moves):
            return False
        return not (all(each.rough for each in known.values()) and suspects(game, known, None))

    def mistakes(self) -> dict[Node, Mistake]:
        """By the nodes of their moves, the worst first."""
        worst = worst_mistakes(self.line.game, self.evaluations, None, DEFAULT_MISTAKES)
        nodes = move_nodes(self.line.nodes) if worst else []
        return {nodes[mistake.number]: mistake for mistake in worst}

    def start(self, keep: Collection[Node], *, afresh: bool) -> None:
        """Or else go on from what is known. No better line goes that has a node to `keep`."""
        self.evaluations = {} if afresh else self.evaluations
        erase_review(self.line.nodes, keep)
        rate(self.line.nodes, self.evaluations)
        self.running, self.stopped = True, False
        self.tree.note_change()

    def add(self, evaluations: Evaluations) -> None:
        known, self.evaluations = self.evaluations, self.evaluations | evaluations
        rate(self.line.nodes, {n: each for n, each in evaluations.items() if known.get(n) != each})

    def end(self, *, stopped: bool) -> None:
        self.running, self.stopped = False, stopped
        if self.evaluations:
            note_mistakes(self.line.nodes, list(self.mistakes().values()))
            self.tree.note_change()


@dataclass(eq=False)
class Attempt:
    """Another try at a mistake: a `move`, in the node `tried`, and the engine's `judgement`."""

    played: Node
    mistake: Mistake
    tried: Node | None = None
    move: Move = None
    judgement: Retry | None = None
