import random
import re

import pytest
from boards import names, random_game
from damage import SGF
from hypothesis import given
from hypothesis import strategies as st

from optimistree.games.go import SgfError
from optimistree.games.go.records.record import Record, read_record, record_of
from optimistree.games.go.records.sgf_files import MAX_BYTES, parse_sgf
from optimistree.games.go.rules.game import Game


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "game.sgf").write_bytes(content)
        return read_record(tmp_path / "game.sgf")

    return read


@pytest.mark.parametrize("size", [2, 9, 19])
def test_a_game_survives_being_written(read, size):
    game = random_game(size, 60, seed=size)
    record = read(Record(game, {"b": "]C[x\\", "w": "白"}, "W+R").to_sgf())
    assert (record.game.moves, record.game.komi) == (game.moves, 7.5)
    assert (record.names, record.result) == ({"b": "]C[x\\", "w": "白"}, "W+R")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf(;SZ[9]KM[7.5]\r\n;B[ee]\r\n;W[]\r\n)\r\n",
        b"From: a friend\n\n(;SZ[9]KM[7.5]PB[J\xf6rg](;B[ee](;W[tt])))",
        b"(;SZ[9]KM[7.50]HA[];B[ee];C[thinking];W[])(;SZ[19])",
        b"(\r\nSZ[9:9]KM[7,5];B[E5];W[Pass]))",
        b"(;SiZe[9]KoMi[7.5]Black[ee];White[])",
        "(;SZ[9]KM[7.5];B[ee];W[])".encode("utf-16"),
        b"(;SZ[9]KM[7.5]" + b"(;C[x]" * 5000 + b";B[ee];W[]" + b")" * 5001,
    ],
    ids=range(7),
)
def test_files_as_they_are_really_saved(read, content):
    game = read(content).game
    assert (game.size, game.komi, game.moves) == (9, 7.5, [("b", (4, 4)), ("w", None)])


