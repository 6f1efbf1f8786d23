"""The game that the page shows, and all that a person can do to it.

A method that fails raises ValueError, and has changed nothing.
"""

import enum
import re
from dataclasses import dataclass, field

import numpy as np

from optimistree.app.common.errors import printable
from optimistree.app.common.options import DEFAULT_MISTAKES
from optimistree.app.common.plurals import counted
from optimistree.app.common.saves import SavedGame, new_path
from optimistree.games.go import Game, Record, Rules, Verdict
from optimistree.games.go.player.scoring import recount
from optimistree.games.go.records.record import BadMoveError, move_nodes, record_of
from optimistree.games.go.records.sgf_files import parse_sgf, text_of
from optimistree.games.go.review.mistakes import Evaluations, worst_mistakes
from optimistree.games.go.review.notes import annotate
from optimistree.games.go.rules.notation import Move, Side, Vertex, format_score, other


class Phase(enum.StrEnum):
    PLAYING = "playing"
    SCORING = "scoring"
    OVER = "over"  # a finished game, or a file that was opened


@dataclass
class PageState:
    saved: SavedGame
    source: bytes | None = None  # the file, for as long as the game is the one in it
    cursor: int = 0  # the moves that are on the board
    evaluations: Evaluations = field(default_factory=dict)
    toggled: set[Vertex] = field(default_factory=set)  # where the person overrules the engine
    reviewed: bool = False
    name: str = ""  # of the file that was opened
    # These are not stored:
    verdict: Verdict | None = None  # the engine's, once the game is over
    analysing: bool = False
    reviewing: bool = False
    notice: str = ""
    comments: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.go_to(self.cursor)

    @classmethod
    def opened(cls, content: bytes, name: str, level: int, rules: Rules) -> "PageState":
        """A record that goes wrong is shown as far as it is sound."""
        file, notice = parse_sgf(content, name), ""
        try:
            record = record_of(file, name, rules=rules)
        except BadMoveError as error:
            if not error.sound:
                raise
            record, notice = record_of(file, name, error.sound, rules), printable(f"{error}.")
        nodes = [file.game.get_root(), *move_nodes(file)]
        comments = {n: text for n, node in enumerate(nodes) if (text := text_of(node, "C"))}
        saved, end = SavedGame(record, "b", level, new_path()), len(record.game.moves)
        notice = f"{notice} {record.notice}".strip()
        return cls(saved, content, end, name=name, notice=notice, comments=comments)

    @property
    def game(self) -> Game:
        return self.saved.record.game

    @property
    def title(self) -> str:
        """What tells this game from the others that the page has shown."""
        game, record = self.game, self.saved.record
        started = re.sub(r"(.{10})-(\d\d)(\d\d).*", r"\1 \2:\3", self.saved.path.stem)
        name, moves = self.name or f"Your {game.size}x{game.size} game", len(game.moves)
        parts = name, counted(moves, "move"), record.result[:20], "reviewed" * self.reviewed
        return f"{', '.join(filter(None, parts))} ({started})"

    @property
    def at_end(self) -> bool:
        return self.cursor == len(self.game.moves)

    @property
    def phase(self) -> Phase:
        if self.source is not None or self.saved.record.result:
            return Phase.OVER
        return Phase.SCORING if self.game.over else Phase.PLAYING

    @property
    def engine_to_move(self) -> bool:
        return self.phase == Phase.PLAYING and self.game.to_move != self.saved.human

    @property
    def side_shown(self) -> Side:
        return self.game.to_move if self.at_end else self.game.moves[self.cursor][0]

    def count(self) -> Verdict | None:
        """The engine's verdict with the person's changes, while the end of the game is shown."""
        if self.verdict is None or not self.at_end:
            return None
        dead = self.verdict.dead.copy()
        for vertex in self.toggled:
            dead[vertex] ^= True
        return recount(self.game, self.verdict, dead)

    def go_to(self, number: int) -> None:
        self.cursor = min(max(number, 0), len(self.game.moves))
        self.shown = self.game if self.at_end else self.game.at(self.cursor)

    def play(self, move: Move) -> None:
        if self.phase != Phase.PLAYING or self.engine_to_move or not self.at_end:
            raise ValueError("it is not your turn")
        self.game.play(self.saved.human, move)
        self.go_to(len(self.game.moves))

    def answer(self, move: Move, resigns: bool) -> None:
        """The engine's move. A person who is looking back is left where they are."""
        human, watching = self.saved.human, self.at_end
        if resigns:
            self.saved.record.result = f"{human.upper()}+R"
        else:
            self.game.play(other(human), move)
        self.go_to(len(self.game.moves) if watching else self.cursor)

    def undo(self) -> None:
        """Take back the person's last move, and the answer to it."""
        ours = [n for n, (side, _) in enumerate(self.game.moves) if side == self.saved.human]
        if self.phase == Phase.OVER or not ours:
            raise ValueError("you have no move to undo")
        self._cut(ours[-1])

    def resign(self) -> None:
        if self.phase == Phase.OVER:
            raise ValueError("the game is over")
        self.saved.record.result = f"{other(self.saved.human).upper()}+R"
        self.verdict = None

    def toggle(self, move: Move) -> None:
        if self.phase != Phase.SCORING or move is None or not self.game.stones[move]:
            raise ValueError("choose a stone, once both sides have passed")
        if not self.game.rules.agreement:
            raise ValueError("under these rules every stone on the board is alive")
        chain = np.argwhere(self.game.chains == self.game.chains[move]).tolist()
        self.toggled ^= {(row, column) for row, column in chain}

    def accept(self) -> None:
        if self.phase != Phase.SCORING or (count := self.count()) is None:
            raise ValueError("there is no count to accept")
        self.saved.record.result = format_score(count.lead)

    def resume(self) -> None:
        """After a dispute: both passes are taken back, but for the engine's if it came first."""
        if self.phase != Phase.SCORING:
            raise ValueError("the game is not being counted")
        self.undo()

    def play_on(self) -> "PageState":
        """A new game from the position shown, with the person to move."""
        side, level, game = self.side_shown, self.saved.level, self.shown.copy()
        while game.over:
            game.undo()
            side = game.to_move
        if game.to_move != side:
            game.edit({}, side)
        saved = SavedGame(Record(game, date=self.saved.record.date), side, level, new_path())
        saved.set_level(level or 1)
        state = PageState(saved, evaluations=self.evaluations, analysing=self.analysing)
        state._cut(len(game.moves))
        return state

    def level(self, top_level: int) -> int:
        """The game's own, unless that needs a network and there is none."""
        return min(self.saved.level or top_level, top_level)

    def to_sgf(self) -> bytes:
        content = self.saved.record.to_sgf() if self.source is None else self.source
        if not self.reviewed:
            return content
        file = parse_sgf(content, "the game")
        mistakes = worst_mistakes(self.game, self.evaluations, None, DEFAULT_MISTAKES)
        annotate(file, self.evaluations, mistakes)
        return file.to_bytes()

    def _cut(self, moves: int) -> None:
        self.saved.record.game = self.game.at(moves)
        self.evaluations = {n: each for n, each in self.evaluations.items() if n <= moves}
        self.verdict, self.toggled, self.reviewed, self.reviewing = None, set(), False, False
        self.go_to(moves)
