"""A game with its variations: the position at any node, and the changes that a person can make."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from optimistree.games.go.records.record import (
    count_edits,
    is_edit,
    move_of,
    movers,
    replay,
    set_move,
    stones_set_up,
    terms_of,
    write_edit,
)
from optimistree.games.go.records.sgf_files import Node, SgfError, SgfFile, with_notice
from optimistree.games.go.rules.game import Edit, Game
from optimistree.games.go.rules.notation import Move, Side
from optimistree.games.go.rules.rule_sets import Rules

CHECKPOINT = 32  # along a line, the game is kept at every so many nodes


@dataclass(frozen=True)
class Line:
    """The nodes from the root towards `end`, as far as they are sound, and their game."""

    end: Node
    nodes: list[Node]
    game: Game
    fault: str  # why it stops short, if it does


class GameTree:
    """One game of a file. A change that is refused raises ValueError, and has changed nothing.

    Each node has an id that outlasts changes elsewhere in the tree. `ids` lists them in the file's
    order, as `list(tree.ids.values())` did when it was saved.
    """

    def __init__(self, file: SgfFile, index: int, rules: Rules, ids: list[int] | None = None):
        self.root: Node = file.game_at(index).get_root()
        self.terms = terms_of(self.root, file.name, rules, file.notice)
        self.ids: dict[Node, int] = dict(zip(walk(self.root), ids, strict=True)) if ids else {}
        self.revision, self._next_id = 0, max(ids or [0]) + 1
        self._games: dict[Node, Game] = {}
        self.note_change()
        try:
            self.game_at(self.root)
        except ValueError as error:
            raise SgfError(with_notice(f"{file.name}, {error}", file.notice)) from None

    def note_change(self) -> None:
        """Call it after nodes were added, moved or removed other than by these methods."""
        known, self.ids = self.ids, {}
        for node in walk(self.root):
            self.ids[node] = known.get(node, self._next_id)
            self._next_id += node not in known
        self.nodes = {number: node for node, number in self.ids.items()}
        self.revision += 1

    def game_at(self, node: Node) -> Game:
        """The game after a sound node, for the caller to keep."""
        line = self.line_to(node)
        if line.fault:
            raise ValueError(line.fault)
        return line.game

    def line_to(self, end: Node) -> Line:
        nodes = path_to(end)
        start = next((n for n in range(len(nodes), 0, -1) if nodes[n - 1] in self._games), 0)
        game = (self._games[nodes[start - 1]] if start else self.terms.game).copy()
        edits = sum(map(is_edit, nodes[:start]))
        for depth, node in enumerate(nodes[start:], start):
            try:
                edits = count_edits(edits, node)
                replay(node, game)
            except ValueError as error:
                sound = self.game_at(node.parent) if depth else game  # a node may be half done
                return Line(end, nodes[:depth], sound, str(error))
            if depth % CHECKPOINT == 0:
                self._games[node] = game.copy()
        return Line(end, nodes, game, "")

    def add_move(self, node: Node, side: Side, move: Move, *, first: bool = False) -> Node:
        """A new child, which is the last variation unless it is to be the `first`."""
        self.game_at(node).play(side, move)
        set_move(child := node.new_child(0 if first else None), side, move)
        self.note_change()
        return child

    def set_up(self, node: Node, edit: Edit, *, apart: bool = False) -> Node:
        """The node that holds the edit: a new child, if moves depend on this one or if `apart`."""
        game = self.game_at(node)
        game.edit(*edit)
        if apart or len(node) or movers(node):
            node = node.new_child()
        stones = stones_set_up(node) | dict(edit.stones)
        before = (self.terms.game if node.parent is None else self.game_at(node.parent)).stones
        changed = {at: sign for at, sign in stones.items() if before[at] != sign}
        # After a handicap, black stones would hand the turn to White unless it is spelt out.
        write_edit(node, Edit(changed, game.to_move if game.placed_handicap else edit.to_move))
        self._games.pop(node, None)
        self.note_change()
        return node

    def delete(self, node: Node) -> None:
        """With all that follows it."""
        if node.parent is None:
            raise ValueError("the start of a game cannot be deleted")
        node.delete()
        self.note_change()

    def promote(self, node: Node) -> None:
        """Make the way to a node the main line."""
        for each in path_to(node)[1:]:
            if each.parent[0] is not each:
                each.reparent(each.parent, 0)
        self.note_change()


def walk(root: Node) -> Iterator[Node]:
    """In the order of a file."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(reversed(children(node)))


def children(node: Node) -> list[Node]:
    return list(node[:])


def path_to(node: Node) -> list[Node]:
    return [*node.owner.get_sequence_above(node), node]


def leaf_below(node: Node) -> Node:
    """By the first variation at each fork."""
    while len(node):
        node = node[0]
    return node


def played_in(node: Node) -> tuple[Side, Move] | None:
    """A node's move, if it has one that is on the board."""
    with contextlib.suppress(ValueError, IndexError):
        side = movers(node)[0]
        return side, move_of(node, side)
    return None


def move_nodes(line: list[Node]) -> list[Node]:
    """The root, and then the node of each move."""
    return [line[0], *(node for node in line for _ in movers(node))]


def position_nodes(line: list[Node]) -> list[Node]:
    """For each number of moves, the last node that changes the board before the next move."""
    found = [line[0]]
    for node in line:
        if sides := movers(node):
            found += [node] * len(sides)
        elif is_edit(node):
            found[-1] = node
    return found
