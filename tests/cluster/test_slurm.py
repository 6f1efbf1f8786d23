"""`cluster/slurm.sh` on a real Slurm, whose two nodes are namespaces of this machine."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from namespaces import CONFIG, WORKERS, network
from programs import is_gone, wait_until

SCRIPT = CONFIG.parent / "cluster/slurm.sh"
NODES = dict(zip(("one", "two"), WORKERS, strict=True))
SLURM_CONF = """
ClusterName=test
SlurmctldHost=one
SlurmUser=root
StateSaveLocation=/run/slurmctld
SlurmdSpoolDir=/run/slurmd
SlurmctldLogFile=/run/slurmctld.log
SlurmdLogFile=/run/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=one,two CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""
SEARCH = """
export OPTIMISTREE_LOG=info
printf 'boardsize 3\\ngenmove b\\n' | optimistree gtp --address auto --playouts 3000
exit 7
"""


class Slurm:
    def __init__(self, hosts, folder):
        self.hosts, self.folder, self.inits = hosts, folder, []
        self.variables = os.environ | {
            "HOME": str(folder / "home"),
            "PATH": f"{Path(sys.executable).parent}:/usr/sbin:{os.environ['PATH']}",
            "SLURM_CONF": str(folder / "slurm.conf"),
            "TMPDIR": "/run/tmp",
        }

    @contextlib.contextmanager
    def node(self, name, *daemons):
        unshare = ["unshare", "--pid", "--uts", "--mount-proc", "--fork", "--kill-child"]
        script = ["bash", CONFIG.parent / "tests/support/slurm_node.sh", name, self.folder]
        command = [*self.hosts.inside(NODES[name]), *unshare, *script, *daemons]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with psutil.Popen(command, env=self.variables, **pipes) as power:
            assert power.stdout.readline() == b"ready\n"
            self.inits += power.children()
            yield

    def run(self, *command):
        enter = ["nsenter", f"--target={self.inits[0].pid}", "--net", "--mount", "--pid", "--uts"]
        return subprocess.check_output([*enter, *command], env=self.variables, text=True).strip()

    def submit(self, script):
        options = ["--parsable", "--nodes=2", "--cpus-per-task=2", f"--chdir={self.folder}"]
        return self.run("sbatch", *options, "--output=%j.out", SCRIPT, "bash", "-c", script)

    def output(self, job):
        file = self.folder / f"{job}.out"
        return file.read_text() if file.exists() else ""

    def has_ended(self, job):
        return job not in self.run("squeue", "--noheader", "--format=%i").split()

    def leftovers(self):
        """Each node's temporary files, and its processes but for the daemons."""
        found = set()
        for init in self.inits:
            found |= {
                f"{init.pid}/{path.name}"
                for path in Path(f"/proc/{init.pid}/root/run/tmp").iterdir()
            }
            for process in init.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    found |= set() if is_gone(process) else {process.name()}
        return found - {"cat", "munged", "slurmd", "slurmctld", "slurmscriptd"}


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "home").mkdir()
    (folder / "slurm.conf").write_text(SLURM_CONF)
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    names = NODES | {"localhost": "127.0.0.1"}
    (folder / "hosts").write_text("".join(f"{ip} {name}\n" for name, ip in names.items()))
    with network() as hosts:
        slurm = Slurm(hosts, folder)
        with slurm.node("one", "slurmctld", "slurmd"), slurm.node("two", "slurmd"):
            wait_until(lambda: slurm.run("sinfo", "--noheader", "--format=%t %D") == "idle 2")
            yield slurm


def test_two_jobs_share_the_nodes_and_leave_nothing_however_they_end(slurm):
    waiting = slurm.submit("optimistree status --json >status; mv status status.json; sleep 600")
    report = slurm.folder / "status.json"
    wait_until(lambda: report.exists() or slurm.has_ended(waiting), 300)
    assert report.exists(), slurm.output(waiting)
    nodes = json.loads(report.read_text())["nodes"]
    assert sorted((n["name"], n["cores"]) for n in nodes) == [("one", 0), ("one", 2), ("two", 2)]

    searching = slurm.submit(SEARCH)
    wait_until(lambda: slurm.has_ended(searching), 300)
    output = slurm.output(searching)
    assert "= B2" in output, output
    assert all(f"A worker on {address} has joined" in output for address in WORKERS)
    assert "ExitCode=7:0" in slurm.run("scontrol", "show", "job", searching)
    assert {"raylet", "gcs_server"} <= slurm.leftovers()  # those of the first job

    slurm.run("scancel", waiting)
    wait_until(lambda: slurm.has_ended(waiting))
    assert slurm.leftovers() == set()
    assert not list((slurm.folder / "home").glob(".ray/*token*"))
