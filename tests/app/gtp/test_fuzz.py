"""Scripts of commands that are nearly right, and of some that are not."""

import json

from hypothesis import given
from hypothesis import strategies as st
from scripts import transcript

from optimistree.app.gtp.commands import GROUP_OF
from optimistree.games.go.rules.rule_sets import RULES


def words(text):
    return st.sampled_from(text.split())


COLOUR = words("b W black")
VERTEX = words("a1 B1 c1 a2 B2 c2 a3 b3 C3 d4 pass resign")
NUMBER = words("0 1 2 3 4 7.5 -1 1000 1e999 nan 1e-320 ² ٣ 1_0") | st.just("9" * 5000)
JUNK = st.text(st.characters(exclude_characters="\n", codec="utf-8"), max_size=3)
CLOCK = words("none absolute byoyomi canadian fischer fischer-capped")
RULE = words("ko scoring tax suicide hasButton whiteHandicapBonus friendlyPassOk komi x")
VALUE = words("SIMPLE AREA TERRITORY SEKI ALL N-1") | st.sampled_from([True, False, 0, None, []])
TERM = st.one_of(
    st.tuples(words("interval minmoves maxmoves"), NUMBER),
    st.tuples(words("ownership rootInfo"), words("true false")),
    st.tuples(words("allow avoid"), COLOUR, st.lists(VERTEX, min_size=1).map(",".join), NUMBER),
).map(" ".join)
# The two that take a path would touch files.
NAMES = [name for name in GROUP_OF if name not in ("quit", "printsgf", "loadsgf")]
LINE = st.one_of(
    st.tuples(st.just("play"), COLOUR, VERTEX),
    st.tuples(words("genmove kgs-genmove_cleanup optimistree-moves optimistree-score"), COLOUR),
    st.tuples(words("undo final_score showboard printsgf")),
    st.tuples(words("boardsize komi fixed_handicap place_free_handicap"), NUMBER),
    st.tuples(words("kgs-rules kata-set-rules"), st.sampled_from(list(RULES))),
    st.tuples(st.just("kata-set-rules"), st.dictionaries(RULE, VALUE).map(json.dumps)),
    st.tuples(st.just("kata-set-rule"), RULE, VALUE.map(str)),
    st.tuples(words("kata-analyze lz-analyze kata-genmove_analyze"), COLOUR, TERM, TERM),
    st.tuples(st.just("kata-time_settings"), CLOCK, st.lists(NUMBER, max_size=4).map(" ".join)),
    st.tuples(st.just("time_left"), COLOUR, NUMBER, NUMBER),
    st.tuples(
        st.sampled_from(NAMES), st.lists(COLOUR | VERTEX | NUMBER | JUNK, max_size=3).map(" ".join)
    ),
).map(" ".join)


@given(st.lists(LINE, min_size=5, max_size=25), st.sampled_from([1, 5, 80]))
def test_any_command_gets_exactly_one_reply(lines, playouts):
    text = "".join(f"{number} {line}\n" for number, line in enumerate(lines))
    answers = transcript("boardsize 3\n" + text, playouts=playouts).split("\n\n")[1:-1]
    assert [int(answer.split()[0][1:]) for answer in answers] == list(range(len(lines)))
    assert not any(" nan" in answer for answer in answers if answer[0] == "=")
