"""Streaming analysis, in the dialects of Leela Zero and KataGo."""

import math
import time
from dataclasses import dataclass, field

from optimistree.app.gtp.arguments import GtpError, count, refusing
from optimistree.app.gtp.channel import Channel
from optimistree.games.go import Analysis, CandidateMove, Game, Player, format_move, parse_move
from optimistree.games.go.player.position import Restriction
from optimistree.games.go.rules.notation import Side, parse_side

USUAL_MOVES = 30
FIRST_REPORT = 0.1  # seconds, at most: a client that restarts analysis wants to see something
REPORT_SHARE = 0.03  # of the time; reports come less often than asked before they take more
# KataGo's other switches, which a client may send and do without.
IGNORED = ("ownershipStdev", "movesOwnership", "movesOwnershipStdev", "pvVisits", "pvEdgeVisits")


@dataclass
class SearchTerms:
    side: Side
    interval: float = math.inf  # seconds
    least: int = 1
    most: int = USUAL_MOVES
    ownership: bool = False
    root_info: bool = False
    restrictions: list[Restriction] = field(default_factory=list)


def read_terms(arguments: tuple[str, ...], game: Game) -> SearchTerms:
    words, terms = list(arguments), SearchTerms(game.to_move)
    with refusing("syntax error"):
        if words and words[0].lower() in ("b", "w", "black", "white"):
            terms.side = parse_side(words.pop(0))
        if words and words[0].isdecimal():
            words.insert(0, "interval")
        while words:
            words = _read_term(words, terms, game.size)
    return terms


def _read_term(words: list[str], terms: SearchTerms, size: int) -> list[str]:
    match words:
        case "interval", centiseconds, *rest:
            terms.interval = count(centiseconds) / 100 or math.inf
        case "minmoves", moves, *rest:
            terms.least = max(1, count(moves))
        case "maxmoves", moves, *rest:
            terms.most = max(1, count(moves))
        case "ownership", ("true" | "false") as switch, *rest:
            terms.ownership = switch == "true"
        case "rootInfo", ("true" | "false") as switch, *rest:
            terms.root_info = switch == "true"
        case ("allow" | "avoid") as verb, colour, vertices, plies, *rest:
            listed = [v for v in vertices.split(",") if v and v.lower() != "resign"]
            moves_named = [parse_move(vertex, size) for vertex in listed]
            terms.restrictions.append(
                Restriction(parse_side(colour), moves_named, count(plies), verb == "allow")
            )
        case key, ("true" | "false"), *rest if key in IGNORED:
            pass
        case _:
            raise GtpError(f"syntax error: cannot read {' '.join(words[:4])!r}")
    return rest


class Reporter:
    """Sends a line each interval, from within a search's watch."""

    def __init__(self, player: Player, channel: Channel, terms: SearchTerms, kata: bool) -> None:
        self._player, self._channel, self._terms, self._kata = player, channel, terms, kata
        timed = terms.interval < math.inf
        self._due = time.perf_counter() + min(terms.interval, FIRST_REPORT) if timed else math.inf
        self.has_reported = False
        channel.stream()

    def tick(self) -> None:
        if (now := time.perf_counter()) >= self._due:
            terms, began = self._terms, time.thread_time()
            if analysis := self._player.analysis(terms.most, terms.least):
                self._send(analysis)
                self._due = now + max(terms.interval, (time.thread_time() - began) / REPORT_SHARE)

    def conclude(self, hurried: bool = False) -> None:
        """After the search. If that was too short, search on; or, if `hurried`, send nothing."""
        analyse = self._player.analysis if hurried else self._player.full_analysis
        if analysis := analyse(self._terms.most, self._terms.least):
            self._send(analysis)

    def _send(self, analysis: Analysis) -> None:
        terms, self.has_reported = self._terms, True
        describe = _kata_move if self._kata else _leela_move
        parts = [
            f"info move {format_move(o.move)} visits {o.visits} {describe(o)} order {order} "
            f"pv {' '.join(map(format_move, o.line))}"
            for order, o in enumerate(analysis.candidates)
        ]
        self._channel.stream(
            " ".join(parts + (_kata_extras(analysis, terms) if self._kata else []))
        )


def _leela_move(candidate: CandidateMove) -> str:
    shares = candidate.win_rate, candidate.prior, candidate.least_win_rate
    return "winrate {} prior {} lcb {}".format(*(round(10_000 * share) for share in shares))


def _kata_score(candidate: CandidateMove) -> str:
    return (
        f"winrate {candidate.win_rate:.4f} scoreMean {candidate.lead:.2f} "
        f"scoreStdev {candidate.spread:.2f} scoreLead {candidate.lead:.2f}"
    )


def _kata_move(candidate: CandidateMove) -> str:
    return (
        f"{_kata_score(candidate)} prior {candidate.prior:.4f} lcb {candidate.least_win_rate:.4f}"
    )


def _kata_extras(analysis: Analysis, terms: SearchTerms) -> list[str]:
    parts = []
    if terms.root_info:
        parts.append(f"rootInfo visits {analysis.visits} {_kata_score(analysis.best)}")
    if terms.ownership:
        ours = analysis.ownership[::-1].ravel() * (1 if analysis.side == "b" else -1)
        parts.append("ownership " + " ".join(f"{share:.2f}" for share in ours.tolist()))
    return parts