def test_handicap_stones_may_follow_the_root(read):
    game = read(b"(;SZ[9]HA[2];AB[cg][gc])").game
    assert (names(game.stones), game.handicap, game.to_move) == ({"C3", "G7"}, 2, "w")


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "cannot be read as SGF"),
        (b"(;SZ[9];B[ee];W[ee])", "move 2, by White: E5 is occupied"),
        (b"(;SZ[9];B[rs])", r"move 1, by Black: B\[rs\]"),
        (b"(;SZ[9]KM[lots])", r"KM\[lots\]"),
        (b"(;SZ[21])", "must be 2 to 19"),
        (b"(;SZ[9:13])", "9x13 board, which is not supported: a board must be square"),
        (b"(;SZ[52])", "52x52 board, which is not supported"),
        (b"mail\n(;B[aa]\n(;W[bb])\n;W[cc])", r"follows a variation at ';W\[cc\]\)', in line 4"),
        (b"(;B[aa]C[);]\n;W;B[cc])", "breaks off at ';B.*line 2"),
        (b"(;KM[\x1b[2J\xc2\x9b]CA[UTF-8])", r"KM\[\\x1b\[2J\\x9b\]"),
        (b"(;GM[2])", "not a game of Go"),
        (b"(;SZ[4];B[ba];W[ca];B[ab];W[db];B[bc];W[cc];B[cb];W[bb];B[cb])", "move 9, by Black.*ko"),
        (b"\\HS\n\\[GAMEINFO=(x)\\]\nSTO 0 2 1 3 3", "no game starts"),
        (b"(;SZ[9];B[ee]", "lacks a closing bracket"),
        (b"(;" + b";AE[aa]" * 1001 + b")", "1000 nodes at most"),
        (b"(;SZ[2]AB[aa]AW[ab][ba])", "no liberty"),
        (b"(;" + b";B[]" * 10_001 + b")", "10000 moves at most"),
        (b" " * (MAX_BYTES + 1), "over 10 MB"),
        (b"(;B[aa])(;B[aa] 1. a note ;W[bb])", "breaks off at '1. a note"),
        (b"(;B[aa];W[b", "cut off"),
        (b"(;" * 150_001 + b")" * 150_001, "over 300,000 variations, nodes and values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, content, why):
    with pytest.raises(SgfError, match=why):
        read(content)


@pytest.mark.parametrize(
    ("encoding", "declared", "name", "comment"),
    [
        ("gbk", "GB2312", "古力", ""),
        ("latin-1", "ISO-8859-1", "Jörg", ""),
        ("cp1251", "windows-1251", "Иван", ""),
        ("utf-8-sig", "ISO-8859-1", "Jörg", ""),
        ("utf-8", "", "Jörg", ""),
        ("utf-16", "UTF-16", "己子", ""),
        ("gbk", "GBK", "时越", ""),  # these bytes are sound UTF-8 too
        ("gbk", "", "柯洁", ""),
        ("gbk", "no-such-set", "柯洁", ""),
        ("cp932", "Windows-31J", "髙尾", "(好評)"),
        ("cp932", "x-sjis", "表", "評[1\\]"),
        ("euc-jp", "EUC-JP", "張栩", ""),
        ("iso-2022-jp", "ISO-2022-JP", "本因坊", ""),
        ("iso-2022-jp", "", "井山裕太", "好手、です"),
        ("utf-16", "UTF-8", "河野臨", "白の手は好評です。"),
        ("big5", "Big5", "許皓", ""),
        # The second byte of the name's last character is a backslash.
        ("cp932", "", "山田能", "黒の三手目は、この定石では珍しい手です。白は隅を守りました。"),
        ("cp949", "", "이세돌", ""),
    ],
)
def test_text_in_other_encodings(read, encoding, declared, name, comment):
    text = f"(;PB[{name}]CA[{declared}]C[{comment}];B[pd])"
    record = read(text.encode(encoding))
    assert (record.names["b"], len(record.game.moves)) == (name, 1)


def test_a_cut_off_character_spoils_nothing_else(read):
    start = "(;CA[UTF-8]PB[柯洁]PW[申真谞]C[黑棋好".encode()[:-1]
    record = read(start + b"]KM[7.5];B[pd];W[dp])")
    assert record.names == {"b": "柯洁", "w": "申真谞"}
    assert (record.game.komi, len(record.game.moves)) == (7.5, 2)


# Many of these end in the byte of ] or \ in Shift-JIS, GBK or Big5.
@given(
    words=st.lists(
        st.text("能表ソ評ゾ余許功也包乗乚柯洁이éü a", max_size=4), min_size=4, max_size=4
    ),
    encoding=st.sampled_from(["utf-8", "cp932", "gbk", "big5", "cp949", "cp1252"]),
    declared=st.sampled_from(["", "UTF-8", "Shift_JIS", "GB2312", "EUC-KR", "ISO-8859-1"]),
    cut=st.sampled_from([None, -1]),
)
def test_any_text_in_any_encoding_leaves_the_game_as_it_is(words, encoding, declared, cut):
    values = (word.encode(encoding, "ignore")[:cut] for word in words)
    content = b"(;CA[%s]PB[%s]KM[6.5]PW[%s]\n;B[aa]C[%s](;W[bb]C[%s]))" % (
        declared.encode(),
        *values,
    )
    game = record_of(parse_sgf(content, "game"), "game").game
    assert (game.komi, game.moves) == (6.5, [("b", (18, 0)), ("w", (17, 1))])


def damaged_file(dice):
    """Its texts have brackets and bits of SGF, may be cut off, and may not be in its CA."""
    pieces = [*"能表評ゾ許也包乚柯é[]\\ ();", ";B[aa]", "KM[0]", "KGS[2k]", "(;W[cc])"]
    encoding = dice.choice(["utf-8", "cp932", "gbk", "big5", "cp949", "cp1252", "euc-jp"])
    values = [dice.choice([encoding, "", "UTF-8", "GBK", "Shift_JIS", "ISO-8859-1"]).encode()]
    for _ in range(4):
        text = re.sub(r"([\]\\])", r"\\\1", "".join(dice.choices(pieces, k=dice.randrange(7))))
        text = text.encode(encoding, "ignore").decode(encoding)
        is_cut = not text[-1:].isascii() and dice.random() < 0.3
        values.append(text.encode(encoding)[: -1 if is_cut else None])
    return b"(;CA[%s]GN[%s]SZ[9]C[%s]AB[cc]KM[6.5]PW[%s]RU[AGA](;W[aa]C[%s];B[])(;W[ee]))" % (
        *values,
    )


def test_brackets_in_damaged_text_leave_the_game_as_it_is():
    dice = random.Random(0)
    for _ in range(1500):
        game = record_of(parse_sgf(content := damaged_file(dice), "game"), "game").game
        found = game.size, game.komi, game.rules.name, names(game.at(0).stones), game.moves
        assert found == (9, 6.5, "AGA", {"C7"}, [("w", (8, 0)), ("b", None)]), content


@pytest.mark.parametrize(
    ("declared", "comment", "passes", "doubted"),
    [
        ("Shift_JIS", "評[1\\]と評KGS[2k\\]", 0, False),
        ("Shift_JIS", "評;B[", 1, True),  # or a cut-off character, and then a pass
        ("Shift_JIS", "評B[", 0, True),
        ("UTF-8", "評;C[1\\]", 0, True),
        ("ISO-8859-1", "能", 0, True),
    ],
)
def test_a_guess_at_the_end_of_a_text_gets_a_notice(read, declared, comment, passes, doubted):
    record = read(f"(;CA[{declared}];W[aa]\nC[{comment}];W[bb])".encode("cp932"))
    assert len(record.game.moves) == 2 + passes
    assert ("text in line 2 had to be guessed" in record.notice) == doubted


@pytest.mark.parametrize("comment", ["評(;C[", "評B[1"])
def test_an_error_after_such_a_guess_names_it(read, comment):
    with pytest.raises(SgfError, match="text in line 1 had to be guessed"):
        read(f"(;CA[Shift_JIS]C[{comment}];W[bb])".encode("cp932"))


def test_a_name_that_looks_like_sgf_stays_a_name(read):
    names = {"b": "白];B[aa", "w": "é]KM[3"}
    record = read(Record(Game(9), names).to_sgf())
    assert (record.names, record.game.moves, record.game.komi) == (names, [], 7.5)


@pytest.mark.parametrize("komi", [0, 0.25, 50, 375, 650, -50])
def test_our_own_komi_reloads_as_it_was_saved(read, komi):
    record = read(Record(Game(19, komi)).to_sgf())
    assert record.game.komi == komi
    assert ("more than the whole board" in record.notice) == (komi > 361)


@pytest.mark.parametrize(
    ("root", "komi", "repaired"),
    [
        ("AP[GNU Go:3.8]AP[foxwq]KM[375]RU[Chinese]", 7.5, True),
        ("AP[foxwq]KM[3.75]RU[Chinese]", 7.5, True),
        ("AP[foxwq]KM[350]RU[Chinese]", 7, True),
        ("AP[foxwq]KM[650]RU[Japanese]", 6.5, True),
        ("AP[foxwq]KM[50]HA[2]", 0.5, True),
        ("AP[foxwq]KM[0]HA[0]RU[Japanese]", 6.5, True),
        ("AP[foxwq]KM[0]HA[0]RU[Chinese]", 7.5, True),
        ("AP[Sabaki:0.43.3]TC[3]TT[30]KM[0]HA[0]RU[Japanese]", 6.5, True),
        ("AP[foxwq]KM[0]HA[1]RU[Japanese]", 0, False),
        ("AP[foxwq]KM[6.5]", 6.5, False),
        ("AP[CGoban:3]KM[0]HA[0]", 0, False),
    ],
)
def test_the_fox_servers_komi_is_repaired_with_a_notice(read, root, komi, repaired):
    record = read(f"(;{root};B[pd])".encode())
    assert record.game.komi == komi
    assert (f"Komi is taken as {komi}" in record.notice) == repaired


def test_stones_set_up_in_mid_game_are_kept_written_and_undone(read):
    first = read(b"(;SZ[9];B[ee];W[cc];AE[ee]AW[aa]PL[W];W[gg])")
    game = read(first.to_sgf()).game
    assert (names(game.stones == -1), names(game.stones == 1)) == ({"A9", "C7", "G3"}, set())
    assert (game.at(2).to_move, names(game.at(1).stones)) == ("w", {"E5"})


def test_a_record_brings_its_rules(read):
    assert read(b"(;RU[Tromp/Taylor])").game.rules.name == "Tromp-Taylor"
    assert read(b"(;RU[house rules])").game.rules.name == "Chinese"


@given(SGF)
def test_any_file_is_refused_or_survives_being_written(content):
    try:
        first = record_of(parse_sgf(content, "game"), "game")
    except SgfError as error:
        assert str(error).startswith("game")
        return
    game = record_of(parse_sgf(first.to_sgf(), "copy"), "copy").game
    assert (game.moves, game.to_move) == (first.game.moves, first.game.to_move)
    assert (game.komi, game.stones.tolist()) == (first.game.komi, first.game.stones.tolist())
