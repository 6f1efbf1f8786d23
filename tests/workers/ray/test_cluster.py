import json
import shutil
import subprocess
import sys
from pathlib import Path

import fault_run
import pytest
import reading
from namespaces import ADDRESS, CONFIG, HEAD, OUTSIDER, WORKERS, needs_namespaces, network
from programs import OPTIMISTREE, needs_ray, wait_until

pytestmark = needs_ray


@pytest.fixture(scope="module")
def hosts():
    with network() as hosts:
        run(hosts, "gtp", text="boardsize 9\n")  # to compile the kernels, as `ray up` does
        for host in (HEAD, *WORKERS):
            cache = reading.new_cache(Path(hosts.home, host))
            hosts.start_ray(host, int(host != HEAD), prefix=f"OPTIMISTREE_CACHE={cache}")
        yield hosts


def run(hosts, *arguments, text="", host=HEAD, **variables):
    return subprocess.run(
        [*hosts.inside(host), *OPTIMISTREE, *arguments],
        input=text,
        env=hosts.environment() | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


@needs_namespaces
def test_commands_use_the_cluster_and_give_it_back(hosts):
    done = run(hosts, "gtp", "--address", HEAD, "--playouts=3000", text="boardsize 3\ngenmove b\n")
    assert (done.stdout.split(), done.stderr) == (["=", "=", "B2"], "")
    wait_until(lambda: not any(map(hosts.actors, WORKERS)))
    done = run(hosts, "plan", "chain", "--address", ADDRESS, "--algorithm=opd", "--episodes=1")
    assert "episode: 1;" in done.stdout, done.stderr


@needs_namespaces
@pytest.mark.parametrize(
    ("address", "options", "why"),
    [
        (f"{HEAD}:6380", {}, "cannot reach"),
        ("ray://head", {}, "HOST:PORT"),
        (ADDRESS, {"host": OUTSIDER}, "timed out"),
        (f"{HEAD}:19901", {}, "cannot join"),
        (ADDRESS, {"RAY_AUTH_TOKEN": "0" * 64}, "refused this machine's token"),
    ],
    ids=["closed port", "other scheme", "firewall", "not a head", "wrong token"],
)
def test_a_cluster_that_cannot_be_used_is_a_clear_error(hosts, address, options, why):
    done = run(hosts, "gtp", "--address", address, text="boardsize 9\n", **options)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert why in done.stderr.splitlines()[-1]


@needs_namespaces
def test_a_node_that_cannot_keep_a_file_is_one_line_and_the_other_searches_on(hosts, tmp_path):
    good, bad = (Path(hosts.home, host, "files") for host in WORKERS)
    bad.write_text("in the folder's place")
    command = [*hosts.inside(HEAD), sys.executable, reading.__file__, ADDRESS, tmp_path]
    done = subprocess.run(command, env=hosts.environment(), capture_output=True, text=True)
    assert done.stdout.split() == ["50", "1"], done.stderr
    [line] = done.stderr.splitlines()
    assert line.startswith(f"{WORKERS[1]} could not get net.bin.gz: [Errno 17] File exists")
    assert [copy.read_bytes() for copy in good.iterdir()] == [b"weights"]


@needs_namespaces
def test_play_goes_on_through_each_kind_of_fault(hosts):
    """The run itself checks the visit counts, and that each worker is missed and comes back."""
    report = fault_run.run_on(hosts, 4)
    assert report["moves"] > 10
    assert report["fewest"] > 10


@needs_namespaces
@pytest.mark.slow
def test_a_node_with_other_code_is_refused(hosts, tmp_path):
    for name in ("engine", "games", "workers"):
        shutil.copytree(CONFIG.parent / name, tmp_path / "optimistree" / name)
    (tmp_path / "optimistree/games/newer.py").write_text("NEW = True")
    for host in WORKERS:  # or the pool might start on the other before this one is listed
        hosts.crash(host)
    hosts.start_ray(WORKERS[0], 1, prefix=f"PYTHONPATH={tmp_path}")
    done = run(hosts, "gtp", "--address", ADDRESS, text="boardsize 9\n")
    assert f"error: a worker on {WORKERS[0]} has optimistree" in done.stderr
    done = run(hosts, "status", "--address", ADDRESS, "--json")
    assert done.returncode == 1
    assert f"{WORKERS[0]} has optimistree" in " ".join(json.loads(done.stdout)["faults"])


@needs_namespaces
def test_status_says_when_there_is_no_cluster(tmp_path):
    alone = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "env", f"RAY_TMPDIR={tmp_path}"]
    done = subprocess.run([*alone, *OPTIMISTREE, "status"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: no Ray cluster is running on this machine.")
