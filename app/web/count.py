"""The count of a finished position, and what it is made of."""

from typing import Any

from optimistree.app.web.study import Study
from optimistree.games.go import Game, Verdict
from optimistree.games.go.player.scoring import recount
from optimistree.games.go.records.markup import territory_of
from optimistree.games.go.rules.notation import Side, format_score, other

SIGNS: dict[Side, int] = {"b": 1, "w": -1}


def is_counted(study: Study) -> bool:
    """After two passes, or where a file ends with its territory marked."""
    return study.shown.over or (not len(study.cursor) and bool(territory_of(study.cursor).any()))


def count_of(study: Study) -> Verdict | None:
    """The engine's verdict, unless the file or the person says which stones are dead."""
    game, verdict = study.shown, study.verdicts.get(study.cursor)
    if verdict is None or not is_counted(study):
        return None
    marked = territory_of(study.cursor)
    dead = marked * game.stones < 0 if marked.any() else verdict.dead.copy()
    if study.match and study.match.node is study.cursor:
        for vertex in study.match.toggled:
            dead[vertex] ^= True
    return recount(game, verdict, dead)


def describe_count(game: Game, count: Verdict) -> dict[str, Any]:
    return {
        "dead": count.dead.tolist(),
        "owners": count.owners.tolist(),
        "result": format_score(count.lead),
        "points": {side: _points(game, count, side) for side in SIGNS},
    }


def _points(game: Game, count: Verdict, side: Side) -> dict[str, float]:
    live = (game.stones == SIGNS[side]) & ~count.dead
    points: dict[str, float] = {"territory": int(((count.owners == SIGNS[side]) & ~live).sum())}
    if game.rules.territory:
        dead = count.dead & (game.stones == SIGNS[other(side)])
        points["prisoners"] = game.captures[side] + int(dead.sum())
    else:
        points["stones"] = int(live.sum())
    if side == "w":
        points["komi"] = game.komi
        if handicap := game.rules.handicap_points(game.handicap):
            points["handicap"] = handicap
    return points
