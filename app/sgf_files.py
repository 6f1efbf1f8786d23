"""SGF as programs really save it: from bytes to trees of UTF-8 properties, and back."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
from sgfmill import sgf, sgf_grammar

from optimistree.app.errors import UserError

MAX_BYTES = 10 * 2**20
MAX_PARTS = 300_000  # variations, nodes and values; parsing takes time for each
# What a file may be in, if its CA property says nothing, or says UTF-8 in vain.
USUAL_ENCODINGS = ["utf_16", "gb18030", "cp932", "cp949", "big5", "cp1252"]
# Programs name these sets, and then use their extensions.
SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}

_DECLARED = re.compile(rb"CA\s*\[\s*(?!utf)([\w-]{1,20})\s*\]", re.IGNORECASE)
_START = re.compile(r"\(\s*(?:(;)|(?=[A-Z][A-Za-z]{0,63}\s*\[))")


@dataclass
class SgfFile:
    game: Any  # the first, as sgfmill's Sgf_game
    others: list[Any]  # the rest of a collection, as they were parsed

    def to_bytes(self) -> bytes:
        rest = (sgf_grammar.serialise_game_tree(tree, wrap=None) for tree in self.others)
        return b"".join([self.game.serialise(wrap=None), *rest])


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def parse_sgf(content: bytes, name: str) -> SgfFile:
    if len(content) > MAX_BYTES:
        raise UserError(f"{name} is over {MAX_BYTES // 2**20} MB, the limit for an SGF file")
    content = as_utf8(content, name)
    if sum(map(content.count, (b"(", b";", b"["))) > MAX_PARTS:
        raise UserError(f"{name} is over {MAX_PARTS:,} variations, nodes and values, the limit")
    try:
        first, *others = sgf_grammar.parse_sgf_collection(content)
        for root in (tree.sequence[0] for tree in (first, *others)):
            root["CA"] = [b"UTF-8"]
        root = first.sequence[0]
        if "SZ" in root:
            root["SZ"] = [re.sub(rb"^(\d+):\1$", rb"\1", root["SZ"][0].strip()) or b"19"]
        return SgfFile(sgf.Sgf_game.from_coarse_game_tree(first), others)
    except ValueError as error:
        raise UserError(f"{name} cannot be read as SGF: {_broken_at(content) or error}") from None


def _broken_at(content: bytes) -> str | None:
    """What stops a game short of its closing bracket. The parser says only that one did."""
    end = 0
    while (found := sgf_grammar.tokenise(content, end))[0]:
        tokens, end = found
        if tokens.count(("D", b"(")) > tokens.count(("D", b")")):
            rest = content[end : end + 30].decode(errors="ignore").strip()
            if not rest or rest.startswith("["):
                return "it is cut off, or lacks a closing bracket"
            return f"it breaks off at {rest!r}; text belongs inside [ ]"
    return None


def as_utf8(content: bytes, name: str) -> bytes:
    """From the first game on. In Shift-JIS and GBK, half of a character could be `]` or `\\`."""
    text = _decode(content)
    if not (start := _START.search(text)):
        raise UserError(f"{name} cannot be read as SGF: no game starts anywhere in it")
    return f"(;{text[start.end() :]}".encode()


def text_of(node: Any, name: str) -> str:
    raw = node.get_raw(name) if node.has_property(name) else b""
    return str(sgf_grammar.text_value(raw).decode())


def _decode(content: bytes) -> str:
    names = [name.decode().lower().replace("-", "_") for name in _DECLARED.findall(content)[:1]]
    likely = [SUPERSETS.get(name, name) for name in names] or USUAL_ENCODINGS
    found = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", *likely], threshold=10.0, preemptive_behaviour=False
    )
    return str(found.best() or "")
