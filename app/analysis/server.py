"""The protocol's two streams: each line in is a query or an action, and replies go out when due."""

import itertools
import json
import queue
import sys
import threading
from importlib import metadata
from pathlib import Path
from typing import TextIO

from optimistree.app.analysis.fields import FieldError, Json, list_of, read, text, whole
from optimistree.app.analysis.options import AnalysisOptions
from optimistree.app.analysis.queries import FIELDS, IGNORED, ignored_in, read_query
from optimistree.app.analysis.scheduler import Scheduler
from optimistree.app.analysis.settings import Settings, default_settings
from optimistree.app.analysis.tasks import Task
from optimistree.app.common.errors import printable
from optimistree.app.common.go_startup import open_player
from optimistree.app.common.standard_streams import limited_lines, protocol_streams
from optimistree.games.go import Player
from optimistree.games.go.network.network import load_network

PROTOCOL = "1.16.4"  # the release of KataGo, by which clients choose what to send
READY = "Started, ready to begin handling requests"  # clients watch for these words
MAX_LINE = 2**20  # characters
MOST_TASKS = 10_000  # positions that wait or run
READ_AHEAD = 64  # lines
ACTIONS = "query_version", "query_models", "clear_cache", "terminate", "terminate_all"


def serve_standard_streams(options: AnalysisOptions) -> None:
    settings = default_settings(options)
    with protocol_streams() as (lines, replies), open_player(options) as player:
        print(READY, file=sys.stderr, flush=True)
        Server(options, settings, player, replies).serve(lines)


class Server:
    def __init__(
        self, options: AnalysisOptions, settings: Settings, player: Player, replies: TextIO
    ) -> None:
        self._options, self._settings, self._replies = options, settings, replies
        self._scheduler, self._order = Scheduler(player, options.side_by_side), itertools.count()
        self._inbox = queue.Queue[tuple[str, bool] | None](READ_AHEAD)
        self._open, self._noted = True, set[str]()

    def serve(self, lines: TextIO) -> None:
        """Until the input has ended, and each position has had its final reply."""
        threading.Thread(target=self._read, args=(lines,), name="input", daemon=True).start()
        while self._open or self._scheduler:
            if not self._scheduler:
                self._take(self._inbox.get())
            self._listen()
            self._scheduler.take_turn(self._listen)

    def _read(self, lines: TextIO) -> None:
        for line in limited_lines(lines, MAX_LINE):
            self._inbox.put(line)
        self._inbox.put(None)

    def _listen(self) -> None:
        while not self._inbox.empty():
            self._take(self._inbox.get())

    def _take(self, line: tuple[str, bool] | None) -> None:
        if line is None:
            self._open = False
            self._scheduler.terminate(lambda _: self._options.quit_without_waiting)
        elif not line[1]:
            self._send({"error": f"the line is over {MAX_LINE} characters"})
        elif line[0].strip():
            self._answer(line[0])

    def _answer(self, line: str) -> None:
        try:
            fields = json.loads(line)
            json.dumps(fields, allow_nan=False)  # an action's reply repeats it
        except (ValueError, RecursionError) as error:
            return self._send({"error": f"the line is not JSON: {error}"})
        if not isinstance(fields, dict) or not isinstance(fields.get("id"), str):
            return self._send({"error": 'a line must be an object whose "id" is a string'})
        try:
            self._act(fields) if "action" in fields else self._enqueue(fields)
        except FieldError as error:
            self._send({"id": fields["id"], "field": error.field, "error": str(error)})

    def _enqueue(self, fields: Json) -> None:
        query = read_query(fields, self._settings)
        if len(self._scheduler) + len(query.priorities) > MOST_TASKS:
            raise FieldError("analyzeTurns", f"{MOST_TASKS} positions may wait at most; send later")
        for name in sorted(fields.keys() - FIELDS - IGNORED):
            self._send({"id": query.id, "field": name, "warning": "there is no such field"})
        for name in sorted(set(ignored_in(fields)) - self._noted):
            self._noted.add(name)
            print(printable(f"{name} has no effect here."), file=sys.stderr, flush=True)
        for turn in sorted(query.priorities):
            self._scheduler.add(Task(query, turn, next(self._order), self._send))

    def _act(self, fields: Json) -> None:
        match action := fields["action"]:
            case "query_version":
                ours = metadata.version("optimistree")
                self._send(fields | {"version": PROTOCOL, "git_hash": f"optimistree {ours}"})
            case "query_models":
                path = self._options.network_file
                self._send(fields | {"models": [_model(path)] if path else []})
            case "clear_cache":
                self._scheduler.clear_cache()
                self._send(fields)
            case "terminate" | "terminate_all":
                name = read(fields, "terminateId", text) if action == "terminate" else None
                turns: list[int] | None = read(fields, "turnNumbers", list_of(whole(0)), None)
                self._send(fields)
                self._scheduler.terminate(
                    lambda task: (
                        name in (None, task.query.id) and (turns is None or task.turn in turns)
                    )
                )
            case _:
                raise FieldError("action", f"must be one of {', '.join(ACTIONS)}")

    def _send(self, reply: Json) -> None:
        print(json.dumps(reply, separators=(",", ":")), file=self._replies, flush=True)


def _model(path: Path) -> Json:
    network = load_network(path)
    return {
        "name": path.name,
        "internalName": network.name,
        "version": network.version,
        "usesHumanSLProfile": False,
    }
