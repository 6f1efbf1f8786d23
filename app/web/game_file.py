"""What the list of games holds: an SGF file, with a study of each game in it that was looked at."""

import functools
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from optimistree.app.common.files import unique_name
from optimistree.app.common.saves import SavedGame, saved_game
from optimistree.app.web.match import Match
from optimistree.app.web.study import Study
from optimistree.games.go import Rules
from optimistree.games.go.records.sgf_files import Node, SgfFile, parse_sgf, text_of
from optimistree.games.go.records.tree import GameTree, leaf_below

LONGEST_TITLE = 80


@dataclass(eq=False)
class GameFile:
    sgf: SgfFile
    rules: Rules  # for a game that names none
    name: str = ""  # of the file that was opened
    key: str = field(default_factory=unique_name)
    index: int = 0  # of the game that is shown
    studies: dict[int, Study] = field(default_factory=dict)
    # The sizes of the saved games that it holds, by their names. One that has grown holds more.
    saved_games: dict[str, int] = field(default_factory=dict)
    on_disk: bytes | None = None  # as it was last stored

    @classmethod
    def new(cls, saved: SavedGame, *, against_engine: bool = True) -> "GameFile":
        file = cls(SgfFile(saved.record.to_sgf(), "the game"), saved.record.game.rules)
        tree = GameTree(file.sgf, 0, file.rules)
        match = Match(tree, leaf_below(tree.root), saved, is_main=True) if against_engine else None
        file.studies[0] = Study(tree, match)
        return file

    @classmethod
    def opened(
        cls, content: bytes, name: str, rules: Rules, path: Path | None = None
    ) -> "GameFile":
        """A game against the engine goes on at its own level. `path` is among the saved games."""
        file = cls(parse_sgf(content, name), rules, "" if path else name)
        tree = GameTree(file.sgf, 0, rules)
        line = tree.line_to(leaf_below(tree.root))
        saved = saved_game(replace(tree.terms, game=line.game), path, content)
        is_match = saved.level is not None and not line.fault
        file.studies[0] = Study(tree, Match(tree, line.end, saved, True) if is_match else None)
        file.saved_games = {path.name: len(content)} if path else {}
        return file

    @property
    def study(self) -> Study:
        return self.studies[self.index]

    @functools.cached_property
    def titles(self) -> list[str]:
        """Of its games."""
        return [title_of(root) for root in self.sgf.roots()]

    @property
    def download_name(self) -> str:
        terms = self.study.tree.terms
        from_players = f"{players_of(self.study.tree.root) or 'game'} {terms.date}"
        stem = re.sub(r"(?i)\.sgf$", "", self.name) or from_players[:LONGEST_TITLE].strip()
        return re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", stem) + ".sgf"

    @property
    def is_blank(self) -> bool:
        """A new game in which nothing was done is not worth a place in the list."""
        study, root = self.study, self.study.tree.root
        set_up = study.match is None and study.shown.stones.any()
        return not (self.name or set_up or len(root) or root.has_property("C"))

    def choose(self, index: int) -> None:
        if not 0 <= index < len(self.titles):
            raise ValueError("the file has no such game")
        if index not in self.studies:
            self.studies[index] = Study(GameTree(self.sgf, index, self.rules))
        self.index = index


def players_of(root: Node) -> str:
    names = [" ".join(text_of(root, name).split()) for name in ("PB", "PW")]
    return f"{names[0] or 'Black'} vs {names[1] or 'White'}" if any(names) else ""


def title_of(root: Node) -> str:
    return (text_of(root, "GN").strip() or players_of(root))[:LONGEST_TITLE]
