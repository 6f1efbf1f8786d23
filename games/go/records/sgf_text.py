"""From an SGF file's bytes to its text, so that a wrong encoding spoils words and never the game.

In Shift-JIS, GBK and Big5 the second byte of a character can be `]` or `\\`. So a character that is
cut off, or read in the wrong encoding, could move the end of a value, and take komi or moves along.
"""

import codecs
import re

import chardet

# What a file may be in, if its CA property names nothing that we know.
GUESSES = ["utf-8", "gb18030", "cp932", "iso2022_jp", "cp949", "big5hkscs", "cp1252", "cp1251"]
# Programs name these sets, and then use their extensions.
SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-1": "cp1252",
}
# Names from Java and Windows that Python lacks.
ALIASES = {"windows-31j": "cp932", "windows-949": "cp949", "windows-874": "cp874"}

_DECLARED = re.compile(rb"CA(?<![A-Za-z]CA)\s*\[\s*(?:[xX]-)?([\w.:-]{1,40})\s*\]")
_WORDS = re.compile(rb"\w{0,20}[\x80-\xff][^\[\]]*|\x1b\$B[^\x1b]*\x1b\(B")
_SYNTAX = "(;RE[B+R]C[\\u0041\\n])"  # an encoding for SGF leaves all of this as it is

# Whether a ] ends its value depends on the encoding only here, so what follows it decides.
_DOUBTFUL = re.compile(rb"(?<=[\x80-\xff])\\*+\]")
_NEXT_PROPERTY = re.compile(
    rb"\s*+(?P<nodes>(?:(?:(?:\)\s*+)*+\(\s*+)?;\s*+)*+)"
    rb"(?P<name>[A-Z][A-Za-z]*+)?\s*+\[(?P<value>[^\[\]]*+.?)"
)
_LAST_NODE = re.compile(rb"[\s;(]*+\)[^\]]*+\Z")
_OF_THE_GAME = re.compile(rb"A?[BW]|AE|PL|KM|SZ|HA")
_POINT_OR_NUMBER = re.compile(rb"(?i)\s*+(?:[a-z]{0,2}(?::[a-z]{2})?|pass|[a-z]?[-+\d.,:]++)\s*+\]")
# As likely words as SGF: a pass with no node of its own, or a node that starts with an escaped ].
_PASS = re.compile(rb"\s*+[BW]\[\]")
_QUOTED_NODE = re.compile(rb"[\s()]*+;[\s;()]*+\w++\[[^\[\]]*\\\]")


def decode(content: bytes) -> tuple[str, str]:
    """The text, and a notice if the encoding alone does not tell where some value ends."""
    encoding = _declared(content) or _guessed(content)
    text = content.decode(encoding, "replace")
    if encoding == "utf-16" or text.encode() == content:
        return text, ""
    parts, start, notice = [], 0, ""
    for bracket in _DOUBTFUL.finditer(content):
        part, start = content[start : bracket.end()], bracket.end()
        text = part.decode(encoding, "replace")
        closed = text.endswith("]") and not _ends_in_escape(text[:-1])
        if overruled := _ends_value(content, start) == (not closed):
            text = part[:-1].decode(encoding, "replace")
            text += "\\]" if closed != _ends_in_escape(text) else "]"
        if overruled or _PASS.match(content, start) or _QUOTED_NODE.match(content, start):
            notice = notice or _describe_doubt(content, start, encoding)
        parts.append(text)
    return "".join(parts) + content[start:].decode(encoding, "replace"), notice


def _ends_value(content: bytes, after: int) -> bool | None:
    """Whether SGF goes on after a bracket. None if that could as well be words, like `Go[1\\]`."""
    if _PASS.match(content, after):
        return None
    following = _NEXT_PROPERTY.match(content, after)
    if not following or (following["nodes"] and not following["name"]):
        return bool(_LAST_NODE.match(content, after))
    name, value = following["name"], following["value"]
    quoted = value.endswith(b"\\]")
    if name and _OF_THE_GAME.fullmatch(name):
        return False if quoted else bool(_POINT_OR_NUMBER.fullmatch(value)) or None
    return bool(following["nodes"] or (name and not quoted)) or None


def _ends_in_escape(text: str) -> bool:
    return (len(text) - len(text.rstrip("\\"))) % 2 == 1


def _describe_doubt(content: bytes, position: int, encoding: str) -> str:
    line = 1 + content.count(b"\n", 0, position)
    return (
        f"The end of a text in line {line} had to be guessed: it may be cut off, or in another "
        f"encoding than {encoding}. If the game is wrong, correct that text or CA."
    )


def _declared(content: bytes) -> str | None:
    if content.startswith(codecs.BOM_UTF8):  # an editor has saved it since CA was written
        return "utf-8"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if not (found := _DECLARED.search(content)):
        return None
    label = found[1].decode().lower()
    try:
        name = codecs.lookup(ALIASES.get(label, label)).name
        fits = _SYNTAX.encode().decode(name, "replace") == _SYNTAX
    except (LookupError, ValueError):
        return None
    return SUPERSETS.get(name, name) if fits else None


def _guessed(content: bytes) -> str:
    """From the words alone, since the moves would outweigh two short names."""
    words = b"".join(_WORDS.findall(content, 0, 2**22))
    found = chardet.detect(words, include_encodings=GUESSES, compat_names=False)
    return found["encoding"] or "utf-8"
