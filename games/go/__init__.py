"""Go as a library: a `Game`, a `Player` that searches it, and SGF records."""

from optimistree.games.go.player.analysis import Analysis, CandidateMove
from optimistree.games.go.player.clock import Clock, TimeControl
from optimistree.games.go.player.options import PlayerOptions
from optimistree.games.go.player.player import Decision, Player, Request
from optimistree.games.go.player.scoring import Verdict, judge
from optimistree.games.go.records.record import Record, read_record
from optimistree.games.go.records.sgf_files import SgfError
from optimistree.games.go.rules.game import Game, IllegalMoveError
from optimistree.games.go.rules.notation import format_move, parse_move
from optimistree.games.go.rules.rule_sets import RULES, Rules

__all__ = [
    "RULES",
    "Analysis",
    "CandidateMove",
    "Clock",
    "Decision",
    "Game",
    "IllegalMoveError",
    "Player",
    "PlayerOptions",
    "Record",
    "Request",
    "Rules",
    "SgfError",
    "TimeControl",
    "Verdict",
    "format_move",
    "judge",
    "parse_move",
    "read_record",
]
