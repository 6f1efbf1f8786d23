"""A tree as SVG. It grows from left to right, and an edge's width shows its visits."""

import heapq
import html
import itertools
from dataclasses import dataclass, field
from typing import Any

COLUMN, BOX, ROW, HEIGHT = 200, 160, 46, 36  # pixels
LONGEST_LABEL = 20


@dataclass
class _Box:
    node: Any
    depth: int
    below: list["_Box"] = field(default_factory=list)
    y: float = 0.0


def picture(root: Any, most: int) -> str:
    boxes = _most_visited(root, most)
    rows = itertools.count()
    _place(boxes[0], rows)
    width, height = COLUMN * max(box.depth for box in boxes) + BOX + 2, ROW * next(rows)
    edges = [_edge(box, child, root.visits) for box in boxes for child in box.below]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-1 0 {width} {height}" font-family="monospace" font-size="12">'
    )
    return "\n".join([head, *edges, *map(_box, boxes), "</svg>"])


def _most_visited(root: Any, most: int) -> list[_Box]:
    boxes, order = [_Box(root, 0)], itertools.count()
    waiting: list[tuple[int, int, Any, _Box]] = []
    while len(boxes) < most:
        for child in boxes[-1].node.children:
            if child.value is not None:
                heapq.heappush(waiting, (-child.visits, next(order), child, boxes[-1]))
        if not waiting:
            break
        *_, node, parent = heapq.heappop(waiting)
        boxes.append(_Box(node, parent.depth + 1))
        parent.below.append(boxes[-1])
    return boxes


def _place(box: _Box, rows: "itertools.count[int]") -> None:
    """A node is level with its first child, so the most visited line runs along the top."""
    for child in box.below:
        _place(child, rows)
    box.y = box.below[0].y if box.below else ROW * (next(rows) + 0.5)


def _edge(box: _Box, child: _Box, total: int) -> str:
    left, right = COLUMN * box.depth + BOX, COLUMN * child.depth
    middle, width = (left + right) / 2, 1 + 11 * min(child.node.visits / max(total, 1), 1)
    curve = f"M{left},{box.y} C{middle},{box.y} {middle},{child.y} {right},{child.y}"
    return f'<path d="{curve}" fill="none" stroke="#6b93c0" stroke-width="{width:.1f}"/>'


def _box(box: _Box) -> str:
    node, x, top = box.node, COLUMN * box.depth, box.y - HEIGHT / 2
    name = "start" if (action := node.action) is None and not box.depth else str(action)
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    label = name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…"
    value = "-" if node.value is None else f"{node.value:.3g}"
    return (
        f"<g><title>{html.escape(name)}\nprior {node.prior:.3g}</title>"
        f'<rect x="{x}" y="{top}" width="{BOX}" height="{HEIGHT}" rx="5" fill="#f3f6fa" '
        f'stroke="#6b93c0"/><text x="{x + 7}" y="{top + 15}" font-weight="bold">'
        f'{html.escape(label)}</text><text x="{x + 7}" y="{top + 29}">'
        f"n {node.visits:,}  v {value}</text></g>"
    )
