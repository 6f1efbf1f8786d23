"""What the page is told, as plain data. Grids are [row][column], from the bottom left."""

from dataclasses import asdict
from typing import Any

from optimistree.app.common.options import DEFAULT_MISTAKES
from optimistree.app.web.state import PageState, Phase
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.levels import LEVELS
from optimistree.games.go.review.mistakes import worst_mistakes
from optimistree.games.go.rules.handicap import star_points
from optimistree.games.go.rules.notation import format_move, format_score


def describe_state(state: PageState, top_level: int) -> dict[str, Any]:
    game, shown, record, count = state.game, state.shown, state.saved.record, state.count()
    reviewed = state.reviewed or state.reviewing
    mistakes = worst_mistakes(game, state.evaluations, None, DEFAULT_MISTAKES) if reviewed else []
    return {
        "size": game.size,
        "stars": star_points(game.size),
        "komi": game.komi,
        "handicap": game.handicap,
        "rules": game.rules.name,
        "names": record.names,
        "result": record.result,
        "human": None if state.source is not None else state.saved.human,
        "level": state.level(top_level),
        "ranks": [level.rank for level in LEVELS[:top_level]],
        "phase": state.phase,
        "thinking": state.engine_to_move,
        "moves": [[side, format_move(move)] for side, move in game.moves],
        "cursor": state.cursor,
        "to_move": state.side_shown,
        "stones": shown.stones.tolist(),
        "captures": shown.captures,
        "count": count
        and {
            "dead": count.dead.tolist(),
            "owners": count.owners.tolist(),
            "result": format_score(count.lead),
        },
        "evaluations": {n: [each.win_rate, each.lead] for n, each in state.evaluations.items()},
        "mistakes": list(map(asdict, mistakes)),
        "can_undo": state.phase != Phase.OVER
        and any(s == state.saved.human for s, _ in game.moves),
        "analysing": state.analysing,
        "reviewing": state.reviewing,
        "reviewed": state.reviewed,
        "comment": state.comments.get(state.cursor, ""),
        "notice": state.notice,
    }


def describe_search(
    analysis: Analysis, number: int, rate: float | None, workers: int
) -> dict[str, Any]:
    """The `rate` of rollouts is None until it has been measured."""
    return {
        "number": number,
        "side": analysis.side,
        "visits": analysis.visits,
        "rate": rate and round(rate),
        "workers": workers,
        "ownership": analysis.ownership.round(2).tolist(),
        "evaluation": [analysis.black_win_rate, analysis.black_lead],
        "candidates": [
            {
                "move": format_move(candidate.move),
                "visits": candidate.visits,
                "win_rate": candidate.win_rate,
                "lead": candidate.lead,
                "line": list(map(format_move, candidate.line)),
            }
            for candidate in analysis.candidates
        ],
    }
