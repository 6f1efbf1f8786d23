"""From an SGF file's bytes to its text, so that a wrong encoding spoils words and never the game.

In Shift-JIS, GBK and Big5 the second byte of a character can be `]` or `\\`. So a character that is
cut off, or read in the wrong encoding, could move the end of a value, and take komi or moves along.
"""

import codecs
import re

import chardet

# What a file may be in, if its CA property names nothing that we know.
USUAL_ENCODINGS = ["utf-8", "utf-16", "gb18030", "cp932", "cp949", "big5hkscs", "cp1252", "cp1251"]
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
_WORDS = re.compile(rb"\w{0,20}[\x80-\xff][^\[\]]*")
_SYNTAX = "(;RE[B+R]C[\\u0041\\n])"  # an encoding for SGF leaves all of this as it is

# After the end of a value comes another property, or the end of the game.
_END = r"\](?=[\s;()]*[A-Z][A-Za-z]*\[|[\s;]*\)[^\]]*\Z)"
_BEFORE_END = re.compile(rf"(?<=[\x80-\xff])(?={_END})".encode())
_STRAY_BACKSLASH = re.compile(rf"(?<=[^\x00-\x7f])\\(?={_END})")
_STRAY_BRACKET = re.compile(r"(?<=[^\x00-\x7f])\](?=[^\[\]]*\])")


def decode(content: bytes) -> str:
    encoding = _declared(content) or _guessed(content)
    text = content.decode(encoding, "replace")
    if encoding == "utf-16" or content.isascii() or text.encode() == content:
        return text
    text = "".join(part.decode(encoding, "replace") for part in _BEFORE_END.split(content))
    return _STRAY_BRACKET.sub("\ufffd", _STRAY_BACKSLASH.sub("\ufffd", text))


def _declared(content: bytes) -> str | None:
    if content.startswith(codecs.BOM_UTF8):  # an editor has saved it since CA was written
        return "utf-8"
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
    found = chardet.detect(words, include_encodings=USUAL_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"
