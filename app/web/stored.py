"""A game file as plain data, and back. Nodes go by their ids."""

import base64
from pathlib import Path
from typing import Any

from optimistree.app.common.files import data_folder
from optimistree.app.common.saves import SavedGame
from optimistree.app.web.game_file import GameFile
from optimistree.app.web.match import Match
from optimistree.app.web.review import Review
from optimistree.app.web.study import Study
from optimistree.games.go import Record
from optimistree.games.go.records.record import record_of
from optimistree.games.go.records.sgf_files import SgfFile, parse_sgf
from optimistree.games.go.records.tree import GameTree, position_nodes
from optimistree.games.go.review.mistakes import Evaluation
from optimistree.games.go.rules.notation import parse_side
from optimistree.games.go.rules.rule_sets import CHINESE, rules_named

Data = dict[str, Any]


def dump_file(file: GameFile) -> Data:
    return {
        "name": file.name,
        "rules": file.rules.name,
        "notice": file.sgf.notice,
        "index": file.index,
        "studies": {index: _dump_study(study) for index, study in file.studies.items()},
        "sgf": file.sgf.to_bytes().decode(),
    }


def load_file(data: Data, key: str) -> GameFile:
    sgf = SgfFile(data["sgf"].encode(), data["name"] or "the game", data["notice"])
    file = GameFile(sgf, rules_named(data["rules"]) or CHINESE, data["name"], key)
    for index, study in data["studies"].items():
        tree = GameTree(sgf, int(index), file.rules, study["ids"])
        file.studies[int(index)] = _load_study(study, tree)
    file.choose(data["index"])
    return file


def dump_place(study: Study) -> list[int]:
    """The cursor, and the end of its line."""
    return [study.tree.ids[study.cursor], study.tree.ids[study.line.end]]


def load_place(study: Study, place: list[int]) -> None:
    if all(number in study.tree.nodes for number in place):
        study.go_to(*(study.tree.nodes[number] for number in place))


def load_first_format(data: Data) -> GameFile:
    """It held one line: the bytes of its file, and evaluations by the number of moves."""
    content, path = base64.b64decode(data["sgf"]), data_folder("games") / Path(data["file"]).name
    if data["opened"]:
        name = data.get("name") or "game.sgf"
        file = GameFile(parse_sgf(content, name), rules_named(data["rules"]) or CHINESE, name)
        file.choose(0)
    else:
        record = record_of(parse_sgf(content, path.name), path.name)
        human, level = parse_side(data["human"]), int(data["level"])
        file = GameFile.new(SavedGame(record, human, level, path, content))
    file.key, study = path.stem, file.study
    evaluations = {int(n): Evaluation(**each) for n, each in data["evaluations"].items()}
    if data["reviewed"]:
        study.review.add(evaluations)
        study.review.end(stopped=False)
        study.by_rollouts = True
    nodes = position_nodes(study.line.nodes)
    study.figures = {nodes[n]: (each.win_rate, each.lead) for n, each in evaluations.items()}
    if study.match:
        study.match.toggled = {(row, column) for row, column in data["toggled"]}
    study.go_to_move(data["cursor"])
    return file


def _dump_study(study: Study) -> Data:
    ids, review = study.tree.ids, study.review
    return {
        "ids": list(ids.values()),
        "place": dump_place(study),
        "end": ids[study.file_end],
        "region": study.region and sorted(study.region),
        "figures": {ids[node]: each for node, each in study.figures.items() if node in ids},
        "review": [ids[review.line.end], review.running, review.stopped],
        "by_rollouts": study.by_rollouts,
        "match": study.match and _dump_match(study.match),
    }


def _load_study(data: Data, tree: GameTree) -> Study:
    study, nodes = Study(tree, data["match"] and _load_match(data["match"], tree)), tree.nodes
    study.file_end, study.by_rollouts = nodes[data["end"]], data["by_rollouts"]
    study.region = data["region"] and frozenset((row, column) for row, column in data["region"])
    study.figures = {nodes[int(n)]: (rate, lead) for n, (rate, lead) in data["figures"].items()}
    end, was_running, stopped = data["review"]
    study.review = Review(tree, tree.line_to(nodes[end]), stopped=stopped)
    if was_running:
        study.review.end(stopped=True)
    load_place(study, data["place"])
    return study


def _dump_match(match: Match) -> Data:
    saved = match.saved
    return {
        "node": match.tree.ids[match.node],
        "is_main": match.is_main,
        "given": match.given,
        "toggled": sorted(match.toggled),
        "human": saved.human,
        "level": saved.level,
        "result": saved.record.result,
        "date": saved.record.date,
        "file": saved.path.name,
        "on_disk": saved.on_disk and saved.on_disk.decode(),
    }


def _load_match(data: Data, tree: GameTree) -> Match:
    node, path = tree.nodes[data["node"]], data_folder("games") / Path(data["file"]).name
    record = Record(tree.game_at(node), result=data["result"], date=data["date"])
    on_disk = data["on_disk"] and data["on_disk"].encode()
    saved = SavedGame(record, parse_side(data["human"]), None, path, on_disk)
    saved.set_level(int(data["level"]))
    toggled = {(row, column) for row, column in data["toggled"]}
    return Match(tree, node, saved, data["is_main"], data["given"], toggled)
