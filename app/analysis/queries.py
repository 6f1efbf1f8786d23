"""A query: a game, the turns of it to search, and what to report."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from optimistree.app.analysis.fields import (
    FieldError,
    Json,
    an_object,
    blaming,
    expected,
    list_of,
    number,
    read,
    switch,
    text,
    whole,
)
from optimistree.app.analysis.settings import KEYS, Settings
from optimistree.app.common.kata_rules import change_rule, parse_rules
from optimistree.games.go import Game, IllegalMoveError, Rules, format_move, parse_move
from optimistree.games.go.player.position import Restriction
from optimistree.games.go.rules.board import MAX_SIZE, MIN_SIZE
from optimistree.games.go.rules.notation import Move, Side, parse_side

MOST_MOVES, MOST_KOMI = 2000, 400
FIELDS = frozenset(
    """id moves initialStones initialPlayer rules komi whiteHandicapBonus boardXSize boardYSize
    analyzeTurns maxVisits analysisPVLen includeOwnership includeMovesOwnership includePolicy
    avoidMoves allowMoves overrideSettings reportDuringSearchEvery firstReportDuringSearchAfter
    priority priorities""".split()  # noqa: SIM905
)
# KataGo's other fields, which a client may send and do without.
IGNORED = frozenset(
    """rootPolicyTemperature rootFpuReductionMax includeOwnershipStdev includeMovesOwnershipStdev
    includePVVisits includeNoResultValue""".split()  # noqa: SIM905
)
_COORDINATES = re.compile(r"\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\)")
_priority, _interval = whole(-(2**63)), number(0.001, 1e6)


@dataclass(frozen=True, kw_only=True)
class Query:
    id: str
    game: Game
    priorities: dict[int, int]  # of each turn
    settings: Settings
    restrictions: list[Restriction]
    ownership: bool
    moves_ownership: bool
    policy: bool
    first_report: float  # seconds into a search
    report_every: float


def read_query(fields: Json, defaults: Settings) -> Query:
    """Raises FieldError."""
    game = _game(fields)
    settings = defaults.changed_by(read(fields, "overrideSettings", an_object, {}))
    every = read(fields, "reportDuringSearchEvery", _interval, math.inf)
    return Query(
        id=fields["id"],
        game=game,
        priorities=_priorities(fields, len(game.moves)),
        settings=settings.changed_by({key: fields[key] for key in FIELDS & fields.keys()}),
        restrictions=_restrictions(fields, game.size),
        ownership=read(fields, "includeOwnership", switch, False),
        moves_ownership=read(fields, "includeMovesOwnership", switch, False),
        policy=read(fields, "includePolicy", switch, False),
        first_report=read(fields, "firstReportDuringSearchAfter", _interval, every),
        report_every=every,
    )


def ignored_in(fields: Json) -> Iterator[str]:
    """What a query that was read asks for in vain."""
    asked = fields.get("overrideSettings", {}) | {key: fields.get(key) for key in IGNORED}
    return (key for key, value in asked.items() if value and key not in KEYS)


def _game(fields: Json) -> Game:
    size = read(fields, "boardXSize", whole(MIN_SIZE, MAX_SIZE))
    if read(fields, "boardYSize", whole(MIN_SIZE, MAX_SIZE)) != size:
        raise FieldError("boardYSize", "must equal boardXSize: the board must be square")
    rules = read(fields, "rules", _rules)
    bonus = partial(change_rule, rules, "whiteHandicapBonus")
    rules = read(fields, "whiteHandicapBonus", bonus, rules)
    komi = read(fields, "komi", number(-MOST_KOMI, MOST_KOMI), 6.5 if rules.territory else 7.5)
    game, placed = Game(size, komi, rules), list_of(partial(_placed, size))
    if len(moves := read(fields, "moves", placed)) > MOST_MOVES:
        raise FieldError("moves", f"a game may have {MOST_MOVES} moves at most")
    first: Side | None = read(fields, "initialPlayer", _side, moves[0][0] if moves else None)
    with blaming("initialStones"):
        _set_up(game, read(fields, "initialStones", placed, []), first)
    for turn, (side, move) in enumerate(moves):
        try:
            _play(game, side, move)
        except IllegalMoveError:
            # KaTrain looks for these words.
            raise FieldError("moves", f"Illegal move {turn}: {format_move(move)}") from None
    return game


def _play(game: Game, side: Side, move: Move) -> None:
    """As in KataGo, a record may retake a ko at once."""
    try:
        game.play(side, move, recorded=True)
    except IllegalMoveError:
        game.edit({})  # which forgets the ko
        game.play(side, move, recorded=True)


def _set_up(game: Game, stones: list[tuple[Side, Move]], first: Side | None) -> None:
    """Two or more stones that are all Black's are a handicap."""
    signs = {move: 1 if side == "b" else -1 for side, move in stones if move}
    if any(move is None for _, move in stones):
        raise ValueError("a stone needs a point, and not a pass")
    if len(signs) >= 2 and -1 not in signs.values():
        game.place_handicap(signs)
    if signs or first == "w":
        game.edit(signs, first)


def _priorities(fields: Json, moves: int) -> dict[int, int]:
    if not (turns := read(fields, "analyzeTurns", list_of(whole(0, moves)), [moves])):
        raise FieldError("analyzeTurns", "must name a turn")
    usual = [read(fields, "priority", _priority, 0)] * len(turns)
    if len(priorities := read(fields, "priorities", list_of(_priority), usual)) != len(turns):
        raise FieldError("priorities", "must be as long as analyzeTurns")
    return dict(zip(turns, priorities, strict=True))


def _restrictions(fields: Json, size: int) -> list[Restriction]:
    found: list[Restriction] = []
    for name, only in (("avoidMoves", False), ("allowMoves", True)):
        found += read(fields, name, list_of(partial(_restriction, size, only)), list[Restriction]())
    return found


def _rules(value: Any) -> Rules:
    return parse_rules(json.dumps(value) if isinstance(value, dict) else text(value))


def _side(value: Any) -> Side:
    return parse_side(text(value))


def _move(size: int, value: Any) -> Move:
    """As in GTP, or as (x,y) from the top left."""
    if not (match := _COORDINATES.fullmatch(text(value))):
        return parse_move(value, size)
    if max(x := int(match[1]), y := int(match[2])) >= size:
        raise expected("on the board", value)
    return size - 1 - y, x


def _placed(size: int, value: Any) -> tuple[Side, Move]:
    if not isinstance(value, list) or len(value) != 2:
        raise expected('pairs such as ["B", "Q4"]', value)
    return _side(value[0]), _move(size, value[1])


def _restriction(size: int, only: bool, value: Any) -> Restriction:
    if not {"player", "moves", "untilDepth"} <= an_object(value).keys():
        raise expected("objects with player, moves and untilDepth", value)
    moves = list_of(partial(_move, size))(value["moves"])
    return Restriction(_side(value["player"]), moves, whole(1)(value["untilDepth"]), only)
