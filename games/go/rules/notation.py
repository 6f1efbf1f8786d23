"""How people and programs name colours and points. The types are sgfmill's."""

from typing import Literal, TypeAlias

from sgfmill import common

Side: TypeAlias = Literal["b", "w"]
Vertex: TypeAlias = tuple[int, int]  # (row, column), from (0, 0) at A1
Move: TypeAlias = Vertex | None  # None is a pass

SIDE_NAMES: dict[Side, str] = {"b": "Black", "w": "White"}
COLUMNS: str = common.column_letters


def other(side: Side) -> Side:
    return "w" if side == "b" else "b"


def parse_side(text: str) -> Side:
    for side, name in SIDE_NAMES.items():
        if text.lower() in (side, name.lower()):
            return side
    raise ValueError(f"{text!r} is not a colour; use black or white")


def parse_move(text: str, size: int) -> Move:
    """From "D4" to (3, 3), or from "pass" to None. Raises ValueError if it is not on the board."""
    try:
        move: Move = common.move_from_vertex(text, size)
    except ValueError:
        corner = format_move((size - 1, size - 1))
        skip = ", and skip the letter I" if text[:1] in ("i", "I") else ""
        raise ValueError(f"{text!r} is not on the board; points run A1 to {corner}{skip}") from None
    return move


def format_move(move: Move) -> str:
    """From (3, 3) to "D4", or from None to "pass"."""
    return str(common.format_vertex(move))


def format_score(lead: float) -> str:
    """Black's lead as GTP and SGF write it: B+1.5, W+7 or 0."""
    return f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "0"
