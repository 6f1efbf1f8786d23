import re
import subprocess
import sys
from pathlib import Path

import pytest
from programs import needs_ray

CHECKOUT = Path(__file__).parent.parent
EXPECTED = {
    "own_game": "best line: roll",
    "compiled_game": "take 2 from heap 0; proven: True",
    "gymnasium_loop": "return: 200 of 200",
    "on_ray": "best line: 4",
    "steps_of_text": "get 31\nworth 1",
    "alphazero_on_ray": "100 visits against UCT's 2,000: ",
}
MARKS = {"on_ray": needs_ray, "alphazero_on_ray": [needs_ray, pytest.mark.slow]}
SMALL = {"alphazero_on_ray": ["--seconds=1", "--round=16", "--match=2"]}


def run(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.stem, marks=MARKS.get(path.stem, ()))
        for path in sorted(CHECKOUT.glob("examples/*.py"))
    ],
)
def test_example(name, tmp_path):
    assert EXPECTED[name] in run(
        CHECKOUT / "examples" / f"{name}.py", *SMALL.get(name, ()), cwd=tmp_path
    )


def python_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


@pytest.mark.parametrize(
    "page",
    [page for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")) if python_of(page)],
    ids=lambda page: page.name,
)
def test_the_python_in_a_page_runs(page, tmp_path):
    assert run("-c", python_of(page), cwd=tmp_path).strip()
