"""The package works away from the checkout, beside a user's own `engine.py`."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
PACKAGES = ("app", "engine", "games", "workers")
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for name in PACKAGES:
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, copy)
    return copy


def as_wheel(source):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", source.parent, source], check=True)
    return next(source.parent.glob("*.whl"))


def as_git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--message", "Test"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
@pytest.mark.slow
def test_an_installed_copy_is_whole_and_plays(package, source, tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    expected = {p.relative_to(source) for n in PACKAGES for p in (source / n).rglob("*.*")}
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package(source)], check=True)
    assert all((site / "optimistree" / path).is_file() for path in expected)

    home.mkdir()
    (home / "engine.py").write_text("raise SystemExit('the wrong engine')")
    # -S skips the .pth files, and with them the editable install of the checkout.
    libraries = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    done = subprocess.run(
        [sys.executable, "-S", "-m", "optimistree.app", "gtp", "--playouts=3000", "--seed=1"],
        input="boardsize 3\nkomi 7.5\ngenmove b\n",
        cwd=home,
        env=os.environ | {"PYTHONPATH": libraries},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["=", "=", "=", "B2"], done.stderr
