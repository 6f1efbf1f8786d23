"""What the head does with the addresses in cluster.yaml. Usage: head.py members|stop-workers"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = json.loads((Path.home() / "ray_bootstrap_config.yaml").read_text())  # from `ray up`
WORKERS = CONFIG["provider"].get("worker_ips", [])  # a cloud has none, and ends its own machines
# Ray does not check the workers' host keys either, so the head knows none of them.
SSH_OPTIONS = [
    *("-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null"),
    *("-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "LogLevel=ERROR"),
    *("-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=10"),
]
STOP = "if [ -x optimistree-env/bin/ray ]; then optimistree-env/bin/ray stop --force; fi"


def print_members() -> None:
    print(", ".join([CONFIG["provider"]["head_ip"], *WORKERS]))


def stop_worker(worker: str) -> None:
    user, key = CONFIG["auth"]["ssh_user"], CONFIG["auth"]["ssh_private_key"]
    command = ["ssh", "-n", *SSH_OPTIONS, "-i", key, "-l", user, worker, STOP]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(f"Could not stop Ray on {worker}: {done.stderr.strip()}", file=sys.stderr)
    else:
        print(f"Stopped Ray on {worker}.")


def stop_workers() -> None:
    with ThreadPoolExecutor(50) as executor:
        list(executor.map(stop_worker, WORKERS))


if __name__ == "__main__":
    {"members": print_members, "stop-workers": stop_workers}[sys.argv[1]]()
