"""No file loses what another program, or another run of this one, has put in it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from optimistree.app.common.errors import UserError
from optimistree.app.common.files import write_new, write_own
from optimistree.app.common.saves import new_game, resume_game
from optimistree.games.go.records.record import read_record
from optimistree.games.go.rules.rule_sets import CHINESE


@pytest.fixture
def saved():
    ours = new_game(9, 0, 50, "b", CHINESE)
    ours.set_level(3)
    ours.record.game.play("b", (4, 4))
    ours.save()
    return ours


def test_programs_that_resume_one_game_all_keep_their_moves(saved, data_folder):
    def play(ours, row):
        notices = []
        for column in range(5):
            ours.record.game.play("w", (row, column))
            notices.append(ours.save())
        return sum(map(bool, notices))

    copies = [resume_game(None, None) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(play, copies, range(4))) == [0, 1, 1, 1]
    assert set(data_folder.glob("games/*.sgf")) == {ours.path for ours in copies}
    for ours in copies:
        game = read_record(ours.path).game
        assert (game.moves, game.komi) == (ours.record.game.moves, 50)


def test_notes_that_an_editor_adds_during_the_game_are_kept(saved):
    path = saved.path
    path.write_bytes(edited := path.read_bytes().replace(b"B[ee]", b"B[ee]C[mine]"))
    saved.record.game.play("w", (0, 0))
    assert "changed elsewhere" in saved.save()
    assert (path.read_bytes(), len(read_record(saved.path).game.moves)) == (edited, 2)


def test_resuming_passes_over_files_that_cannot_be_read_and_names_them(saved):
    saved.path.with_name("empty.sgf").touch()
    saved.path.with_name("cut.sgf").write_text("(;B[a")
    saved.path.with_name("folder.sgf").mkdir()
    for path in saved.path.parent.glob("*.sgf"):
        os.utime(path, (0, int(path != saved.path)))
    ours = resume_game(None, None)
    assert ours.path == saved.path
    assert all(f"{name}.sgf" in ours.record.notice for name in ("empty", "cut", "folder"))
    saved.path.unlink()
    with pytest.raises(UserError, match=r"(?s)no unfinished game.*empty\.sgf"):
        resume_game(None, None)


def test_a_new_file_takes_a_free_name_unless_it_is_there_already(tmp_path):
    names = [write_new(tmp_path / "a.png", content).name for content in (b"1", b"2", b"1", b"")]
    assert names == ["a.png", "a-2.png", "a.png", "a-3.png"]
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [b"2", b"", b"1"]


def test_a_file_is_replaced_only_while_it_holds_what_we_wrote(tmp_path):
    write_own(path := tmp_path / "copy.sgf", b"1")
    write_own(path, b"2", known=b"1")
    with pytest.raises(FileExistsError):
        write_own(path, b"3", known=b"1")
    assert path.read_bytes() == b"2"
