"""Play Go on a cluster of namespaces while faults are injected, and print what came of it as JSON.

Run as root: python tests/support/fault_run.py FAULTS
"""

import itertools
import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from namespaces import ADDRESS, HEAD, WORKERS, Hosts, network
from programs import wait_until

SECONDS = 0.3


def run_on(hosts, faults):
    """The cluster must be up, with one core on each worker and none on the head."""
    command = [sys.executable, __file__, str(faults), json.dumps([hosts.holders, hosts.home])]
    output = subprocess.check_output([*hosts.inside(HEAD), *command], env=hosts.environment())
    return json.loads(output.splitlines()[-1])


def inject(hosts, pool, faults):
    dice = random.Random(1)
    for kind in itertools.islice(itertools.cycle(["kill", "freeze", "partition", "node"]), faults):
        wait_until(lambda: pool.workers == len(WORKERS), 120)
        time.sleep(dice.uniform(0, 1))
        host = dice.choice(WORKERS)
        actors = hosts.actors(host)
        if kind == "node":
            hosts.crash(host)
        elif kind == "partition":
            hosts.link(host, "down")
        else:
            for actor in actors:
                actor.kill() if kind == "kill" else actor.suspend()
        wait_until(lambda: pool.workers < len(WORKERS))
        time.sleep(dice.uniform(0, 1))
        if kind == "node":
            hosts.start_ray(host, 1)
        elif kind == "partition":
            hosts.link(host, "up")
        elif kind == "freeze":
            for actor in filter(lambda actor: actor.is_running(), actors):
                actor.resume()
    wait_until(lambda: pool.workers == len(WORKERS), 120)


def play(hosts, faults):
    from toys import assert_at_rest

    from optimistree.app.common.go_startup import open_player
    from optimistree.app.common.options import GoOptions
    from optimistree.games.go.player.search import Root
    from optimistree.games.go.rules.game import Game

    lateness, rollouts, games = [], [], 0
    options = GoOptions(address=ADDRESS, seconds=SECONDS)
    with open_player(options, Game(9)) as player, ThreadPoolExecutor() as executor:
        injecting = executor.submit(inject, hosts, player.pool(), faults)
        while not injecting.done():
            player._turn_to(network=False).go_to(Root(player.game.copy(), player.game.to_move))
            kept, start = player._search.tree.finished, time.perf_counter()
            decision = player.move(player.game.to_move)
            lateness.append(time.perf_counter() - start - SECONDS)
            rollouts.append(decision.rollouts)
            assert player._search.tree.finished - decision.rollouts in (0, kept)  # 0 in an endgame
            assert_at_rest(player._search.tree)
            if decision.resigns or player.game.over:
                player.game, games = Game(9), games + 1
        injecting.result()
    rollouts.sort()
    figures = {
        "latest": max(lateness),
        "fewest": rollouts[0],
        "median": rollouts[len(rollouts) // 2],
    }
    return {"faults": faults, "games": games, "moves": len(rollouts), **figures}


if __name__ == "__main__":
    if len(sys.argv) > 2:
        report = play(Hosts(*json.loads(sys.argv[2])), int(sys.argv[1]))
    else:
        with network() as hosts:
            for host in (HEAD, *WORKERS):
                hosts.start_ray(host, int(host != HEAD))
            report = run_on(hosts, int(sys.argv[1]))
    print(json.dumps(report))
