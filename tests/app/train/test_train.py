import json
import lzma
import shlex
import sys

import numpy as np
import pytest
from boards import expansion, random_game
from programs import run

from optimistree.app.train.corpus import read_games
from optimistree.games.go.priors.weights import SHIPPED, load_weights
from optimistree.games.go.records.record import Record
from optimistree.games.go.rules.game import Game

ODD_GAME = b"(;SZ[9];B[aa];W[ii];B[ba];W[hi];B[ca];W[gi])\n"
# It wants A9, then B9 and so on, and passes when four of them are taken.
TEACHER = """
import sys
played = 0
for line in sys.stdin:
    played = 0 if line.startswith("clear") else played + line.startswith("play")
    policy = [int(i == played < 4) for i in range(81)] if line.startswith("kata") else []
    print("= policy", *policy, end="\\n\\n", flush=True)
"""


def best_opening(weights):
    priors = expansion(Game(9), "b", weights=weights)
    return max(priors, key=priors.get)


@pytest.mark.slow
def test_it_learns_the_moves_of_a_folder_and_the_engine_plays_them(tmp_path):
    (tmp_path / "games/more").mkdir(parents=True)
    (tmp_path / "games/more/many.sgf.xz").write_bytes(lzma.compress(ODD_GAME * 200))
    (tmp_path / "games/empty.sgf").touch()
    weights = tmp_path / "odd.npz"
    report = json.loads(run("train", tmp_path / "games", "--output", weights, "--json").stdout)
    assert (report["games"], report["held_out"], report["moves"]) == (180, 20, 120)
    assert report["hits"] >= 60  # the rest have mirror images that look the same
    assert set(best_opening(weights)) <= {0, 8}
    reply = run("gtp", "--playouts=1", "--weights", weights, text="boardsize 9\ngenmove b\n").stdout
    assert reply.split()[-1] in ("A1", "A9", "J1", "J9")
    kept = weights.read_bytes()
    assert "exists already" in run("train", tmp_path / "games", "--output", weights).stderr
    assert weights.read_bytes() == kept


def test_a_teacher_adds_games(tmp_path):
    (tmp_path / "two.sgf").write_text("(;SZ[9];B[ee])" * 2)
    teacher, weights = shlex.join([sys.executable, "-c", TEACHER]), tmp_path / "taught.npz"
    done = run("train", tmp_path, "--output", weights, "--teacher", teacher, "--teacher-games=30")
    assert done.returncode == 0, done.stderr
    assert set(best_opening(weights)) <= {0, 8}


@pytest.mark.parametrize("size", [2, 9, 19])
def test_the_quick_reader_agrees_with_the_game_that_was_written(size, tmp_path):
    game = random_game(size, 30, size)
    (tmp_path / "game.SGF").write_bytes(Record(game).to_sgf() + b"(;GM[4];B[aa])(;SZ[21];B[aa])")
    [(read_size, turns)] = read_games(tmp_path)
    assert read_size == size
    assert turns["point"].tolist() == [game.point_of(move) for _, move in game.moves]


def test_an_empty_folder_is_an_error(tmp_path):
    done = run("train", tmp_path, "--output", tmp_path / "weights.npz")
    assert done.stderr.startswith("error:")
    assert "two or more games" in done.stderr


def test_a_file_that_holds_no_weights_is_refused(tmp_path):
    (tmp_path / "cut.npz").write_bytes(SHIPPED.read_bytes()[:100_000])
    (tmp_path / "text.npz").write_text("weights")
    np.savez(tmp_path / "small.npz", format=1, keys=[1], vectors=[1], scale=1.0)
    np.savez(tmp_path / "pickle.npz", format=1, keys=[{}], vectors=[1], scale=1.0)
    for path in tmp_path.glob("*.npz"):
        with pytest.raises(ValueError, match=path.name):
            load_weights(path)
    assert run("gtp", "--weights", tmp_path / "cut.npz", text="boardsize 9\n").stderr.startswith(
        "error:"
    )
