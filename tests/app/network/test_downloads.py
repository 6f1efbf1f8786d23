"""`optimistree network`, against a server on loopback."""

import hashlib
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from programs import needs_signals, wait_until
from typer.testing import CliRunner

from optimistree.app.common.errors import UserError
from optimistree.app.common.networks import NETWORKS, download, resolve_network
from optimistree.app.network.cli import network

CONTENT = random.Random(0).randbytes(200_000)


class Maker(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if (fault := self.server.fault) == "missing":
            return self.send_error(404)
        body = {"other": CONTENT[::-1], "long": CONTENT * 2}.get(fault, CONTENT)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100_000] if fault in ("short", "stalled") else body)
        if fault == "stalled":
            self.rfile.read()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def maker(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Maker) as server:
        server.fault, server.requests, server.handle_error = None, 0, lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        digest = hashlib.sha256(CONTENT).hexdigest()
        for name, real in NETWORKS.items():
            url = f"http://127.0.0.1:{server.server_port}/{name}.bin.gz"
            monkeypatch.setitem(
                NETWORKS, name, replace(real, url=url, sha256=digest, size=len(CONTENT))
            )
        yield server
        server.shutdown()


def run(*arguments):
    return CliRunner().invoke(network, arguments, catch_exceptions=False)


def start_get(first="pass"):
    script = f"""
from optimistree.app.cli import main
from optimistree.app.common.networks import NETWORKS, Network
NETWORKS["b10c128"] = {NETWORKS["b10c128"]!r}
{first}
main()"""
    command = [sys.executable, "-c", script, "network", "get"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def kept(data_folder):
    return [path.read_bytes() for path in data_folder.glob("networks/*")]


def test_get_names_the_maker_and_the_licence_and_fetches_once(maker):
    for _ in range(2):
        said = run("get").stderr
        assert "David J. Wu" in said and "CC0" in said
    assert resolve_network(None).read_bytes() == CONTENT
    assert resolve_network(None) == resolve_network("b10c128") == resolve_network("B10C128")
    assert maker.requests == 1


def test_the_default_is_the_last_one_fetched_that_is_still_there():
    def listed():
        records = json.loads(run("list", "--json").stdout)
        return {each["name"]: each["default"] for each in records if each["path"]}

    for age, name in enumerate(["b6c96", "b10c128"]):
        os.utime(download(name), (age, age))
    assert listed() == {"b6c96": False, "b10c128": True}
    run("get", "b6c96")
    assert listed() == {"b6c96": True, "b10c128": False}
    assert ["b6c96", "0", "MB", "default"] in [
        r.split()[:4] for r in run("list").stdout.split("\n")
    ]
    assert resolve_network("none") is None
    assert "The default is b10c128" in run("remove", "b6c96").stdout
    run("remove", "b10c128")
    assert (listed(), resolve_network(None)) == ({}, None)


def test_nothing_is_downloaded_unasked(maker, data_folder, tmp_path):
    (own := tmp_path / "own.bin.gz").touch()
    assert (resolve_network(None), resolve_network(str(own))) == (None, own)
    for text, advice in ("b6c96", "get b6c96"), ("lost.bin.gz", "get NAME"), ("", "get NAME"):
        with pytest.raises(UserError, match=f"optimistree network {advice}"):
            resolve_network(text)
    with pytest.raises(UserError, match="b6c96 is not downloaded"):
        run("remove", "b6c96")
    with pytest.raises(UserError, match="choose one of b6c96, b10c128"):
        run("get", "b7")
    run("list")
    assert (maker.requests, data_folder.exists()) == (0, False)


def test_progress_counts_the_bytes_and_a_damaged_copy_is_replaced():
    download("b6c96").write_bytes(b"damaged")
    told = []
    assert download("b6c96", lambda *figures: told.append(figures)).read_bytes() == CONTENT
    assert told[0] < told[-1] == (len(CONTENT), len(CONTENT))


@pytest.mark.parametrize(
    ("fault", "why"),
    [("other", "checksum"), ("long", "checksum"), ("short", "cut short"), ("missing", "404")],
)
def test_a_bad_download_is_not_kept_and_costs_no_good_file(maker, data_folder, fault, why):
    good = download("b6c96")
    maker.fault = fault
    with pytest.raises(UserError, match=f"cannot get b10c128: .*{why}"):
        download("b10c128")
    assert download("b6c96") == resolve_network(None) == good
    assert kept(data_folder) == [CONTENT]


def test_no_connection(data_folder):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/net"
        NETWORKS["b6c96"] = replace(NETWORKS["b6c96"], url=url)
        with pytest.raises(UserError, match="check the connection"):
            download("b6c96")
    assert not kept(data_folder)


def test_a_folder_that_cannot_be_made(data_folder):
    data_folder.touch()
    with pytest.raises(UserError, match=r"cannot write to .*OPTIMISTREE_DATA"):
        download("b6c96")


@needs_signals
def test_a_disk_that_fills_up(data_folder):
    process = start_get("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100_000,) * 2)")
    last = process.communicate(timeout=60)[1].splitlines()[-1]
    assert last.startswith("error: cannot get b10c128: cannot write to")
    assert (process.returncode, kept(data_folder)) == (1, [])


@needs_signals
def test_ctrl_c_leaves_no_part(maker, data_folder):
    maker.fault = "stalled"
    process = start_get()
    wait_until(lambda: maker.requests and any(kept(data_folder)))
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, kept(data_folder)) == (130, [])
