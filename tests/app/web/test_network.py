"""The server, as another machine sees it."""

import contextlib
import json
import subprocess
import sys

from namespaces import HEAD, OUTSIDER, needs_namespaces, network
from programs import OPTIMISTREE

VISITOR = """
import httpx, json, sys
page, _, token = sys.argv[1].partition("?token=")
client = httpx.Client(base_url=page, follow_redirects=True, trust_env=False, timeout=200)
new_game = {"action": "new", "size": 5}

def statuses():
    pages = [client.get(path) for path in ("/", "/api/table", "/api/sgf")]
    return [each.status_code for each in (*pages, client.post("/api/act", json=new_game))]

seen = {"without": statuses()}
client.get("/", params={"token": token[:-1]})
seen["wrong"] = statuses()
client.get("/", params={"token": token})
seen["size"] = client.get("/api/table").json()["size"]
print(json.dumps(seen | {"right": statuses()}))
"""


@contextlib.contextmanager
def serving(hosts, *options):
    command = [*hosts.inside(HEAD), *OPTIMISTREE, "web", "--workers=1", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def visit(hosts, url):
    command = [*hosts.inside(OUTSIDER), sys.executable, "-c", VISITOR, url]
    return subprocess.run(command, capture_output=True, text=True)


@needs_namespaces
def test_another_machine_needs_the_printed_token_and_by_default_cannot_connect():
    with network() as hosts:
        with serving(hosts, "--host", HEAD) as url:
            done = visit(hosts, url)
        assert done.returncode == 0, done.stderr
        refused, served = [401] * 4, [200] * 4
        expected = {"without": refused, "wrong": refused, "size": 9, "right": served}
        assert json.loads(done.stdout) == expected
        with serving(hosts) as url:
            assert url == "http://127.0.0.1:8361/"
            assert "Connection refused" in visit(hosts, f"http://{HEAD}:8361/").stderr
