"""Machines that run sshd, each with a network, processes, mounts and a home of its own."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import psutil
from programs import is_gone

CHECKOUT = Path(__file__).parents[2]
WHEELS = CHECKOUT / "build/wheels"  # `make test-cluster` fills it
USER = "player"
PIP_CONFIG = f"""[global]
no-index = true
find-links = /run/wheels /home/{USER}/wheels
[install]
compile = false
"""


class Machine:
    def __init__(self, hosts, address, home, public_key):
        self.hosts, self.address, self.home = hosts, address, home
        shutil.copytree("/etc/skel", home)
        self.write(".ssh/authorized_keys", public_key)
        self.write(".config/pip/pip.conf", PIP_CONFIG)
        (home / "wheels").mkdir()

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def boot(self):
        unshare = ["unshare", "--pid", "--uts", "--mount-proc", "--fork", "--kill-child"]
        name = "host" + self.address.split(".")[-1]
        script = ["bash", Path(__file__).with_name("boot.sh"), name, USER, self.home, WHEELS]
        command = [*self.hosts.inside(self.address), *unshare, *script]
        self._power = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._power.stdout.readline() == b"ready\n"
        (self._init,) = self._power.children()

    def halt(self):
        self._power.communicate()

    def reboot(self):
        self.halt()
        self.boot()

    def command(self, script):
        """What runs `script` in a login shell of the user's."""
        enter = ["nsenter", f"--target={self._init.pid}", "--net", "--mount", "--pid", "--uts"]
        login = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--init-groups", "--reset-env"]
        return [*enter, *login, "bash", "--login", "-ec", f"cd; {script}"]

    def run(self, script, text=""):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(self.command(script), input=text, timeout=1200, **output)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def bytes_sent(self):
        return int(self.run("awk '$1 == \"lan:\" { print $10 }' /proc/net/dev"))

    def programs(self):
        """The names of all that runs here, but for ssh and the first process."""
        names = set()
        for process in self._init.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if not is_gone(process):
                    names.add(process.name())
        return names - {"cat", "ssh", "sshd", "sshd-session"}
