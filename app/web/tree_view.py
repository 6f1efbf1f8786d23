"""The tree as the page draws it: a column for each depth, and a row for each variation."""

import functools
from typing import Any

from optimistree.games.go.records.record import is_edit, movers
from optimistree.games.go.records.sgf_files import Node
from optimistree.games.go.records.tree import GameTree, children
from optimistree.games.go.review.notes import comment_of

COLUMNS, ROWS = 12, 4  # that are sent on each side of the cursor

Place = tuple[int, int]  # (column, row)


def describe_tree(tree: GameTree, cursor: Node, line: list[Node]) -> list[dict[str, Any]]:
    """The nodes near the cursor, and their children, so that each fork shows."""
    places, grid = _lay_out(tree, tree.revision)
    (column, row), on_line = places[cursor], set(line)
    near = [
        grid[place]
        for x in range(column - COLUMNS, column + COLUMNS + 1)
        for y in range(row - ROWS, row + ROWS + 1)
        if (place := (x, y)) in grid
    ]
    return [
        {
            "id": tree.ids[node],
            "at": places[node],
            "from": places.get(node.parent),
            "kind": next(iter(movers(node)), "setup" if is_edit(node) else "blank"),
            "commented": bool(comment_of(node)),
            "on_line": node in on_line,
        }
        for node in dict.fromkeys([*near, *(each[-1] for each in near if len(each))])
    ]


@functools.lru_cache(maxsize=1)
def _lay_out(tree: GameTree, revision: int) -> tuple[dict[Node, Place], dict[Place, Node]]:
    """Later forks are placed first, each in the first row below all that is in its columns."""
    places: dict[Node, Place] = {}
    free: dict[int, int] = {}  # by column, the first row with nothing in or below it
    waiting = [(tree.root, 0)]
    while waiting:
        first, start = waiting.pop()
        branch = [first]
        while len(branch[-1]):
            branch.append(branch[-1][0])
        columns = range(max(start - 1, 0), start + len(branch))  # with the edge that leads to it
        row = max(free.get(column, 0) for column in columns)
        free.update(dict.fromkeys(columns, row + 1))
        for column, node in enumerate(branch, start):
            places[node] = column, row
            waiting += [(child, column + 1) for child in reversed(children(node)[1:])]
    return places, {place: node for node, place in places.items()}
