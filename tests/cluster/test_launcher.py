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

from optimistree.engine.kernels import cache

# Each machine installs the package, which takes longer than any other test may.
pytestmark = pytest.mark.timeout(3600)

EDITS = {
    "head_ip": HEAD,
    "worker_ips": f"[{', '.join(WORKERS)}]",
    "ssh_user": USER,
    "ssh_private_key": "~/key",
}
RAY_STATUS = "optimistree-env/bin/ray status"
SCRAPE = """python3 -c '
from urllib.request import Request, urlopen
token = {"Authorization": "Bearer " + open(".ray/auth_token").read().strip()}
print(urlopen(Request("http://192.0.2.10:19906/metrics", headers=token)).read().decode())'
"""
JOB = """
import mine, ray
from optimistree.engine import maximize
from optimistree.workers import RayPool
with RayPool(1) as pool:
    best = maximize(mine.peak, [(0, 1)], budget=100, pool=pool).x[0]
    print(f"best {best:.2f} among {len(ray.nodes())} nodes")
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
        self.ray("exec", f"optimistree status --nodes 3 || ! {logs}")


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
            if (kernels := cache._folder()).exists():  # the head alone must show that it compiles
                shutil.copytree(kernels, worker.home / ".cache/optimistree" / kernels.name)
        for machine in machines:
            machine.boot()
            stack.callback(machine.halt)
        cluster.laptop.run("cd clone; python3 -m venv .venv; .venv/bin/pip install --no-compile .")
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


@contextlib.contextmanager
def pondering_engine(cluster, options=""):
    """Its standard error goes to the file `errors` on the laptop."""
    ssh = f"ssh -i key -o StrictHostKeyChecking=no -o LogLevel=ERROR {HEAD}"
    gtp = f"optimistree-env/bin/optimistree gtp --address auto --seconds 0.1 --ponder {options}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(cluster.laptop.command(f"{ssh} {gtp} 2>errors"), **pipes) as engine:
        print("genmove b", file=engine.stdin, flush=True)
        assert engine.stdout.readline().startswith("= ")
        wait_until(lambda: all(node.hosts.actors(node.address) for node in cluster.nodes), 120)
        yield
        assert engine.communicate()[0].strip() == ""


def test_an_engine_asks_for_cores_and_publishes_metrics_behind_the_firewall(cluster):
    def requests():
        return re.findall(r"(\d+) from request_resources", cluster.head.run(RAY_STATUS))

    def is_published():
        figures = re.findall(r"^ray_optimistree_(\w+){.*} (.*)", cluster.head.run(SCRAPE), re.M)
        above_zero = {name for name, value in figures if float(value) > 0}
        return above_zero == {"rollouts_per_second", "root_load", "workers"}

    with pondering_engine(cluster, "--workers 999"):
        assert_only_ssh_is_open(cluster)
        wait_until(lambda: requests() == ["999"])
        wait_until(is_published)
    wait_until(lambda: not requests())


def test_a_job_takes_its_own_module_to_the_workers(cluster):
    cluster.head.write("job/mine.py", "def peak(x):\n    return -((x[0] - 0.25) ** 2)\n")
    cluster.head.write("job/main.py", JOB)
    submit = "ray job submit --address http://127.0.0.1:8265 --working-dir job -- python main.py"
    assert "best 0.25 among 3 nodes" in cluster.ray("exec", submit)


def test_a_second_up_installs_new_files_and_removes_deleted_ones(cluster):
    def installed():
        folder = "optimistree-env/lib/*/site-packages/optimistree/app"
        found = [node.run(f"ls {folder}").split() for node in cluster.nodes]
        return [{"obsolete.py", "new.py"}.intersection(names) for names in found]

    assert installed() == [{"obsolete.py"}] * 3
    cluster.laptop.run("mv clone/app/obsolete.py clone/app/new.py")
    for node in cluster.nodes:
        node.run("mkdir /tmp/ray/session_2001")
    cluster.up()
    assert installed() == [{"new.py"}] * 3
    for node in cluster.nodes:  # the logs of this start and the last
        assert len(node.run("ls -d /tmp/ray/session_2*").split()) == 2
    assert (cluster.head.home / ".bashrc").read_text().count("source ~/optimistree") == 1


def test_a_worker_that_reboots_is_one_line_and_comes_back_behind_the_firewall(cluster):
    worker, errors = cluster.workers[0], cluster.laptop.home / "errors"
    with pondering_engine(cluster):
        worker.reboot()
        wait_until(errors.read_text, 120)
    assert errors.read_text() == f"Lost a worker on {worker.address}; looking for another.\n"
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


def test_down_stops_ray_on_every_node_from_a_machine_with_no_record_of_them(cluster):
    cluster.laptop.reboot()
    cluster.laptop.run("rm -r .ray")
    assert all("raylet" in node.programs() for node in cluster.nodes)
    cluster.ray("down", "--yes")
    # Well under the minute after which a raylet that has lost its head exits by itself.
    wait_until(lambda: not any(node.programs() for node in cluster.nodes), 10)
