"""The real `ray up`, `ray exec`, `ray attach` and `ray down`, from a laptop to three machines.

The tests run in order on one cluster, and each leaves it running for the next.
"""

import contextlib
import re
import shlex
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
from machines import CHECKOUT, USER, Machine
from namespaces import ADDRESS, HEAD, OUTSIDER, WORKERS, network
from programs import wait_until

# Each machine installs the package and compiles it, which takes longer than any other test may.
pytestmark = pytest.mark.timeout(3600)

EDITS = {
    "head_ip": HEAD,
    "worker_ips": f"[{', '.join(WORKERS)}]",
    "ssh_user": USER,
    "ssh_private_key": "~/key",
}
AWAIT_NODES = """
import ray, sys, time
ray.init(address="auto")
deadline = time.monotonic() + 900
while sum(node["Alive"] for node in ray.nodes()) < 3:
    if time.monotonic() > deadline:
        sys.exit("a worker did not join")
    time.sleep(1)
"""
KNOCK = """
import socket, sys
from concurrent.futures import ThreadPoolExecutor
def is_open(target):
    with socket.socket() as door:
        door.settimeout(2)
        host, port = target.split(":")
        return door.connect_ex((host, int(port))) == 0
targets = sys.argv[1:]
answers = ThreadPoolExecutor(len(targets)).map(is_open, targets)
print(*(target for target, answer in zip(targets, answers) if answer))
"""


class Cluster:
    def __init__(self, laptop, head, *workers):
        self.laptop, self.head, self.workers = laptop, head, workers
        self.nodes = (head, *workers)

    def ray(self, verb, *arguments, text=""):
        command = shlex.join([".venv/bin/ray", verb, "cluster.yaml", *arguments])
        return self.laptop.run(f"cd clone; {command}", text)

    def up(self):
        output = self.ray("up", "--yes")
        self.await_workers()
        return output

    def await_workers(self):
        logs = "tail -n 60 /tmp/ray/session_latest/logs/monitor.*"
        self.ray("exec", f"python -c {shlex.quote(AWAIT_NODES)} || ! {logs}")


def clone(laptop):
    junk = shutil.ignore_patterns(".git", ".venv", "build", "__pycache__", ".*_cache")
    shutil.copytree(CHECKOUT, laptop.home / "clone", ignore=junk)
    config = laptop.home / "clone/cluster.yaml"
    edit = re.compile(r"(\w+): .*# EDIT")
    config.write_text(edit.sub(lambda line: f"{line[1]}: {EDITS[line[1]]}", config.read_text()))
    laptop.write("clone/app/obsolete.py", "")


def offer_newer_ray(machine):
    """As if Ray had a release once the head was set up. This one is empty, and so cannot start."""
    with zipfile.ZipFile(machine.home / "wheels/ray-999-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "ray-999.dist-info/METADATA", "Metadata-Version: 2.1\nName: ray\nVersion: 999"
        )
        wheel.writestr("ray-999.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("ray-999.dist-info/RECORD", "")


@pytest.fixture(scope="module")
def cluster():
    with contextlib.ExitStack() as stack:
        homes = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        hosts = stack.enter_context(network())
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", homes / "key"], check=True
        )
        key = (homes / "key.pub").read_text()
        machines = [Machine(hosts, host, homes / host, key) for host in (OUTSIDER, HEAD, *WORKERS)]
        cluster = Cluster(*machines)
        shutil.copy(homes / "key", cluster.laptop.home)
        clone(cluster.laptop)
        for worker in cluster.workers:
            offer_newer_ray(worker)
        for machine in machines:
            machine.boot()
            stack.callback(machine.halt)
        cluster.laptop.run("cd clone; python3 -m venv .venv; .venv/bin/pip install ray")
        cluster.up()
        yield cluster


