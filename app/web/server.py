"""The page's requests. Each change is answered with the state, which also streams to every tab."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from optimistree.app.common.errors import UserError, printable
from optimistree.app.common.options import GoOptions, RulesName
from optimistree.app.common.saves import new_game
from optimistree.app.web.shared_state import SharedState, StaleError
from optimistree.app.web.state import PageState
from optimistree.games.go.player.levels import NETWORK_LEVEL
from optimistree.games.go.records.sgf_files import MAX_BYTES
from optimistree.games.go.rules.notation import Side, parse_move
from optimistree.games.go.rules.rule_sets import RULES

MAX_ACTION_BYTES = 4096
LOOK_SECONDS = 0.02


class NewGame(BaseModel):
    action: Literal["new"]
    size: int = 9
    colour: Side = "b"
    handicap: int = Field(default=0, ge=0)
    komi: float | None = None
    level: int = Field(default=NETWORK_LEVEL, ge=1, le=NETWORK_LEVEL)
    rules: RulesName = "chinese"


class AtPoint(BaseModel):
    action: Literal["play", "toggle"]
    edition: str
    point: str


class Plain(BaseModel):
    action: Literal["undo", "resign", "accept", "resume", "play_on"]
    edition: str


class GoBack(BaseModel):
    action: Literal["go_back"]
    game: str


class GoTo(BaseModel):
    action: Literal["go_to"]
    number: int


class Switch(BaseModel):
    action: Literal["analysing", "reviewing"]
    on: bool


_ACTION: TypeAdapter[Any] = TypeAdapter(
    Annotated[NewGame | AtPoint | Plain | GoBack | GoTo | Switch, Field(discriminator="action")]
)


def new_state(terms: NewGame) -> PageState:
    saved = new_game(terms.size, terms.handicap, terms.komi, terms.colour, RULES[terms.rules])
    saved.set_level(terms.level)
    return PageState(saved)


def make_app(shared: SharedState, options: GoOptions, is_closing: Callable[[], bool]) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.get("/api/table")
    async def state() -> Response:
        return JSONResponse(shared.view)

    @app.get("/api/events")
    async def events() -> Response:
        return StreamingResponse(_events(shared, is_closing), media_type="text/event-stream")

    @app.post("/api/act")
    async def act(request: Request) -> Response:
        body = await _read(request, MAX_ACTION_BYTES)
        return await _answer(shared, lambda: _act(shared, body))

    @app.post("/api/sgf")
    async def open_sgf(request: Request, name: str = "the file") -> Response:
        body = await _read(request, MAX_BYTES)
        return await _answer(shared, lambda: _open(shared, body, name[:200], options))

    @app.get("/api/sgf")
    def save_sgf() -> Response:
        with shared.changed:
            content, name = shared.state.to_sgf(), shared.state.saved.path.name
        saving = {"content-disposition": f'attachment; filename="{name}"'}
        return Response(content, media_type="application/x-go-sgf", headers=saving)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _act(shared: SharedState, body: bytes) -> None:
    asked = _ACTION.validate_json(body)
    with shared.changing(getattr(asked, "edition", None)) as state:
        match asked:
            case NewGame():
                asked.level = min(asked.level, shared.top_level)
                shared.replace(new_state(asked))
            case GoBack():
                shared.go_back(asked.game)
            case Plain(action="play_on"):
                shared.replace(state.play_on())
            case Plain():
                getattr(state, asked.action)()
            case AtPoint():
                getattr(state, asked.action)(parse_move(asked.point, state.game.size))
            case GoTo():
                state.go_to(asked.number)
            case Switch():
                setattr(state, asked.action, asked.on)
        state.notice = ""


def _open(shared: SharedState, body: bytes, name: str, options: GoOptions) -> None:
    state = PageState.opened(body, name, shared.state.level(shared.top_level), options.rule_set)
    with shared.changing():
        shared.replace(state)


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
