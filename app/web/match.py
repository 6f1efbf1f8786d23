"""A person's game against the engine, as one branch of a tree.

A method that fails raises ValueError, and has changed nothing.
"""

import enum
from dataclasses import dataclass, field

import numpy as np

from optimistree.app.common.saves import SavedGame
from optimistree.games.go import Game, Verdict
from optimistree.games.go.records.markup import mark_territory
from optimistree.games.go.records.record import movers
from optimistree.games.go.records.sgf_files import Node
from optimistree.games.go.records.tree import GameTree, move_nodes, path_to
from optimistree.games.go.rules.notation import Move, Vertex, format_score, other


class Phase(enum.StrEnum):
    PLAYING = "playing"
    SCORING = "scoring"
    OVER = "over"  # or there is no match


@dataclass(eq=False)
class Match:
    tree: GameTree
    node: Node  # where it stands
    saved: SavedGame  # its line alone, as the terminal keeps a game
    is_main: bool  # whether it is the tree's own game, and no branch of another
    given: int = 0  # the moves that were in the tree before it began
    toggled: set[Vertex] = field(default_factory=set)  # where the person overrules the engine
    unsaved: bool = False

    @property
    def game(self) -> Game:
        return self.saved.record.game

    @property
    def phase(self) -> Phase:
        if self.saved.record.result:
            return Phase.OVER
        return Phase.SCORING if self.game.over else Phase.PLAYING

    @property
    def engine_to_move(self) -> bool:
        return self.phase == Phase.PLAYING and self.game.to_move != self.saved.human

    @property
    def can_undo(self) -> bool:
        human = self.saved.human
        return self.phase != Phase.OVER and any(side == human for side, _ in self.game.moves)

    def play(self, move: Move) -> None:
        if self.phase != Phase.PLAYING or self.engine_to_move:
            raise ValueError("it is not your turn")
        self._add(move)

    def answer(self, move: Move, resigns: bool) -> None:
        """The engine's move."""
        if resigns:
            self._end(f"{self.saved.human.upper()}+R")
        else:
            self._add(move)

    def undo(self) -> None:
        """Take back the person's last move and the answer. One that was studied stays in the tree.

        After a dispute, that is both passes, but for the engine's if it came first.
        """
        if not self.can_undo:
            raise ValueError("you have no move to undo")
        nodes = move_nodes(path_to(self.node))
        kept = max(n for n, (side, _) in enumerate(self.game.moves) if side == self.saved.human)
        if (before := nodes[kept + 1].parent) is None:
            raise ValueError("the start of a game cannot be undone")
        for node in reversed(nodes[max(kept, self.given) + 1 :]):
            if not len(node) and len(node.properties()) == len(movers(node)):
                self.tree.delete(node)
        self.given = min(self.given, kept)
        self._go_to(before)

    def resign(self) -> None:
        if self.phase == Phase.OVER:
            raise ValueError("the game is over")
        self._end(f"{other(self.saved.human).upper()}+R")

    def toggle(self, stone: Vertex) -> None:
        game = self.game
        if self.phase != Phase.SCORING or not game.stones[stone]:
            raise ValueError("choose a stone, once both sides have passed")
        if not game.rules.agreement:
            raise ValueError("under these rules every stone on the board is alive")
        chain = np.argwhere(game.chains == game.chains[stone]).tolist()
        self.toggled ^= {(row, column) for row, column in chain}

    def accept(self, count: Verdict | None) -> None:
        """The territory goes into the tree, so that any program can tell which stones died."""
        if self.phase != Phase.SCORING or count is None:
            raise ValueError("there is no count to accept")
        stones = self.game.stones
        marked = np.where(count.dead, -stones, count.owners * (stones == 0))
        mark_territory(self.node, marked)
        self.toggled = set()
        self._end(format_score(count.lead))

    def save(self) -> str:
        """Keep its file among the saved games up to date, and return any notice."""
        notice = self.saved.save() if self.unsaved else ""
        self.unsaved = False
        return notice

    def _add(self, move: Move) -> None:
        self._go_to(self.tree.add_move(self.node, self.game.to_move, move, first=self.is_main))

    def _go_to(self, node: Node) -> None:
        self.node, self.saved.record.game = node, self.tree.game_at(node)
        self.toggled, self.unsaved = set(), True

    def _end(self, result: str) -> None:
        self.saved.record.result, self.unsaved = result, True
        if self.is_main:
            self.tree.root.set("RE", result)
