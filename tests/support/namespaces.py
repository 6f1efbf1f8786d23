"""A Ray cluster of network namespaces on this machine, started by `cluster.yaml`'s own commands.

The hosts share one bridge and have no route to anywhere else.
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from programs import wait_until

HEAD, WORKERS, OUTSIDER = "192.0.2.10", ("192.0.2.11", "192.0.2.12"), "192.0.2.99"
ADDRESS = f"{HEAD}:6379"
CONFIG = Path(__file__).parents[2] / "cluster.yaml"


def _can_make_namespaces():
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip", "nft")))
    return (
        tools and not subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode
    )


needs_namespaces = pytest.mark.skipif(
    not _can_make_namespaces() and not os.getenv("CI"), reason="needs root on Linux, and nftables"
)


def namespace_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/ns/net").readlink()


class Hosts:
    """The namespaces, each kept alive by a process that waits for our end of a pipe to close."""

    def __init__(self, holders, home):
        self.holders, self.home = holders, home

    def inside(self, host):
        return ["nsenter", f"--net=/proc/{self.holders[host]}/ns/net"]

    def environment(self):
        return os.environ | {"HOME": self.home, "RAY_AUTH_MODE": "token"}

    def shell(self, host, script):
        command = [*self.inside(host), "sh", "-ec", script]
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def processes(self, host):
        there, holder = namespace_of(self.holders[host]), self.holders[host]
        return [
            p for p in psutil.process_iter() if p.pid != holder and namespace_of(p.pid) == there
        ]

    def actors(self, host):
        found = []
        for process in self.processes(host):
            with contextlib.suppress(psutil.Error):
                found += [process] * process.name().startswith("ray::Actor")
        return found

    def start_ray(self, host, cores, prefix=""):
        role = "head" if host == HEAD else "worker"
        firewall, command = read_config()[f"{role}_start_ray_commands"][-2:]
        self.shell(host, firewall.replace("sudo -n ", ""))
        command = command.split(" --autoscaling-config")[0]
        command = command.replace("~/optimistree-env/bin", str(Path(sys.executable).parent))
        command += f" --num-cpus={cores} --object-store-memory={80 * 2**20}"
        command += f" --temp-dir={self.home}/ray" * (host == HEAD)
        log = f"{self.home}/{host}.log"  # a pipe would stay open for as long as Ray runs
        variables = f"RAY_HEAD_IP={HEAD} SSH_CONNECTION='{HEAD} 50000 {host} 22'"
        self.shell(host, f"{variables}; {prefix} {command} >{log} 2>&1 || ! cat {log}")

    def crash(self, host):
        while processes := self.processes(host):
            for process in processes:
                with contextlib.suppress(psutil.Error):
                    process.kill()

    def link(self, host, state):
        self.shell(HEAD, f"ip link set to{host.split('.')[-1]} {state}")


def read_config():
    import yaml

    return yaml.safe_load(CONFIG.read_text())


@contextlib.contextmanager
def network():
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        (Path(home) / ".ray").mkdir()
        (Path(home) / ".ray/auth_token").write_text(secrets.token_hex(32))
        (Path(home) / "ray_bootstrap_config.yaml").write_text(
            "{}"
        )  # or Ray asks which cloud this is
        (Path(home) / "optimistree-cluster").mkdir()
        (Path(home) / "optimistree-cluster/members").write_text(", ".join((HEAD, *WORKERS)))
        hosts = Hosts({}, home)
        for host in (HEAD, *WORKERS, OUTSIDER):
            holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
            hosts.holders[host] = pid = stack.enter_context(holder).pid
            wait_until(lambda pid=pid: namespace_of(pid) not in (None, namespace_of("self")))
            stack.callback(hosts.crash, host)
            if host == HEAD:
                hosts.shell(host, "ip link add lan type bridge")
            else:
                end = f"to{host.split('.')[-1]}"
                hosts.shell(
                    HEAD, f"ip link add {end} master lan type veth peer name lan netns {pid}"
                )
                hosts.link(host, "up")
            hosts.shell(
                host, f"ip link set lo up; ip address add {host}/24 dev lan; ip link set lan up"
            )
        yield hosts
