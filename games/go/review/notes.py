"""Writing a review into an SGF tree. Nothing that was in the tree is lost."""

from typing import Any

from optimistree.games.go.records.record import move_nodes, set_move
from optimistree.games.go.records.sgf_files import SgfFile, text_of
from optimistree.games.go.review.mistakes import Evaluation, Evaluations, Mistake
from optimistree.games.go.rules.notation import SIDE_NAMES, format_score, other, parse_move


def annotate(file: SgfFile, evaluations: Evaluations, mistakes: list[Mistake]) -> None:
    root, size = file.game.get_root(), file.game.get_size()
    nodes = [root, *move_nodes(file)]
    for number, evaluation in evaluations.items():
        _rate(nodes[number], evaluation)
    for mistake in mistakes:
        node = nodes[mistake.number]
        node.add_comment_text(describe(mistake))
        if node.parent is not None:
            _add_line(node.parent, mistake, size)
    listed = [f"Move {mistake.number}: {describe(mistake)}" for mistake in mistakes]
    root.add_comment_text("\n".join(["Reviewed by optimistree.", *listed]))


def describe(mistake: Mistake) -> str:
    return (
        f"{SIDE_NAMES[mistake.side]} {mistake.move} loses {mistake.win_rate_lost:.0%} of win rate "
        f"and {max(mistake.points_lost, 0):.1f} points. Better: {mistake.better[0]}."
    )


def _rate(node: Any, evaluation: Evaluation) -> None:
    """SBKV and SBKS are what Sabaki draws its graphs from."""
    note = f"Black wins {evaluation.win_rate:.1%}, {format_score(round(evaluation.lead, 1))}."
    for name, value in (("SBKV", 100 * evaluation.win_rate), ("SBKS", evaluation.lead)):
        if node.has_property(name):
            note += f" {name} was {text_of(node, name)}."
        node.set_raw(name, f"{value:.2f}".encode())
    node.add_comment_text(note)


def _add_line(node: Any, mistake: Mistake, size: int) -> None:
    side = mistake.side
    for step, move in enumerate(mistake.better):
        set_move(node := node.new_child(), side, parse_move(move, size))
        if not step:
            node.set("C", f"Better than {mistake.move}.")
        side = other(side)
