"""Resuming from a file: no finished evaluation is lost or repeated."""

import json
import math
import random
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from programs import needs_signals

from optimistree.engine import InlinePool, Log, maximize
from optimistree.workers import Costs, SimulatedPool

BOX = [(0, 1), (-1, 1)]
NAMED = {"rate": Log(1e-3, 1), "größe": range(1, 30), "shape": [(1, 2), "flat", None]}
SMOOTH = {"smoothness": (1, 2)}
OPTIONS = {"soo": {}, "direct": {}, "grid": {}, "stosoo": {"samples": 3}}
OPTIONS |= {"doo": SMOOTH, "hoo": SMOOTH, "zooming": SMOOTH | {"noise": 0.05}}


def hill(x):
    if isinstance(x, dict):
        return math.nan if x["shape"] is None else -abs(x["rate"] - 0.1) - abs(x["größe"] - 7)
    return -((x - 0.3) ** 2).sum()


def never(x):
    raise AssertionError(f"{x} was evaluated again")


def summary(result):
    return repr((result, result.values.tolist(), np.asarray(result.points).tolist()))


def slow_pool():
    return SimulatedPool(16, threads=1, costs=Costs(rollout=1, stragglers=0.3), seed=2)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "search.jsonl"


@pytest.mark.parametrize("space", [BOX, NAMED], ids=["box", "named"])
def test_a_file_cut_at_any_byte_resumes_to_the_same_search(space, file):
    expected = summary(maximize(hill, space, budget=9))
    assert summary(maximize(hill, space, budget=9, file=file)) == expected
    whole = file.read_bytes()
    ends = [i for i, byte in enumerate(whole) if byte == ord("\n")]
    for length in [*range(0, ends[1], 7), *range(ends[1], ends[2] + 2), len(whole)]:
        file.write_bytes(whole[:length])
        calls = []
        result = maximize(lambda x, c=calls: c.append(x) or hill(x), space, budget=9, file=file)
        assert (summary(result), file.read_bytes()) == (expected, whole)
        assert len(calls) == sum(end > length for end in ends[1:])


@pytest.mark.parametrize("method", OPTIONS)
def test_a_parallel_search_resumes_on_other_pools_with_the_tree_that_it_had(method, file):
    def noisy(x):
        calls.append(x.tolist())
        return hill(x) + luck.random() / 10

    calls, luck = [], random.Random(0)
    options = {"method": method, "budget": 144, "file": file, **OPTIONS[method]}
    for pool, until in (slow_pool(), 50), (None, 70), (InlinePool(8), 90), (slow_pool(), math.inf):
        result = maximize(
            noisy, BOX, pool=pool, callback=lambda *_, n=until: len(calls) >= n, **options
        )
    assert result.points.tolist() == calls and len(calls) == 144
    assert "noise" in options or method in ("stosoo", "hoo") or len(set(map(tuple, calls))) == 144
    assert summary(maximize(never, BOX, **options)) == summary(result)


def test_a_larger_budget_or_another_method_keeps_what_was_paid_for(file):
    first = maximize(hill, BOX, budget=40, file=file)
    assert summary(maximize(hill, BOX, budget=80, file=file)) == summary(
        maximize(hill, BOX, budget=80)
    )
    last = maximize(hill, BOX, budget=120, file=file, method="direct")
    assert last.points[:40].tolist() == first.points.tolist()
    assert len(set(map(tuple, last.points))) == len(file.read_text().splitlines()) - 1 == 120


def test_a_deleted_line_is_evaluated_again(file):
    points = maximize(hill, NAMED, budget=30, file=file).points
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(lines[:5] + lines[6:]))
    assert maximize(hill, NAMED, budget=30, file=file).points == [
        *points[:4],
        *points[5:],
        points[4],
    ]


def reworded(text):
    rows = map(json.loads, text.splitlines())
    return "\n\n".join(json.dumps(row, sort_keys=True, ensure_ascii=False) for row in rows)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: unicodedata.normalize("NFD", reworded(text)).encode(),
    ],
)
def test_a_file_that_was_saved_again_resumes_as_the_original(saved, file):
    maximize(hill, NAMED, budget=20, file=file)
    file.write_bytes(saved(file.read_text()))
    assert maximize(never, NAMED, budget=20, file=file).nfev == 20
    expected = summary(maximize(hill, NAMED, budget=30))
    assert summary(maximize(hill, NAMED, budget=30, file=file)) == expected
    assert summary(maximize(never, NAMED, budget=30, file=file)) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("[-1.0, 1.0]", "[-2.0, 1.0]"), "evaluations of another space"),
        (lambda text: "my notes", "is not a file of evaluations"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade optimistree"),
        (lambda text: text.replace("[0.5, 0.0]", "[5, 0.0]"), "line 2.*5 is not from 0.0 to 1.0"),
        (lambda text: text.replace('"value"', '"worth"'), "line 2.*it has no 'value'"),
        (lambda text: text + "a note\n", "line 7, is not an evaluation"),
    ],
)
def test_a_wrong_file_is_explained_and_left_whole(change, message, file):
    maximize(hill, BOX, budget=5, file=file)
    file.write_text(text := change(file.read_text()))
    with pytest.raises(ValueError, match=message):
        maximize(never, BOX, file=file)
    assert file.read_text() == text


def test_two_searches_cannot_share_a_file_nor_a_file_hold_objects(file):
    with pytest.raises(ValueError, match="another search is writing"):
        maximize(lambda x: maximize(hill, BOX, file=file), BOX, file=file)
    with pytest.raises(ValueError, match="cannot hold these choices"):
        maximize(never, {"kind": [min, max]}, file=file)


KILLED = """
import os, sys, time
from pathlib import Path
from optimistree.engine import maximize
from optimistree.workers import ThreadPool

def function(x):
    if next(calls) == 30:
        while Path(sys.argv[1]).read_text().count("\\n") < 1 + len(ended):
            time.sleep(0.01)
        os.kill(os.getpid(), 9)
    print(f"{x.tolist()}\\n", end="", flush=True)
    ended.append(x)
    return -((x - 0.3) ** 2).sum()

calls, ended = iter(range(999)), []
maximize(function, [(0, 1), (-1, 1)], budget=999, pool=ThreadPool(4), file=sys.argv[1])
"""


@needs_signals
def test_a_killed_search_leaves_its_evaluations_and_no_lock(file):
    run = subprocess.run([sys.executable, "-c", KILLED, file], capture_output=True, timeout=200)
    ended, calls = list(map(json.loads, run.stdout.splitlines())), []
    assert run.returncode == -9
    result = maximize(lambda x: calls.append(x.tolist()) or hill(x), BOX, budget=999, file=file)
    assert result.nfev == len(set(map(tuple, result.points))) == 999
    assert all(x in result.points.tolist() and x not in calls for x in ended[:25])
