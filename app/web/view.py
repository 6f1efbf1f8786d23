"""What the page is told, as plain data. Grids are [row][column], from the bottom left."""

from dataclasses import asdict
from typing import Any

from optimistree.app.common.errors import printable
from optimistree.app.web.count import count_of, describe_count
from optimistree.app.web.game_file import GameFile
from optimistree.app.web.match import Phase
from optimistree.app.web.review import Review
from optimistree.app.web.study import Study
from optimistree.app.web.tree_view import describe_tree
from optimistree.games.go import PlayerOptions
from optimistree.games.go.player.analysis import Analysis
from optimistree.games.go.player.levels import LEVELS, top_level
from optimistree.games.go.records.markup import marks_of
from optimistree.games.go.records.sgf_files import text_of
from optimistree.games.go.records.tree import children, path_to, played_in, position_nodes
from optimistree.games.go.review.notes import comment_of, graphed
from optimistree.games.go.rules.handicap import star_points
from optimistree.games.go.rules.notation import format_move

Data = dict[str, Any]


def describe_file(file: GameFile, options: PlayerOptions) -> Data:
    study = file.study
    about = {"file": file.name, "titles": file.titles, "index": file.index}
    parts = _terms(study), _position(study), _line(study), _match(study, options), _review(study)
    return about | {key: value for part in parts for key, value in part.items()}


def level_of(study: Study, options: PlayerOptions) -> int:
    """The match's own, unless that needs a network and there is none."""
    top = top_level(options.network)
    return min((study.match and study.match.saved.level) or options.level or top, top)


def _terms(study: Study) -> Data:
    game, terms, fault = study.line.game, study.tree.terms, study.line.fault
    cut = fault and f"This line stops short: {fault}. The rest stays in the file."
    return {
        "size": game.size,
        "stars": star_points(game.size),
        "komi": game.komi,
        "handicap": game.handicap,
        "rules": game.rules.name,
        "names": terms.names,
        "warning": printable(f"{cut} {terms.notice}".strip()),
    }


def _position(study: Study) -> Data:
    node, shown, count = study.cursor, study.shown, count_of(study)
    following = filter(None, map(played_in, children(node)))
    return {
        "node": study.tree.ids[node],
        "cursor": len(shown.moves),
        "to_move": study.side,
        "stones": shown.stones.tolist(),
        "captures": shown.captures,
        "count": count and describe_count(shown, count),
        "heading": text_of(node, "N"),
        "comment": comment_of(node),
        "marks": marks_of(node),
        "following": [[side, format_move(move)] for side, move in following],
        "region": study.region and sorted(study.region),
    }


def _line(study: Study) -> Data:
    tree, line, node, match = study.tree, study.line, study.cursor, study.match
    in_game = set(path_to(study.end))
    fork = next(each for each in reversed(path_to(node)) if each in in_game)
    result = text_of(tree.root, "RE") if line.end is study.end else ""
    figures = (graphed(each) or study.figures.get(each) for each in position_nodes(line.nodes))
    return {
        "moves": [[side, format_move(move)] for side, move in line.game.moves],
        "result": match.saved.record.result if match and line.end is match.node else result,
        "evaluations": {number: each for number, each in enumerate(figures) if each},
        "at_start": node is tree.root,
        "at_end": node is line.nodes[-1],
        "at_leaf": not len(node),
        "fork": tree.ids[fork],  # where the line leaves the game
        "is_main": line.end is study.end,
        "tree": describe_tree(tree, node, line.nodes),
    }


def _match(study: Study, options: PlayerOptions) -> Data:
    match, (start, side) = study.match, study.start_of_play()
    return {
        "human": match and match.saved.human,
        "match": match and {"node": study.tree.ids[match.node], "is_main": match.is_main},
        "on_match_line": match is not None and study.line.end is match.node,
        "phase": match.phase if match else Phase.OVER,
        "thinking": bool(match and match.engine_to_move),
        "can_undo": bool(match and match.can_undo),
        "level": level_of(study, options),
        "ranks": _ranks(options),
        "play_on": {"moves": len(study.tree.game_at(start).moves), "side": side},
    }


def _ranks(options: PlayerOptions) -> list[str]:
    """A rank was measured with its level's own playouts, and does not hold for others."""
    levels = LEVELS[: top_level(options.network)]
    if not options.playouts:
        return [level.rank for level in levels]
    units = ("visits" if level.network else "playouts" for level in levels)
    return [f"{options.playouts:,} {unit} a move" for unit in units]


def _review(study: Study) -> Data:
    review, retry, ids = study.review, study.retry, study.tree.ids
    on_line = set(study.line.nodes)
    shown = review if review.running or review.line.end is study.line.end else None
    shown = shown or Review(study.tree, study.line)
    return {
        "mistakes": [
            asdict(each) | {"node": ids[node], "on_line": node in on_line}
            for node, each in review.mistakes().items()
        ],
        "reviewing": review.running,
        "reviewed": shown.complete,
        "by_rollouts": study.by_rollouts,
        "progress": [len(shown.evaluations), len(shown.line.game.moves) + 1],
        "retry": retry
        and {
            "mistake": asdict(retry.mistake) | {"node": ids[retry.played]},
            "tried": retry.tried is study.cursor,
            "judgement": retry.judgement and asdict(retry.judgement),
        },
    }


def describe_search(analysis: Analysis, rate: float | None, workers: int) -> Data:
    """The `rate` of visits is None until it has been measured."""
    return {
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
