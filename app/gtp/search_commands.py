"""The commands that search: for a move, for a stream of analysis, or for GoGui's menu."""

import time
from functools import partialmethod

from optimistree.app.common.plurals import counted
from optimistree.app.gtp.arguments import refusing
from optimistree.app.gtp.session import Session, side_named
from optimistree.app.gtp.streams import Reporter, SearchTerms, read_terms
from optimistree.engine import Budget
from optimistree.games.go import Analysis, Decision, Request, format_move
from optimistree.games.go.rules.notation import format_score, other


class SearchCommands:
    def __init__(self, session: Session) -> None:
        self._session, self._player, self._channel = session, session.player, session.channel

    def genmove(self, colour: str) -> str:
        return self._move(SearchTerms(side_named(colour)))

    def kgs_genmove_cleanup(self, colour: str) -> str:
        return self._move(SearchTerms(side_named(colour)), cleanup=True)

    def reg_genmove(self, colour: str) -> str:
        side = side_named(colour)
        return _reply(self._player.think(side, self._request(SearchTerms(side))))

    def optimistree_moves(self, colour: str) -> str:
        analysis = self._study(colour)
        labels = (
            f"{format_move(o.move)} {100 * o.win_rate:.0f}" for o in analysis.candidates if o.move
        )
        best = f"\nCIRCLE {format_move(analysis.best.move)}" if analysis.best.move else ""
        return f"LABEL {' '.join(labels)}{best}\nTEXT {_summary(analysis)}"

    def optimistree_line(self, colour: str) -> str:
        return " ".join(map(format_move, self._study(colour).best.line))

    def optimistree_ownership(self, colour: str) -> str:
        rows = self._study(colour).ownership[::-1]
        return "\n".join(" ".join(f"{share:.2f}" for share in row) for row in rows)

    def optimistree_score(self, colour: str) -> str:
        return _summary(self._study(colour))

    def _request(
        self, terms: SearchTerms, cleanup: bool = False, reporter: Reporter | None = None
    ) -> Request:
        def watch() -> bool:
            if reporter:
                reporter.tick()
            return self._channel.interrupted

        clock, began = self._session.clocks.get(terms.side), self._channel.arrived
        # A script's commands arrive all at once, but each move's time starts when its turn comes.
        began = max(began, self._channel.replied)
        return Request(
            clock=clock, began=began, cleanup=cleanup, restrictions=terms.restrictions, watch=watch
        )

    def _move(
        self, terms: SearchTerms, cleanup: bool = False, reporter: Reporter | None = None
    ) -> str:
        session, side, request = self._session, terms.side, self._request(terms, cleanup, reporter)
        with refusing("cannot move"):
            decision = self._player.move(side, request)
        if reporter:
            reporter.conclude(hurried=request.clock is not None)
        seconds = time.perf_counter() - (request.began or 0)
        if request.clock:
            request.clock.spend(seconds)
        if decision.resigns:
            session.resignation = session.game.moves.copy(), f"{other(side).upper()}+R"
        session.our_sides.add(side)
        session.may_ponder = not decision.resigns
        if session.options.log:
            analysis, found = self._player.analysis(1), "too few for a win rate"
            if analysis:
                line = " ".join(map(format_move, analysis.best.line))
                found = f"{_summary(analysis)}; line {line}"
            self._channel.note(
                f"# {side} {_reply(decision)}: {decision.rollouts} rollouts in {seconds:.3f} s on "
                f"{counted(self._player.pool().workers, 'worker')}; {found}"
            )
        return _reply(decision)

    def _move_with_analysis(self, *arguments: str, kata: bool) -> str:
        terms = read_terms(arguments, self._session.game)
        return (
            f"play {self._move(terms, reporter=Reporter(self._player, self._channel, terms, kata))}"
        )

    def _analyse(self, *arguments: str, kata: bool) -> None:
        terms = read_terms(arguments, self._session.game)
        terms.interval = terms.interval if terms.interval < float("inf") else 1.0
        reporter = Reporter(self._player, self._channel, terms, kata)

        def watch() -> bool:
            reporter.tick()
            return self._channel.has_input

        self._player.study(terms.side, Budget(watch=watch), terms.restrictions)
        if not reporter.has_reported:
            reporter.conclude()

    lz_genmove_analyze = partialmethod(_move_with_analysis, kata=False)
    kata_genmove_analyze = partialmethod(_move_with_analysis, kata=True)
    lz_analyze = partialmethod(_analyse, kata=False)
    kata_analyze = partialmethod(_analyse, kata=True)

    def _study(self, colour: str) -> Analysis:
        return self._player.search(side_named(colour), watch=lambda: self._channel.interrupted)


def _reply(decision: Decision) -> str:
    return "resign" if decision.resigns else format_move(decision.move)


def _summary(analysis: Analysis) -> str:
    score = format_score(round(analysis.black_lead, 1))
    return f"Black wins {analysis.black_win_rate:.1%}, {score}, {analysis.visits} visits"
