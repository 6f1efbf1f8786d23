"""SGF as programs really save it: from bytes to trees of UTF-8 properties, and back."""

import re
from pathlib import Path
from typing import Any, TypeAlias

from sgfmill import sgf, sgf_grammar

from optimistree.games.go.records.sgf_text import decode
from optimistree.games.go.rules.board import MAX_SIZE, MIN_SIZE

Node: TypeAlias = Any  # sgfmill's. It is the list of its children, so a leaf is false.

MAX_BYTES = 10 * 2**20
MAX_PARTS = 300_000  # variations, nodes and values; parsing takes time for each

_START = re.compile(r"\(\s*(?:(;)|(?=[A-Z][A-Za-z]{0,63}\s*\[))")
_TOKEN = re.compile(rb"(?s)\s*+(?:(?P<V>\[(?:[^\\\]]|\\.)*+\])|(?P<I>[A-Za-z]{1,64})|([;()]))")
# SGF's grammar: what may follow each kind of token. I is a property's name, and V is a value.
_FOLLOWERS = {"": "(", "(": ";", ";": "I;()", "I": "V", "V": "VI;()", ")": "()"}


class SgfError(ValueError):
    """A file is no usable record of Go. The message names the file, the place and the cause."""


class SgfFile:
    """A collection of games, from UTF-8. `notice` tells of a guess that was made in reading it."""

    def __init__(self, content: bytes, name: str, notice: str = "") -> None:
        try:
            self._parsed = sgf_grammar.parse_sgf_collection(content)
        except ValueError as error:
            fault = with_notice(_fault_in(content) or str(error), notice)
            raise SgfError(f"{name} cannot be read as SGF: {fault}") from None
        for tree in self._parsed:
            tree.sequence[0]["CA"] = [b"UTF-8"]
        self.name, self.notice = name, notice
        self._games: dict[int, Any] = {}
        self.game = self.game_at(0)

    def game_at(self, index: int) -> Any:
        """As sgfmill's Sgf_game. One with a board that is not supported spoils no other."""
        if index not in self._games:
            root = self._parsed[index].sequence[0]
            if "SZ" in root:
                root["SZ"] = [b"%d" % _size(root["SZ"][0].decode(), self.name)]
            self._games[index] = sgf.Sgf_game.from_coarse_game_tree(self._parsed[index])
        return self._games[index]

    def roots(self) -> list[Node]:
        """The first node of each game, for its text alone."""
        return [sgf.Node(tree.sequence[0], self.game.presenter) for tree in self._parsed]

    def to_bytes(self) -> bytes:
        return b"".join(
            self._games[index].serialise(wrap=None)
            if index in self._games
            else sgf_grammar.serialise_game_tree(tree, wrap=None)
            for index, tree in enumerate(self._parsed)
        )


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def parse_sgf(content: bytes, name: str) -> SgfFile:
    if len(content) > MAX_BYTES:
        raise SgfError(f"{name} is over {MAX_BYTES // 2**20} MB, the limit for an SGF file")
    text, notice = decode(content)
    content = _from_first_game(text, name)
    if sum(map(content.count, (b"(", b";", b"["))) > MAX_PARTS:
        raise SgfError(f"{name} is over {MAX_PARTS:,} variations, nodes and values, the limit")
    return SgfFile(content, name, notice)


def with_notice(fault: str, notice: str) -> str:
    """A guess in reading a file may be the cause of its fault."""
    return f"{fault}. {notice}".rstrip(". ")


def _size(text: str, name: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,9})(?:\s*:\s*(\d{1,9}))?", text.strip() or "19")):
        raise SgfError(f"{name}, {describe_invalid('SZ', text)}")
    columns, rows = int(found[1]), int(found[2] or found[1])
    if columns != rows or not MIN_SIZE <= rows <= MAX_SIZE:
        raise SgfError(
            f"{name} has a {columns}x{rows} board, which is not supported: "
            f"a board must be square, and its size must be {MIN_SIZE} to {MAX_SIZE}"
        )
    return rows


def describe_invalid(name: str, text: str) -> str:
    """With control characters spelt out, which a terminal would obey."""
    return f"{name}[{repr(text[:20])[1:-1]}] is not a valid value"


def _fault_in(content: bytes) -> str | None:
    """Where a game first breaks the grammar. The parser says only that one does."""
    end = 0
    while start := re.compile(rb"\(\s*;").search(content, end):
        end, last, depth = start.start(), "", 0
        while depth or not last:
            token = _TOKEN.match(content, end)
            kind = (token.lastgroup or token[3].decode()) if token else "?"
            if not token or kind not in _FOLLOWERS[last]:
                return _describe_fault(content, end, last + kind)
            end, last, depth = token.end(), kind, depth + (kind == "(") - (kind == ")")
    return None


def _describe_fault(content: bytes, end: int, kinds: str) -> str:
    rest = content[end:].lstrip()
    if not rest or (rest.startswith(b"[") and kinds.endswith("?")):
        return "it is cut off, or lacks a closing bracket"
    line = 1 + content.count(b"\n", 0, len(content) - len(rest))
    place = f"at {rest[:30].decode(errors='ignore').strip()!r}, in line {line}"
    if kinds == ");":
        return f"a node follows a variation {place}; move it before the variation, or into ( )"
    return f"it breaks off {place}; a node starts with ; and text belongs inside [ ]"


def as_utf8(content: bytes, name: str) -> bytes:
    return _from_first_game(decode(content)[0], name)


def _from_first_game(text: str, name: str) -> bytes:
    """In UTF-8, with each line keeping its number."""
    if not (start := _START.search(text)):
        raise SgfError(f"{name} cannot be read as SGF: no game starts anywhere in it")
    return ("\n" * text.count("\n", 0, start.end()) + f"(;{text[start.end() :]}").encode()


def text_of(node: Node, name: str) -> str:
    raw = node.get_raw(name) if node.has_property(name) else b""
    return str(sgf_grammar.text_value(raw).decode())
