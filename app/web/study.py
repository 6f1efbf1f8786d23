"""One game's tree on the page: the node that is shown, and all that a person can do there.

A method that fails raises ValueError, and has changed nothing.
"""

from typing import TypeAlias

from optimistree.app.common.saves import SavedGame, new_path, today
from optimistree.app.web.match import Match, Phase
from optimistree.app.web.review import Attempt, Review
from optimistree.games.go import Record, Verdict
from optimistree.games.go.player.region import region_around
from optimistree.games.go.records.record import movers
from optimistree.games.go.records.sgf_files import Node
from optimistree.games.go.records.tree import (
    GameTree,
    children,
    leaf_below,
    path_to,
    played_in,
    position_nodes,
)
from optimistree.games.go.review.notes import erase_notes, read_review
from optimistree.games.go.rules.game import Edit
from optimistree.games.go.rules.notation import Move, Side, Vertex

Region: TypeAlias = frozenset[Vertex] | None  # to which the search is confined


class Study:
    """The `cursor` is on the `line` that stepping follows. `shown` is the game there."""

    def __init__(self, tree: GameTree, match: Match | None = None) -> None:
        self.tree, self.match = tree, match
        self.file_end = leaf_below(tree.root)  # moves that are tried after it are a variation
        self.region: Region = None
        self.figures: dict[Node, tuple[float, float]] = {}  # from searches other than a review's
        self.verdicts: dict[Node, Verdict] = {}
        self.by_rollouts = False  # whether the latest review had no network
        self.retry: Attempt | None = None
        self.cursor: Node = None
        self.line = tree.line_to(self.end)
        self.review = Review(tree, self.line)
        start = self.line.game.edits.get(0)
        if not match and start and -1 in start.stones.values():  # a problem, and no handicap
            self._show(position_nodes(self.line.nodes)[0])
            self.region = frozenset(region_around(self.shown) or ()) or None
        else:
            self._show(self.line.nodes[-1])

    @property
    def end(self) -> Node:
        """Of the game itself."""
        return self.match.node if self.match and self.match.is_main else self.file_end

    @property
    def side(self) -> Side:
        """To move. A file need not say whose turn it is, nor let the sides take turns."""
        ahead = self.line.nodes[self.line.nodes.index(self.cursor) + 1 :][:1]
        return next((side for node in ahead for side in movers(node)), self.shown.to_move)

    @property
    def live_match(self) -> Match | None:
        return self.match if self.match and self.match.phase != Phase.OVER else None

    @property
    def in_match(self) -> bool:
        return self.live_match is not None and self.live_match.node is self.cursor

    def go_to(self, node: Node, end: Node | None = None) -> None:
        """On the line to `end`, or else on the game's, the match's or the first that it can be."""
        ends = [end, self.end, self.match and self.match.node, leaf_below(node)]
        end = next(each for each in ends if each is not None and node in path_to(each))
        self.line = self.tree.line_to(end)
        self._show(node if node in self.line.nodes else self.line.nodes[-1])
        self._choose_review()

    def step(self, by: int) -> None:
        nodes = self.line.nodes
        if by == 1 and self.cursor is self.line.end and len(self.cursor):
            self.go_to(self.cursor[0])
        else:
            self._show(nodes[min(max(nodes.index(self.cursor) + by, 0), len(nodes) - 1)])

    def go_to_move(self, number: int) -> None:
        nodes = position_nodes(self.line.nodes)
        self._show(nodes[min(max(number, 0), len(nodes) - 1)])

    def switch_variation(self, by: int) -> None:
        if (parent := self.cursor.parent) is not None:
            self.go_to(parent[(parent.index(self.cursor) + by) % len(parent)])

    def play(self, move: Move) -> None:
        """In the match, if that is what is shown. Anywhere else it tries a line."""
        if self.match and self.in_match:
            self.match.play(move)
            return self.go_to(self.match.node)
        at, side = self.cursor, self.side
        node = next((each for each in children(at) if played_in(each) == (side, move)), None)
        self.shown.copy().play(side, move)  # a file's own move may be illegal too
        self.go_to(node := self.tree.add_move(at, side, move) if node is None else node)
        if (retry := self.retry) and retry.played.parent is at and retry.mistake.side == side:
            self.retry = Attempt(retry.played, retry.mistake, node, move)

    def answer(self, move: Move, resigns: bool) -> None:
        """The engine's move. A person who is looking elsewhere is left there."""
        assert self.match
        watching, on_its_line = self.cursor is self.match.node, self.line.end is self.match.node
        self.match.answer(move, resigns)
        end = self.match.node if watching or on_its_line else self.line.end
        self.go_to(self.match.node if watching else self.cursor, end)

    def follow_match(self) -> None:
        """After it has taken moves back."""
        assert self.match
        self._mend(self.match.node)

    def set_up(self, edit: Edit) -> None:
        in_use = self.match is not None and self.match.node is self.cursor
        node = self.tree.set_up(self.cursor, edit, apart=in_use or self.review.running)
        erase_notes(node)
        self.figures.pop(node, None)
        self.verdicts.pop(node, None)
        self.cursor = None  # it may be the same node, with other stones
        self._mend(node)

    def delete(self) -> None:
        self.tree.delete(self.cursor)
        self._mend(self.cursor.parent)

    def promote(self) -> None:
        """The line that is shown becomes the game."""
        self.file_end = self.line.end
        self.tree.promote(self.file_end)
        if self.match and self.match.node is not self.file_end:
            self.match.is_main = False

    def start_of_play(self) -> tuple[Node, Side]:
        """Where play would go on, and whose turn it is: before a mistake or the final passes."""
        node, side = self.cursor, self.side
        if node.parent is not None and node in self.review.mistakes():
            node, side = node.parent, movers(node)[0]
        while node.parent is not None and self.tree.game_at(node).over:
            node, side = node.parent, (movers(node) or [side])[0]
        return node, side

    def play_on(self, human: Side, level: int) -> None:
        node, side = self.start_of_play()
        if self.tree.game_at(node).to_move != side:
            node = self.tree.set_up(node, Edit({}, side), apart=True)
        game = self.tree.game_at(node)
        saved = SavedGame(Record(game, date=today()), human, None, new_path())
        saved.set_level(level)
        self.file_end, self.retry = self.end, None
        self.match = Match(self.tree, node, saved, is_main=False, given=len(game.moves))
        self.go_to(node, node)

    def start_review(self, by_rollouts: bool) -> None:
        """Go on with a stopped one, unless there was no network then and there is one now."""
        if self.review.running:
            return
        if self.review.line.end is not self.line.end:
            self.review = Review(self.tree, self.line)
        afresh = self.review.complete or (self.by_rollouts and not by_rollouts)
        self.review.start({self.file_end, self.match and self.match.node}, afresh=afresh)
        self.retry, self.by_rollouts = None, by_rollouts

    def start_retry(self, node: Node) -> None:
        mistake = self.review.mistakes().get(node)
        if mistake is None or node.parent is None:
            raise ValueError("that move is no longer among the mistakes")
        self.go_to(node.parent, self.review.line.end)
        self.retry = Attempt(node, mistake)

    def _show(self, node: Node) -> None:
        if node is not self.cursor:
            self.cursor, self.shown = node, self.tree.game_at(node)
        if self.retry and self.retry.played.parent not in (node, node.parent):
            self.retry = None

    def _choose_review(self) -> None:
        """A line that only shares the start of a reviewed one still lists that one's mistakes."""
        if self.review.running or self.review.line.end is self.line.end:
            return
        last = position_nodes(self.line.nodes)[max(read_review(self.line.nodes), default=0)]
        if last not in self.review.line.nodes:
            self.review = Review(self.tree, self.line)

    def _mend(self, node: Node) -> None:
        """Go to a node, and forget whatever was in the nodes that were removed or changed."""
        present, review = self.tree.ids, self.review
        if self.match and self.match.node not in present:
            self.match = None
        if self.file_end not in present:
            self.file_end = leaf_below(self.tree.root)
        if not review.running or review.line.end not in present:
            end = review.line.end if review.line.end in present else self.end
            self.review = Review(self.tree, self.tree.line_to(end), stopped=review.stopped)
        self.retry = None
        self.go_to(node, node if self.live_match and self.live_match.node is node else None)
