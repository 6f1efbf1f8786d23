import io

import pytest
from programs import run, start, wait_until
from rich.console import Console
from rich.text import Text
from sgfmill import sgf

from optimistree.app.play.view import board_with_panel
from optimistree.games.go.rules.game import Game


def play(text, *options):
    done = run("play", "--playouts=100", "--workers=1", "--seed=1", *options, text=text)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return done.stdout


def saved(path):
    if path.is_dir():
        [path] = path.glob("games/*.sgf")
    tree = sgf.Sgf_game.from_bytes(path.read_bytes())
    return tree.get_root(), [node.get_move() for node in tree.get_main_sequence()[1:]]


def test_with_no_options_you_are_black_on_9x9(data_folder):
    done = run("play", text="E5\n")
    assert "White plays" in done.stdout
    assert "Engine's win rate" in done.stdout
    root, moves = saved(data_folder)
    assert (root.get("SZ"), moves[0], len(moves)) == (9, ("b", (4, 4)), 2)


def test_a_whole_game_is_counted_and_recorded(data_folder):
    assert "The engine wins by 32.5" in play("pass\n" * 30, "--size=5")
    assert saved(data_folder)[0].get("RE") == "W+32.5"


def test_typos_get_hints_and_cost_no_move(data_folder):
    output = play("5e\npas\nI5\nZ99\n[bold]?\nundo\n e 5 \ne5\nhint\nhelp\nquit\nD4\n")
    for hint in ("mean E5?", "mean pass?", "letter I", "A1 to J9", "'[bold]?'", "no move to undo"):
        assert hint in output
    assert "E5 is occupied" in output
    assert "Hint: " in output
    assert len(saved(data_folder)[1]) == 2


def test_undo_takes_back_both_moves_and_resign_ends_the_game(data_folder):
    play("A1\nundo\nC3\nresign\nB1\n")
    root, moves = saved(data_folder)
    assert (root.get("RE"), moves[0], len(moves)) == ("W+R", ("b", (2, 2)), 2)


def test_a_killed_game_resumes_with_its_colour_level_and_handicap(data_folder):
    with start("play", "--colour=white", "--level=2", "--handicap=3", "--size=13") as process:
        print("A1", file=process.stdin, flush=True)
        wait_until(lambda: any(data_folder.glob("games/*.sgf")) and len(saved(data_folder)[1]) == 2)
        process.kill()
    before = saved(data_folder)[1]
    assert "engine, level 2" in play("N1\n", "--resume")
    root, moves = saved(data_folder)
    assert moves[:3] == [*before, ("w", (0, 12))]
    assert (root.get("HA"), len(root.get("AB")), root.get("KM"), len(moves)) == (3, 3, 0.5, 4)


def test_nobody_elses_file_is_overwritten(tmp_path, data_folder):
    mine, copy = tmp_path / "mine.sgf", tmp_path / "a copy.sgf"
    mine.write_text(content := "(;SZ[9]C[my notes];B[ee](;W[cc])(;W[gg]))")
    output = play(f"A1\nsave {mine}\nsave {copy}\nsave {tmp_path / 'no' / 'dir.sgf'}\n", mine)
    assert "exists already" in output
    assert "Cannot write" in output
    assert mine.read_text() == content
    assert saved(copy)[1] == saved(data_folder)[1]
    assert saved(copy)[1][:3] == [("b", (4, 4)), ("w", (6, 2)), ("b", (0, 0))]


def test_a_saved_copy_stays_as_it_was_when_played_on(tmp_path):
    copy = tmp_path / "copy.sgf"
    play(f"E5\nsave {copy}\nresign\n")
    before = copy.read_bytes()
    play("A1\n", copy)
    assert copy.read_bytes() == before
    assert "Move 4" in play("", "--resume")


def test_resuming_nothing_is_a_clear_error():
    done = run("play", "--resume")
    assert done.returncode == 1
    assert done.stderr.startswith("error: there is no unfinished game")


@pytest.mark.parametrize(("no_color", "row"), [(False, "2 ├(●)┤ 2"), (True, "2 .(X). 2")])
def test_the_last_move_is_marked_and_stones_need_no_colour_to_tell_apart(no_color, row):
    game = Game(3)
    game.play("b", (1, 1))
    console = Console(file=io.StringIO(), color_system="256", no_color=no_color, record=True)
    console.print(board_with_panel(console, game, Text(), None, None))
    assert row in console.export_text()


def test_connect_four_is_played_to_a_proven_end():
    done = run(
        "play",
        "--game=connect-four",
        "--playouts=20000",
        "--workers=1",
        "--seed=1",
        text="8\nundo\n1\nundo\nhint\n" + "1\n7\n" * 8,
    )
    for words in ("8 is not free", "no move to undo", "Hint: ", "a proven win", "The engine wins"):
        assert words in done.stdout


def test_hex_is_played_as_white():
    cells = [f"{column}{row}" for column in "abcd" for row in range(1, 5)]
    done = run(
        "play",
        "--game=hex",
        "--size=4",
        "--colour=white",
        "--playouts=20000",
        "--workers=1",
        "--seed=1",
        text="\n".join(cells),
    )
    assert done.stdout.index("Black plays") < done.stdout.index("White>")
    assert "The engine wins" in done.stdout
