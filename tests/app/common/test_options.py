import pytest
from typer.testing import CliRunner

from optimistree.app.cli import app
from optimistree.app.common.machine import usable_memory
from optimistree.app.common.options import DEFAULT_SECONDS, LOWEST_RANK, TOP_LEVEL, GoOptions
from optimistree.app.common.parsing import parse_memory
from optimistree.games.go import PlayerOptions
from optimistree.games.go.player.levels import LEVELS


@pytest.mark.parametrize(
    "line",
    [
        "gtp --playouts 0",
        "gtp --seconds nan",
        "gtp --seconds -1",
        "gtp --workers 0",
        "gtp --memory lots",
        "gtp --memory 500",
        "gtp --memory 9000T",
        "gtp --seed -1",
        "play --size 20",
        "play --komi inf",
        "play --size 2 --handicap 4",
        "play --resume --size 13",
        "play missing.sgf",
        "match a b --sprt 10 0",
        "bench search --peer program",
        "bench --repeats 9 search",
        "bench cluster --cores 1,x",
        "bench cluster --cores 0",
        "bench cluster --simulate --address auto",
        "bench scaling --against 5",
        "bench cluster --virtual-loss nan",
    ],
)
def test_a_usage_error_exits_2(line):
    result = CliRunner().invoke(app, line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Invalid value" in result.stderr


@pytest.mark.parametrize("text", ["512M", "512mb", "512 MiB", "0.5G", "524288k", 2**29])
def test_memory_sizes(text):
    assert parse_memory(text) == 2**29


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({}, (None, 2)),
        ({"playouts": 7, "level": 1}, (7, None)),
        ({"playouts": 7, "seconds": 3}, (7, 3)),
        ({"level": 5}, (30, 2)),
        ({"level": 10, "seconds": 9}, (None, 9)),
    ],
)
def test_limits_of_a_move(options, limits):
    assert GoOptions(**options).for_player().limits() == limits


def test_the_help_repeats_the_players_own_defaults():
    assert (len(LEVELS), LEVELS[0].rank) == (TOP_LEVEL, LOWEST_RANK)
    assert PlayerOptions().limits() == (None, DEFAULT_SECONDS)


@pytest.mark.parametrize(
    ("group", "files"),
    [
        ("0::/job/step", {"job/memory.max": "5000000", "job/step/memory.max": "max"}),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "5000000"}),
    ],
)
def test_container_limits_bound_the_usable_memory(tmp_path, group, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": group}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_memory(tmp_path) == 5_000_000
