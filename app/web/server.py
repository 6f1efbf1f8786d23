"""The page's requests. Each change is answered with the state, which also streams to every tab."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from optimistree.app.common.errors import UserError, printable
from optimistree.app.web.actions import ACTION, StaleError, act
from optimistree.app.web.download import start_download
from optimistree.app.web.game_file import GameFile
from optimistree.app.web.listing import list_games
from optimistree.app.web.shared_state import SharedState
from optimistree.games.go import Rules
from optimistree.games.go.records.sgf_files import MAX_BYTES

MAX_ACTION_BYTES = 2**20  # a comment may be long
LOOK_SECONDS = 0.02


def make_app(shared: SharedState, rules: Rules, is_closing: Callable[[], bool]) -> FastAPI:
    """`rules` serve for a file that names none."""
    app = FastAPI(openapi_url=None)

    @app.get("/api/table")
    async def state() -> Response:
        return JSONResponse(shared.view)

    @app.get("/api/events")
    async def events() -> Response:
        return StreamingResponse(_events(shared, is_closing), media_type="text/event-stream")

    @app.get("/api/games")
    def games() -> Response:
        return JSONResponse(list_games())

    @app.post("/api/act")
    async def do(request: Request) -> Response:
        body = await _read(request, MAX_ACTION_BYTES)
        return await _answer(shared, lambda: act(shared, ACTION.validate_json(body), rules))

    @app.post("/api/network")
    async def get_network() -> Response:
        return await _answer(shared, lambda: start_download(shared))

    @app.post("/api/sgf")
    async def open_sgf(request: Request, name: str = "game.sgf") -> Response:
        body = await _read(request, MAX_BYTES)
        return await _answer(shared, lambda: _open(shared, body, name[:200] or "game.sgf", rules))

    @app.get("/api/sgf")
    def save_sgf() -> Response:
        with shared.changed:
            content, name = shared.file.sgf.to_bytes(), shared.file.download_name
        saving = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
        return Response(content, media_type="application/x-go-sgf", headers=saving)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _open(shared: SharedState, content: bytes, name: str, rules: Rules) -> None:
    file = GameFile.opened(content, name, rules)
    with shared.changing():
        shared.replace(file)
        shared.notice = ""


async def _answer(shared: SharedState, change: Callable[[], None]) -> Response:
    try:
        await run_in_threadpool(change)
    except StaleError:
        raise HTTPException(409, "the game had moved on, so that was not done") from None
    except ValidationError as error:
        [first, *_] = error.errors()
        raise HTTPException(400, f"{(first['loc'] or ['request'])[-1]}: {first['msg']}") from None
    except (ValueError, UserError, OSError) as error:
        raise HTTPException(400, printable(str(error))) from None
    return JSONResponse(shared.view)


async def _read(request: Request, most: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            size = f"{most // 2**20} MB" if most >= 2**20 else f"{most} bytes"
            raise HTTPException(413, f"that is over {size}, the limit")
    return bytes(body)


async def _events(shared: SharedState, is_closing: Callable[[], bool]) -> AsyncIterator[str]:
    sent: dict[str, object] = {"state": None, "search": None}
    yield "retry: 500\n\n"
    while not is_closing():
        for name, latest in (("state", shared.view), ("search", shared.search)):
            if latest is not sent[name]:
                sent[name] = latest
                yield f"event: {name}\ndata: {json.dumps(latest)}\n\n"
        await asyncio.sleep(LOOK_SECONDS)
