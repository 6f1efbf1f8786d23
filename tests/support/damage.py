"""Inputs for fuzzing: SGF that is nearly right, and any bytes with a few of them changed."""

from hypothesis import strategies as st

_NAMES = "B W B W B W AB AW AE PL SZ KM HA RU GM CA C PB RE FF SBKV"
_VALUES = "aa ab ba bb cc ac:cc cc:aa tt zz A1 pass 0 1 2 3 19 99 -1 3:3 2:3 7,5 nan 1e999 W \\ é"
_ENCODINGS = "utf-8 utf-16 gb2312 hex rot13 idna punycode unicode_escape undefined"
_VALUE = st.sampled_from(["", "9" * 5000, *_VALUES.split(), *_ENCODINGS.split()])
_PROPERTY = st.builds(
    lambda name, values: name + "".join(f"[{value}]" for value in values),
    st.sampled_from(_NAMES.split()),
    st.lists(_VALUE, min_size=1, max_size=2),
)
_MOVE = st.builds(";{}[{}{}]".format, *map(st.sampled_from, ("BW", "abc", "abc")))
_NODE = _MOVE | st.lists(_PROPERTY, max_size=3).map(lambda parts: ";" + "".join(parts))


@st.composite
def damaged(draw, originals):
    content = bytearray(draw(originals))
    for _ in range(draw(st.integers(0, 2))):
        start = draw(st.integers(0, len(content)))
        content[start : start + draw(st.integers(0, 2))] = draw(st.binary(max_size=2))
    return bytes(content)


SGF = damaged(
    st.builds(
        lambda root, nodes, rest: f"(;SZ[3]{''.join(root + nodes)}{rest})".encode(),
        st.lists(_PROPERTY, max_size=3),
        st.lists(_NODE, max_size=10),
        st.sampled_from(["", "(;B[aa])(;W[bb])", ")(;SZ[9]"]),
    )
)
