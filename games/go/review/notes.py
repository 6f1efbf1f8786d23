"""A review in an SGF tree: writing it, reading it back, and taking it out again.

Each position gets its evaluation, each mistake a comment and a better line. All that someone else
has put in the tree stays.
"""

import functools
import json
import re
from collections.abc import Collection, Iterable
from dataclasses import asdict

from pydantic import ConfigDict, TypeAdapter
from sgfmill.sgf_grammar import text_value

from optimistree.games.go.records.record import set_move
from optimistree.games.go.records.sgf_files import Node, SgfFile, text_of
from optimistree.games.go.records.tree import (
    children,
    move_nodes,
    played_in,
    position_nodes,
    walk,
)
from optimistree.games.go.review.mistakes import Evaluation, Evaluations, Mistake
from optimistree.games.go.rules.notation import (
    SIDE_NAMES,
    format_move,
    format_score,
    other,
    parse_move,
)

EVALUATION = "OTEV"  # our own property: a whole `Evaluation`, as JSON
GRAPHS = "SBKV", "SBKS"  # Black's win rate in percent, and lead. Sabaki draws its graphs from them.

_RATING = (
    r"Black wins [\d.]+%, (?:[BW]\+[\d.]+|0)\."
    r"(?: SBKV was (?P<SBKV>.*?)\.)?(?: SBKS was (?P<SBKS>.*?)\.)?"
)
_LOSS = (
    r"(?:Move \d+: )?(?:Black|White) \w+ loses -?\d+% of win rate and [\d.]+ points\. Better: \w+\."
)
_NOTE = re.compile(rf"(?m)(?:\n\n?|\A)(?:(?P<rating>{_RATING})|{_LOSS}|Reviewed by optimistree\.)$")
_BETTER = "Better than {}."
_STORED: TypeAdapter[list[Evaluation]] = TypeAdapter(
    list[Evaluation], config=ConfigDict(allow_inf_nan=False)
)


def annotate(file: SgfFile, evaluations: Evaluations, mistakes: list[Mistake]) -> None:
    """The main line of the first game. This review takes the place of any earlier one of ours."""
    line = file.game.get_main_sequence()
    erase_review(line)
    rate(line, evaluations)
    note_mistakes(line, mistakes)


def rate(line: list[Node], evaluations: Evaluations) -> None:
    nodes = position_nodes(line)
    for number, evaluation in evaluations.items():
        erase_notes(node := nodes[number])
        note = f"Black wins {evaluation.win_rate:.1%}, {format_score(round(evaluation.lead, 1))}."
        for name, value in zip(GRAPHS, (100 * evaluation.win_rate, evaluation.lead), strict=True):
            if node.has_property(name):
                note += f" {name} was {' '.join(text_of(node, name).split())}."
            node.set_raw(name, f"{value:.2f}".encode())
        node.set(EVALUATION, json.dumps(asdict(evaluation), separators=(",", ":")))
        node.add_comment_text(note)


def note_mistakes(line: list[Node], mistakes: list[Mistake]) -> None:
    nodes = move_nodes(line)
    for mistake in mistakes:
        node = nodes[mistake.number]
        node.add_comment_text(describe(mistake))
        if node.parent is not None:
            _add_line(node, mistake)
    listed = [f"Move {mistake.number}: {describe(mistake)}" for mistake in mistakes]
    line[0].add_comment_text("\n".join(["Reviewed by optimistree.", *listed]))


def describe(mistake: Mistake) -> str:
    return (
        f"{SIDE_NAMES[mistake.side]} {mistake.move} loses {mistake.win_rate_lost:.0%} of win rate "
        f"and {max(mistake.points_lost, 0):.1f} points. Better: {mistake.better[0]}."
    )


def read_review(line: list[Node]) -> Evaluations:
    nodes = position_nodes(line)
    pairs = enumerate(zip(nodes, [*nodes[1:], None], strict=True))
    return {number: found for number, pair in pairs if (found := _evaluation_of(*pair))}


