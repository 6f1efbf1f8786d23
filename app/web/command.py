"""`optimistree web`: the server and the engine's thread, from start to stop."""

import contextlib
import ipaddress
import secrets
import socket
import sys
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from optimistree.app.common.errors import UserError
from optimistree.app.common.go_startup import COMPILING, Startup, start_player
from optimistree.app.common.options import GoOptions
from optimistree.app.web import store
from optimistree.app.web.actions import NewGame, new_file
from optimistree.app.web.engine_thread import EngineThread
from optimistree.app.web.guard import HEADERS, LOOPBACK_NAMES, Guard
from optimistree.app.web.server import make_app
from optimistree.app.web.shared_state import SharedState

WELCOME = "Open that address to play. Ctrl-C stops the server, and keeps the game."


def run_web(options: GoOptions, host: str, port: int, browser: bool) -> None:
    stop = threading.Event()
    with _listen(host, port) as listener, store.own_file() as path, contextlib.ExitStack() as stack:
        level, rules = options.level or options.top_level, options.rule_set
        first = NewGame(action="new", level=level, rules=options.rules or "chinese")
        file = store.load_shown(path, rules) or new_file(first)
        shared = SharedState(file, path, options.for_player())
        startup = stack.enter_context(start_player(options, quiet=True, failed=stop.set))
        threads = stack.enter_context(ThreadPoolExecutor(2))
        shared.set(compiling=True)
        startup.ready.add_done_callback(lambda _: shared.set(compiling=False))
        address, port = listener.getsockname()[:2]
        token = None if ipaddress.ip_address(address).is_loopback else secrets.token_urlsafe(24)
        app = Guard(make_app(shared, rules, stop.is_set), token, LOOPBACK_NAMES | {address})
        config = uvicorn.Config(
            app, headers=HEADERS, lifespan="off", log_level="error", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        engine = EngineThread(shared, startup.pool)
        running = threads.submit(engine.run), threads.submit(server.run, [listener])
        try:
            for future in running:
                future.add_done_callback(lambda _: stop.set())
            print(url := _url(address, port, token), flush=True)
            print(WELCOME, file=sys.stderr)
            if not startup.wait_briefly():
                print(COMPILING, file=sys.stderr)
            if browser and sys.stdout.isatty():
                page = url, startup, options.on_ray
                threading.Thread(target=_open_page, args=page, daemon=True).start()
            while not stop.wait(0.2):  # on Windows, a wait with no end would not see Ctrl-C
                pass
        finally:
            stop.set()
            server.should_exit = True
            shared.set(closed=True)
        for future in running:
            future.result()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot listen on {host}, port {port}: {error}; try --port 0") from None
    # Or a reply's body would wait 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(address: str, port: int, token: str | None) -> str:
    if ipaddress.ip_address(address).is_unspecified:
        address = socket.gethostname()
    name = f"[{address}]" if ":" in address else address
    return f"http://{name}:{port}/" + (f"?token={token}" if token else "")


def _open_page(url: str, startup: Startup, on_ray: bool) -> None:
    """While a private Ray starts, the browser would inherit its temporary home and its token."""
    with contextlib.suppress(UserError):  # the main thread reports it
        if on_ray:
            startup.pool.result()
        webbrowser.open(url)
