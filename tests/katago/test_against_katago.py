"""Our inputs, networks and outputs against KataGo's `kata-raw-nn`. Use `-s` to see the errors.

KATAGO_PREFIX     a conda prefix with conda-forge's katago; without it, these tests are skipped
KATAGO            another program than the one in that prefix
KATAGO_NETWORK    one network to compare, in place of b6c96 and the random ones
KATAGO_POSITIONS  how many positions for each network
"""

import contextlib
import functools
import json
import os
import random
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from odd_positions import odd_game
from random_networks import CONVOLUTIONAL, write_network

from optimistree.app.common.gtp_client import GtpClient
from optimistree.app.common.kata_rules import format_rules
from optimistree.app.gtp.network_commands import NetworkCommands
from optimistree.games.go.network.network import load_network
from optimistree.games.go.network.raw import evaluate_raw
from optimistree.games.go.rules.notation import format_move

PREFIX, NETWORK = os.environ.get("KATAGO_PREFIX"), os.environ.get("KATAGO_NETWORK")
CONFIG = """rules = chinese
numSearchThreads = 1
numEigenThreadsPerModel = 1
gtpForceMaxNNSize = true
nnCacheSizePowerOfTwo = 4
nnMutexPoolSizePowerOfTwo = 4
assumeMultipleStartingBlackMovesAreHandicap = false
logAllGTPCommunication = false
logSearchInfo = false
"""
SHARES = "whiteWin", "whiteLoss", "noResult", "policy", "policyPass", "whiteOwnership"

pytestmark = pytest.mark.skipif(not PREFIX, reason="KATAGO_PREFIX is not set")


def show(katago, game):
    """KataGo takes any lone Black stones for a handicap, so it gets the points for real ones."""
    rules, komi = json.loads(format_rules(game.rules)), game.komi
    if not game.placed_handicap or len(game.history) <= len(game.moves):
        rules["whiteHandicapBonus"], komi = "0", game.compensation
    katago.send(f"boardsize {game.size}")
    katago.send("clear_board")
    katago.send(f"kata-set-rules {json.dumps(rules)}")
    katago.send(f"komi {komi}")
    stones = game.edits[0].stones if game.edits else {}
    if game.placed_handicap:
        katago.send(f"set_free_handicap {' '.join(map(format_move, stones))}")
    elif stones:
        named = (f"{'b' if sign > 0 else 'w'} {format_move(at)}" for at, sign in stones.items())
        katago.send(f"set_position {' '.join(named)}")
    for side, move in game.moves:
        katago.send(f"play {side} {format_move(move)}")


def fields_of(reply):
    fields = {}
    for word in reply.split():
        if word[0].islower():
            numbers = fields[word] = []
        else:
            numbers.append(float(word))
    return {name: np.array(numbers) for name, numbers in fields.items()}


def policy_of(network, game):
    return np.nan_to_num(evaluate_raw(network, game, game.to_move).policy).ravel() + 1e-9


def games(network, count, natural):
    """Small boards have more kos."""
    dice = random.Random(network.version)
    sizes = [*range(2, 20), 3, 4, 5, 5, 6, 7, 9, 9, 19]
    for seed, size in enumerate((sizes * count)[:count]):
        follows = dice.random() < natural * min(1, 7 / size)
        yield odd_game(
            f"{network.version} {seed}",
            size,
            functools.partial(policy_of, network) if follows else None,
        )


def compare(path, count, folder, natural=0.0):
    (config := folder / "gtp.cfg").write_text(CONFIG)
    program = os.environ.get("KATAGO", f"{PREFIX}/bin/katago")
    command = shlex.join([program, "gtp", "-model", str(path), "-config", str(config)])
    count, worst = int(os.environ.get("KATAGO_POSITIONS", count)), {}
    player = SimpleNamespace(options=SimpleNamespace(network=path, device="cpu"))
    commands = NetworkCommands(session := SimpleNamespace(player=player))
    with contextlib.closing(GtpClient(command, 120)) as katago:
        for number, game in enumerate(games(load_network(path), count, natural)):
            show(katago, game)
            symmetry, optimism = str(number % 8), ("0.2", "0", "1")[number % 3]
            # KataGo 1.16.4 refuses the optimism as an argument.
            katago.send(f"kata-set-param rootPolicyOptimism {optimism}")
            theirs = fields_of(katago.send(f"kata-raw-nn {symmetry}"))
            session.game = game
            ours = fields_of(commands.kata_raw_nn(symmetry, optimism))
            assert list(ours) == list(theirs)
            for name in ours:
                near = {"atol": 0.001} if name in SHARES else {"atol": 0.005, "rtol": 0.001}
                where = f"{name} of position {number}, {game.rules.name}, {game.moves[-5:]}"
                np.testing.assert_allclose(ours[name], theirs[name], **near, err_msg=where)
                error = np.nan_to_num(abs(ours[name] - theirs[name])).max()
                worst[name] = max(worst.get(name, 0), error)
    errors = ", ".join(f"{name} {error:.2g}" for name, error in worst.items())
    print(f"\n{path.name}, {count} positions, largest errors: {errors}")


def test_a_trained_network_agrees(tmp_path):
    path = Path(NETWORK or next(Path(PREFIX, "etc").rglob("g170-b6c96-*.bin.gz")))
    compare(path, 108, tmp_path, natural=0.3)


@pytest.mark.skipif(bool(NETWORK), reason="KATAGO_NETWORK names the one to compare")
@pytest.mark.parametrize("version", [9, 11, 14, 16])
def test_a_random_network_agrees(version, tmp_path):
    path = write_network(tmp_path / f"v{version}.bin.gz", version=version, blocks=CONVOLUTIONAL)
    compare(path, 27, tmp_path)
