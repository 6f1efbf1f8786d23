"""Run in a new network namespace: start a local Ray beside a dead-end link, and watch the link."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

if "--import-ray-first" in sys.argv:
    import ray  # noqa: F401
from optimistree.workers import RayPool

assert list(psutil.net_if_addrs()) in ([], ["lo"]), "this needs a namespace of its own"
if (ipv6 := Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")).exists():
    ipv6.write_text("1")  # or the kernel's own neighbour discovery would count
for command in (
    "link set lo up",
    "link add near type veth peer name far",
    "address add 192.0.2.1/24 dev near",
    "link set near up",
    "link set far up",
    "route add default via 192.0.2.2",
):
    subprocess.run(["ip", *command.split()], check=True)


def packets():
    return psutil.net_io_counters(pernic=True, nowrap=False)["near"].packets_sent


with RayPool(1):
    time.sleep(4)
    sockets = psutil.net_connections()
    listeners = sorted({s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN})
sent = packets()
socket.socket(type=socket.SOCK_DGRAM).sendto(b"", ("192.0.2.2", 9))
time.sleep(0.2)
print(json.dumps({"listeners": listeners, "sent": sent, "control": packets() - sent}))