def graphed(node: Node) -> tuple[float, float | None] | None:
    """Black's win rate and lead, whichever program wrote them."""
    if not node.has_property("SBKV"):
        return None
    percent, lead = (_number(text_of(node, name)) for name in GRAPHS)
    return (percent / 100, lead) if percent is not None and 0 <= percent <= 100 else None


def erase_review(line: list[Node], keep: Collection[Node] = ()) -> None:
    """A better line stays if it was changed, or if it has a node to `keep`."""
    evaluations, used = read_review(line), {*line, *keep}
    for number, node in enumerate(move_nodes(line)[1:]):
        for child in _better_lines(node) if number in evaluations else ():
            if _is_untouched(child, evaluations[number].line) and used.isdisjoint(walk(child)):
                child.delete()
    for node in line:
        erase_notes(node)


def erase_notes(node: Node) -> None:
    """Put back the figures that were there before ours."""
    if not node.has_property("C") and not node.has_property(EVALUATION):
        return
    rating = _rating(node)
    if rating or node.has_property(EVALUATION):
        _put(node, EVALUATION, None)
        for name in GRAPHS:
            _put(node, name, rating[name] if rating else None)
    if _NOTE.search(text_of(node, "C")):
        _put(node, "C", comment_of(node))


def comment_of(node: Node) -> str:
    """Without our notes."""
    text = text_of(node, "C")
    theirs = _NOTE.sub("", text)
    return theirs.lstrip("\n") if _NOTE.match(text) else theirs


def set_comment(node: Node, text: str) -> None:
    """Our notes stay, after it."""
    notes = "".join(found[0] for found in _NOTE.finditer(text_of(node, "C"))).lstrip("\n")
    _put(node, "C", "\n\n".join(filter(None, [text, notes])))


def _evaluation_of(node: Node, following: Node | None) -> Evaluation | None:
    if node.has_property(EVALUATION):
        return _parse(node.get_raw(EVALUATION), node.get_size())
    figures = graphed(node)
    if not figures or figures[1] is None or not _rating(node):
        return None
    # The first version wrote only figures and better lines, so any other move was good enough.
    better = [] if following is None else _better_lines(following)
    best = [] if following is None else _moves(walk(better[-1]) if better else [following])
    return Evaluation(figures[0], figures[1], best or ["pass"])


@functools.lru_cache(maxsize=2**14)
def _parse(raw: bytes, size: int) -> Evaluation | None:
    try:
        [evaluation] = _STORED.validate_json(b"[%s]" % text_value(raw))
        moves = [parse_move(move, size) for move in evaluation.line]
    except ValueError:
        return None
    return evaluation if moves and 0 <= evaluation.win_rate <= 1 else None


def _rating(node: Node) -> re.Match[str] | None:
    return next((found for found in _NOTE.finditer(text_of(node, "C")) if found["rating"]), None)


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d{1,6}(\.\d+)?", text) else None


def _put(node: Node, name: str, text: str | None) -> None:
    if text:
        node.set(name, text)
    elif node.has_property(name):
        node.unset(name)


def _better_lines(played: Node) -> list[Node]:
    """The first nodes of the lines that we put beside a move."""
    if played.parent is None or len(played.parent) == 1:
        return []
    notes = [_BETTER.format(move) for move in _moves([played])]
    return [node for node in children(played.parent) if text_of(node, "C") in notes]


def _moves(nodes: Iterable[Node]) -> list[str]:
    return [format_move(played[1]) for played in map(played_in, nodes) if played]


def _is_untouched(first: Node, best: list[str]) -> bool:
    nodes = list(walk(first))
    plain = all(len(node) <= 1 and len(node.properties()) == 1 + (node is first) for node in nodes)
    return plain and _moves(nodes) == best


def _add_line(played: Node, mistake: Mistake) -> None:
    """Unless one that starts alike was kept from an earlier review."""
    if mistake.better[0] in _moves(_better_lines(played)):
        return
    node, side = played.parent, mistake.side
    for step, move in enumerate(mistake.better):
        set_move(node := node.new_child(), side, parse_move(move, node.get_size()))
        if not step:
            node.set("C", _BETTER.format(mistake.move))
        side = other(side)