def assert_only_ssh_is_open(cluster):
    def reachable(source):
        return set(source.run(shlex.join(["python3", "-c", KNOCK, *ports])).split())

    ports = {
        f"{node.address}:{line.split()[3].rsplit(':', 1)[1]}"
        for node in cluster.nodes
        for line in node.run("ss -ltnH").splitlines()
    }
    assert reachable(cluster.workers[1]) >= {ADDRESS, f"{WORKERS[0]}:19901"}
    assert reachable(cluster.laptop) == {f"{node.address}:22" for node in cluster.nodes}


def test_all_nodes_get_the_same_versions(cluster):
    head, *workers = (node.run("optimistree-env/bin/pip freeze") for node in cluster.nodes)
    assert "\nray==" in head
    assert workers == [head, head]


def test_a_game_is_played_across_the_nodes(cluster):
    cluster.head.write("game.gtp", "boardsize 7\n" + "genmove b\ngenmove w\n" * 75 + "final_score")
    before = [worker.bytes_sent() for worker in cluster.workers]
    engine = "optimistree gtp --address auto --playouts 2000 --no-resign"
    _, *moves, score = re.findall(r"^= (.*)", cluster.ray("exec", f"{engine} <game.gtp"), re.M)
    assert moves[-2:] == ["pass", "pass"]
    assert len(set(moves)) > 10
    assert re.fullmatch(r"[BW]\+[\d.]+", score)
    for worker, sent in zip(cluster.workers, before, strict=True):
        assert worker.bytes_sent() - sent > 10**6  # an idle one sends 500 bytes a second


def test_an_attached_shell_has_both_programs(cluster):
    output = cluster.ray("attach", text="which ray optimistree; exit\n")
    assert re.findall(r"optimistree-env/bin/(\w+)", output) == ["ray", "optimistree"]


def test_only_ssh_is_open_to_outsiders_while_an_engine_runs(cluster):
    ssh = f"ssh -i key -o StrictHostKeyChecking=no {HEAD}"
    command = cluster.laptop.command(f"{ssh} optimistree-env/bin/optimistree gtp --address auto")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as engine:
        print("boardsize 9", file=engine.stdin, flush=True)
        assert engine.stdout.readline().strip() == "="
        wait_until(lambda: all(node.hosts.actors(node.address) for node in cluster.nodes))
        assert_only_ssh_is_open(cluster)
        engine.communicate()


def test_a_second_up_installs_new_files_and_removes_deleted_ones(cluster):
    def installed():
        folder = "optimistree-env/lib/*/site-packages/optimistree/app"
        found = [node.run(f"ls {folder}").split() for node in cluster.nodes]
        return [{"obsolete.py", "new.py"}.intersection(names) for names in found]

    assert installed() == [{"obsolete.py"}] * 3
    cluster.laptop.run("mv clone/app/obsolete.py clone/app/new.py")
    cluster.up()
    assert installed() == [{"new.py"}] * 3
    assert (cluster.head.home / ".bashrc").read_text().count("source ~/optimistree") == 1


def test_a_worker_that_reboots_comes_back_behind_the_firewall(cluster):
    worker = cluster.workers[0]
    worker.reboot()
    wait_until(lambda: ":19901 " in worker.run("ss -ltnH"), 300)
    assert_only_ssh_is_open(cluster)


def test_ray_starts_behind_the_firewall_or_not_at_all_after_a_power_cut(cluster):
    for node in cluster.nodes:
        node.reboot()
    cluster.head.run("sudo rm /etc/sudoers.d/test")
    with pytest.raises(AssertionError, match="sudo: a password is required"):
        cluster.up()
    assert "gcs_server" not in cluster.head.programs()

    cluster.head.reboot()
    assert "skipping file mounts" in cluster.up()
    assert_only_ssh_is_open(cluster)


def test_down_stops_ray_on_every_node(cluster):
    assert all("raylet" in node.programs() for node in cluster.nodes)
    cluster.ray("down", "--yes")
    # Well under the minute after which a raylet that has lost its head exits by itself.
    wait_until(lambda: not any(node.programs() for node in cluster.nodes), 10)
