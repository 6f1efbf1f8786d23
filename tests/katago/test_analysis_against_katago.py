"""Our analysis engine's replies against KataGo's. KATAGO_PREFIX is a conda prefix that has it."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from programs import run

PREFIX = os.environ.get("KATAGO_PREFIX")
CONFIG = """numAnalysisThreads = 1
numSearchThreads = 1
nnMaxBatchSize = 1
nnRandomize = false
ignorePreRootHistory = false
nnCacheSizePowerOfTwo = 10
nnMutexPoolSizePowerOfTwo = 4
maxVisits = 100
"""
GAME = {
    "initialStones": [["B", "G7"], ["B", "C3"]],
    "moves": [["W", "G4"], ["B", "(2,2)"], ["W", "E3"]],
    "analyzeTurns": [1, 2, 3],
    "boardXSize": 9,
    "boardYSize": 9,
    "includeOwnership": True,
    "includePolicy": True,
}
QUERIES = [
    GAME | {"id": "mover", "rules": "japanese", "komi": 0.5},
    GAME | {"id": "white", "rules": "aga", "overrideSettings": {"reportAnalysisWinratesAs": "W"}},
    GAME | {"id": "illegal", "rules": "chinese", "moves": [["W", "G7"]] * 3},
    GAME | {"id": "large", "rules": "chinese", "boardXSize": 29},
]

pytestmark = pytest.mark.skipif(not PREFIX, reason="KATAGO_PREFIX is not set")


def replies_in(done):
    replies = map(json.loads, done.stdout.splitlines())
    return {(each["id"], each.get("turnNumber")): each for each in replies}


def test_the_replies_have_katagos_fields_and_figures(tmp_path):
    (config := tmp_path / "analysis.cfg").write_text(CONFIG)
    network = next(Path(PREFIX).rglob("g170-b6c96*.bin.gz"))
    arguments = ["analysis", "-model", network, "-config", config]
    text = "".join(f"{json.dumps(query)}\n" for query in QUERIES)
    command = [Path(PREFIX, "bin", "katago"), *arguments]
    theirs = replies_in(subprocess.run(command, input=text, capture_output=True, text=True))
    ours = replies_in(run(*arguments, "--workers=1", "--seed=1", text=text))
    assert (ours.keys(), len(ours)) == (theirs.keys(), 8)
    for key, our in ours.items():
        their = theirs[key]
        assert (our.keys(), our.get("field")) == (their.keys(), their.get("field"))
        if "error" not in our:
            assert our["policy"] == pytest.approx(their["policy"], abs=1e-3)
            assert np.abs(np.subtract(our["ownership"], their["ownership"])).mean() < 0.2
            assert our["moveInfos"][0].keys() <= their["moveInfos"][0].keys()
            root = their["rootInfo"]
            assert our["rootInfo"]["currentPlayer"] == root["currentPlayer"]
            for name, within in ("winrate", 0.1), ("scoreLead", 2), ("scoreStdev", 3):
                assert our["rootInfo"][name] == pytest.approx(root[name], abs=within)
