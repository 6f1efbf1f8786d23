"""Games as SGF files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgfmill import sgf, sgf_grammar

from optimistree.app.errors import UserError
from optimistree.games.go.game import Game, IllegalMoveError
from optimistree.games.go.notation import SIDE_NAMES, Side, Vertex

MAX_BYTES = 10 * 2**20
# Fox and other servers write komi in hundredths, of a point or of a Chinese stone.
SCALED_KOMI = {50: 0.5, 275: 5.5, 550: 5.5, 325: 6.5, 650: 6.5, 350: 7, 700: 7, 375: 7.5, 750: 7.5}


@dataclass
class Record:
    game: Game
    names: dict[Side, str] = field(default_factory=dict)
    result: str = ""
    date: str = ""
    comment: str = ""

    def to_sgf(self) -> bytes:
        game = self.game
        tree = sgf.Sgf_game(game.size)
        root = tree.get_root()
        root.set("KM", game.komi)
        root.set("RU", "Chinese")
        root.set_setup_stones(game.setup["b"], game.setup["w"])
        optional = {"HA": game.handicap, "PB": self.names.get("b"), "PW": self.names.get("w")}
        optional |= {"RE": self.result, "DT": self.date, "C": self.comment}
        for name, value in (optional | {"PL": game.first == "w" and "w"}).items():
            if value:
                root.set(name, value)
        for side, move in game.moves:
            node = tree.extend_main_sequence()
            if move is None:
                node.set_raw(side.upper(), b"")
            else:
                node.set_move(side, move)
        return bytes(tree.serialise(wrap=None))


def read_record(path: Path) -> Record:
    """The main line of the first game in a file."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 2**20} MB, the limit for an SGF file")
    try:
        tree = sgf.Sgf_game.from_bytes(content, override_encoding="utf-8")
    except ValueError as error:
        raise UserError(f"{path} cannot be read as SGF: {error}") from None
    try:
        game = _replay(tree)
    except ValueError as error:
        raise UserError(f"{path}, {error}") from None
    root = tree.get_root()
    names: dict[Side, str] = {"b": _text(root, "PB"), "w": _text(root, "PW")}
    return Record(game, names, _text(root, "RE"), _text(root, "DT"))


def _replay(tree: Any) -> Game:
    root = tree.get_root()
    if _value(root, "GM", 1) != 1:
        raise ValueError("GM says that this is not a game of Go")
    komi = _value(root, "KM", 0.0)
    game = Game(tree.get_size(), SCALED_KOMI.get(komi, komi))
    nodes = list(tree.main_sequence_iter())
    moves = [i for i, node in enumerate(nodes) if node.has_property("B") or node.has_property("W")]
    opening = moves[0] + 1 if moves else len(nodes)
    _set_up(game, nodes[:opening], _value(root, "HA", 0))
    for index, node in enumerate(nodes):
        where = f"move {len(game.moves) + 1}"
        if index >= opening and node.has_setup_stones():
            raise ValueError(f"{where}: stones are set up in the middle of the game")
        for side in SIDE_NAMES:
            try:
                if node.has_property(side.upper()):
                    game.play(side, _value(node, side.upper(), None))
            except ValueError as error:
                raise ValueError(f"{where}, by {SIDE_NAMES[side]}: {error}") from None
    return game


def _set_up(game: Game, nodes: list[Any], handicap: int) -> None:
    stones: dict[Vertex, str] = {}
    for node in nodes:
        for name in ("AB", "AW", "AE"):
            stones |= dict.fromkeys(_value(node, name, ()), name)
    black, white = (sorted(v for v in stones if stones[v] == name) for name in ("AB", "AW"))
    try:
        game.set_up(black, white)
    except IllegalMoveError as error:
        raise ValueError(f"setup stones: {error}") from None
    if handicap >= 2:
        game.handicap, game.first = handicap, "w" if black else "b"
    for node in nodes:
        game.first = _value(node, "PL", game.first)


def _value(node: Any, name: str, default: Any) -> Any:
    if not node.has_property(name) or (default is not None and not node.get_raw(name).strip()):
        return default
    try:
        return node.get(name)
    except ValueError:
        raise ValueError(f"{name}[{_text(node, name)[:20]}] is not a valid value") from None


def _text(node: Any, name: str) -> str:
    raw = node.get_raw(name) if node.has_property(name) else b""
    return str(sgf_grammar.simpletext_value(raw).decode(errors="replace"))
