"""An analysis in the protocol's fields. Grids go row by row from the top left."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optimistree.app.analysis.fields import Json
from optimistree.app.analysis.queries import Query
from optimistree.games.go import Analysis, CandidateMove, Game, Player, format_move
from optimistree.games.go.player.rollout_analysis import FEWEST_FOR_A_MOVE
from optimistree.games.go.rules.board import PASS

ROLLOUTS_A_VISIT = FEWEST_FOR_A_MOVE  # clients choose their numbers of visits for a network

Grid = NDArray[Any]


@dataclass(frozen=True)
class Reporter:
    query: Query
    game: Game  # at the turn that is searched
    player: Player

    def report(self, analysis: Analysis) -> Json:
        tried = [candidate for candidate in analysis.candidates if candidate.visits]
        moves = [info for candidate in tried for info in self._move_infos(candidate)]
        reply: Json = {
            "moveInfos": [info | {"order": order} for order, info in enumerate(moves)],
            "rootInfo": {
                "currentPlayer": analysis.side.upper(),
                "visits": self._visits(analysis.visits),
                **self._figures(tried or [analysis.best]),
                **self._hashes(),
            },
        }
        if self.query.ownership:
            reply["ownership"] = self._ownership(analysis.ownership)
        return reply

    def _move_infos(self, candidate: CandidateMove) -> Iterator[Json]:
        """A network's search tries one of the moves that symmetry makes equal, for them all."""
        game, query, visits = self.game, self.query, self._visits(candidate.visits)
        images = dict[int, Grid]()
        for mapping in self._symmetries():
            images.setdefault(mapping[game.point_of(candidate.move)], mapping)
        line = list(map(game.point_of, candidate.line[: 1 + query.settings.line_length]))
        owned = self.player.ownership_after(candidate.move) if query.moves_ownership else None
        for point, mapping in images.items():
            info = {
                "move": (move := format_move(game.move_at(int(point)))),
                "visits": visits,
                "edgeVisits": visits,
                **(figures := self._figures([candidate])),
                "scoreMean": figures["scoreLead"],
                "lcb": self._rate(candidate.least_win_rate),
                "prior": round(candidate.prior / len(images), 8),
                "pv": [format_move(game.move_at(each)) for each in mapping[line].tolist()],
            }
            if move != format_move(candidate.move):
                info["isSymmetryOf"] = format_move(candidate.move)
            if owned is not None:
                by_point = np.zeros(len(mapping))
                by_point[mapping[game.points]] = owned
                info["ownership"] = self._ownership(by_point[game.points])
            yield info

    def _symmetries(self) -> Iterator[Grid]:
        """Those that the search has used, the identity first. Each gives every point's image."""
        game, stones = self.game, self.game.stones
        used = self.player.options.network and not self.query.restrictions
        for points, turned in zip(_turns(game.points), _turns(stones), strict=True):
            if np.array_equal(turned, stones):
                mapping = np.full(game.points.max() + 1, PASS)
                mapping[game.points] = points
                yield mapping
            if not used or any(game.captures.values()):
                return

    def _figures(self, candidates: list[CandidateMove]) -> Json:
        """Their mean, by visits."""
        rows = [(each.win_rate, each.lead, each.spread) for each in candidates]
        weights = [each.visits or 1 for each in candidates]
        rate, lead, spread = np.average(rows, axis=0, weights=weights).tolist()
        return {
            "winrate": self._rate(rate),
            "scoreLead": round(lead if self._is_for_mover else -lead, 4),
            "scoreStdev": round(spread, 4),
        }

    def _hashes(self) -> Json:
        game, side = self.game, self.game.to_move
        marks = game.stones + 2 * (game.points == game.board(side)[0]["ko"])
        texts = [side.encode() + each.astype(np.int8).tobytes() for each in _turns(marks)]
        hashes = [hashlib.blake2b(text, digest_size=16).hexdigest().upper() for text in texts]
        return {"thisHash": hashes[0], "symHash": min(hashes)}

    @property
    def _is_for_mover(self) -> bool:
        return self.query.settings.viewpoint in (None, self.game.to_move)

    def _rate(self, movers: float) -> float:
        return round(movers if self._is_for_mover else 1 - movers, 6)

    def _visits(self, made: int) -> int:
        return made if self.player.options.network else -(-made // ROLLOUTS_A_VISIT)

    def _ownership(self, blacks: Grid) -> list[float]:
        sign = 1 if (self.query.settings.viewpoint or self.game.to_move) == "b" else -1
        return from_the_top(np.round(sign * blacks, 3))


def from_the_top(grid: Grid) -> list[float]:
    return list(grid[::-1].ravel().tolist())


def _turns(grid: Grid) -> list[Grid]:
    """Under each of the square's eight symmetries, the identity first."""
    return [np.rot90(each, quarters) for each in (grid, grid.T) for quarters in range(4)]
