import pytest
from boards import names, random_game

from optimistree.app.errors import UserError
from optimistree.app.records import MAX_BYTES, Record, read_record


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
        b"From: a friend\n\n(;SZ[9]KM[375]PB[J\xf6rg](;B[ee](;W[tt])))",
        b"(;SZ[9]KM[7.50]HA[];B[ee];C[thinking];W[])(;SZ[19])",
    ],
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
        (b"(;GM[2])", "not a game of Go"),
        (b"(;SZ[9];B[ee];AW[aa])", "move 2: stones are set up"),
        (b"(;SZ[2]AB[aa]AW[ab][ba])", "no liberty"),
        (b"(;" + b";B[]" * 10_001 + b")", "10000 moves at most"),
        (b" " * (MAX_BYTES + 1), "over 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, content, why):
    with pytest.raises(UserError, match=why):
        read(content)
