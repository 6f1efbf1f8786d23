"""What the page is told, as plain data. Grids are [row][column], from the bottom left."""

from dataclasses import asdict
from typing import Any

from optimistree.app.common.options import DEFAULT_MISTAKES
from optimistree.app.review.mistakes import worst_mistakes
from optimistree.app.web.table import Phase, Table
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.levels import LEVELS
from optimistree.games.go.rules.handicap import star_points
from optimistree.games.go.rules.notation import format_move, format_score


def describe_table(table: Table) -> dict[str, Any]:
    game, shown, record, count = table.game, table.shown, table.sitting.record, table.count()
    reviewed = table.reviewed or table.reviewing
    mistakes = worst_mistakes(game, table.evaluations, None, DEFAULT_MISTAKES) if reviewed else []
    return {
        "size": game.size,
        "stars": star_points(game.size),
        "komi": game.komi,
        "handicap": game.handicap,
        "rules": game.rules.name,
        "names": record.names,
        "result": record.result,
        "human": None if table.source is not None else table.sitting.human,
        "level": table.sitting.level,
        "ranks": [level.rank for level in LEVELS],
        "phase": table.phase,
        "thinking": table.engine_to_move,
        "moves": [[side, format_move(move)] for side, move in game.moves],
        "cursor": table.cursor,
        "to_move": table.side_shown,
        "stones": shown.stones.tolist(),
        "captures": shown.captures,
        "count": count
        and {
            "dead": count.dead.tolist(),
            "owners": count.owners.tolist(),
            "result": format_score(count.lead),
        },
        "evaluations": {n: [each.win_rate, each.lead] for n, each in table.evaluations.items()},
        "mistakes": list(map(asdict, mistakes)),
        "can_undo": table.phase != Phase.OVER
        and any(s == table.sitting.human for s, _ in game.moves),
        "analysing": table.analysing,
        "reviewing": table.reviewing,
        "reviewed": table.reviewed,
        "comment": table.comments.get(table.cursor, ""),
        "notice": table.notice,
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
                "move": format_move(option.move),
                "visits": option.visits,
                "win_rate": option.win_rate,
                "lead": option.lead,
                "line": list(map(format_move, option.line)),
            }
            for option in analysis.options
        ],
    }
