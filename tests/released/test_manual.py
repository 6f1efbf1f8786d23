"""What the manual of 0.1.0 shows still works. `manual/` has its programs, word for word."""

import pkgutil
import runpy
import shlex
import sys
from importlib import metadata
from pathlib import Path
from unittest import mock

import pytest
from programs import needs_ray
from typer.core import TyperCommand

MANUAL = Path(__file__).with_name("manual")
EXAMPLES = Path(__file__).parents[2] / "examples"
PRINTS = {  # for a page, its Python blocks are one program
    "readme": "[0.300",
    "architecture": "Candidate(action=1",
    "bandits_and_optimisers": "0.9755",
    "your_own_problem": "best line: right",
    "own_game": "best line: roll",
    "compiled_game": "take 2 from heap 0; proven: True",
    "gymnasium_loop": "return: 200 of 200",
    "on_ray": "best line: 4",
}
PLACEHOLDERS = {"ID": "CartPole-v1", "A": "olop", "N": "100", "E": "1"}
FILES = ("FILES", "life-and-death.tst", "game.sgf", "some-game.sgf")


def lines(name):
    return (MANUAL / name).read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.name.removesuffix(".py.txt"), marks=[needs_ray] * ("ray" in path.name))
        for path in sorted(MANUAL.glob("*.py.txt"))
    ],
)
def test_a_program_runs(name, capsys):
    program, example = MANUAL / f"{name}.py.txt", EXAMPLES / f"{name}.py"
    if example.exists() and example.read_bytes() == program.read_bytes():
        pytest.skip("the example has not changed, and test_examples.py runs it")
    runpy.run_path(str(program), run_name="__main__")
    assert PRINTS[name] in capsys.readouterr().out


def test_each_name_can_be_imported():
    for name in lines("names.txt"):
        assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize("line", lines("commands.txt"))
def test_a_command_line_is_accepted(line, tmp_path, monkeypatch):
    """Most would take hours, or need a cluster or another program, so none is carried out."""
    monkeypatch.chdir(tmp_path)
    Path("FOLDER").mkdir()
    for name in (*FILES, *["mine.npz"] * ("--weights" in line)):
        Path(name).touch()
    monkeypatch.setattr(sys, "argv", [PLACEHOLDERS.get(word, word) for word in shlex.split(line)])
    [script] = metadata.entry_points(group="console_scripts", name="optimistree")
    with mock.patch.object(TyperCommand, "invoke") as invoke, pytest.raises(SystemExit) as end:
        script.load()()
    assert (end.value.code, invoke.call_count) == (0, 1)
