"""The page's server, in this process, as a visitor uses it."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient
from programs import wait_until

from optimistree.app.common.files import data_folder
from optimistree.app.web import store
from optimistree.app.web.actions import NewGame, new_file
from optimistree.app.web.engine_thread import EngineThread
from optimistree.app.web.guard import Guard
from optimistree.app.web.server import make_app
from optimistree.app.web.shared_state import SharedState
from optimistree.engine import InlinePool
from optimistree.games.go import PlayerOptions
from optimistree.games.go.review.mistakes import Evaluation
from optimistree.games.go.rules.notation import parse_move
from optimistree.games.go.rules.rule_sets import CHINESE


class Page:
    """A new one is a restart. It has no engine, but within `thinking`."""

    def __init__(self, server=1, **options):
        path = data_folder("web") / f"{server}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        file = store.load_shown(path, CHINESE) or new_file(NewGame(action="new", size=5, level=3))
        self.shared = SharedState(file, path, PlayerOptions(memory=2**22, **options))
        self._app = make_app(self.shared, CHINESE, lambda: True)
        self.client = self.visitor()

    def __getitem__(self, key):
        return self.shared.view[key]

    def visitor(self, token=None, host="localhost:8361"):
        return TestClient(Guard(self._app, token), base_url=f"http://{host}")

    def ask(self, action, **details):
        body = {"action": action, "game": self["game"], "node": self["node"], **details}
        return self.client.post("/api/act", json=body)

    def do(self, action, **details):
        answer = self.ask(action, **details)
        assert answer.status_code == 200, answer.text

    def play(self, points):
        """In a match, every second one is the engine's."""
        for point in points.split():
            if self["thinking"]:
                with self.shared.changing() as study:
                    study.answer(parse_move(point, self["size"]), resigns=False)
            else:
                self.do("play", point=point)

    def open(self, content, name="mine.sgf"):
        answer = self.client.post("/api/sgf", params={"name": name}, content=content)
        assert answer.status_code == 200, answer.text

    def review(self, win_rates, best="A1", stopped=False):
        """As if the engine had found these."""
        self.do("reviewing", on=True)
        with self.shared.changing() as study:
            study.review.add({n: Evaluation(rate, 0, [best]) for n, rate in enumerate(win_rates)})
            study.review.end(stopped=stopped)

    def sgf(self):
        return self.client.get("/api/sgf").text

    def games(self):
        return self.client.get("/api/games").json()

    def lasting(self):
        """All that a restart has to show again."""
        passing = "run", "serial", "position", "notice", "retry", "analysing"
        return {key: value for key, value in self.shared.view.items() if key not in passing}

    def wait_for(self, key):
        wait_until(lambda: self[key], 200)
        return self[key]

    @contextlib.contextmanager
    def thinking(self):
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(EngineThread(self.shared, InlinePool()).run)
            try:
                yield self
            finally:
                self.shared.set(closed=True)
                running.result()
