"""`kata-raw-nn`: a network's outputs as KataGo prints them, for White and from the top row down."""

import functools
import math
from pathlib import Path

from optimistree.app.gtp.arguments import GtpError, number, refusing
from optimistree.app.gtp.session import Session
from optimistree.games.go.network.leaves import SYMMETRIES
from optimistree.games.go.network.network import load_network
from optimistree.games.go.network.outputs import ROOT_OPTIMISM
from optimistree.games.go.network.raw import Raw, evaluate_raw


class NetworkCommands:
    def __init__(self, session: Session) -> None:
        self._session, self._load = session, functools.lru_cache(1)(load_network)

    def kata_raw_nn(self, symmetry: str, optimism: str = str(ROOT_OPTIMISM)) -> str:
        chosen = [each for each in range(SYMMETRIES) if symmetry.lower() in (str(each), "all")]
        if not chosen:
            raise GtpError(f"syntax error: the symmetry is 0 to 7 or all, not {symmetry!r}")
        if not 0 <= (share := number(optimism)) <= 1:
            raise GtpError(f"syntax error: optimism is from 0 to 1, not {optimism!r}")
        game, options, lines = self._session.game, self._session.player.options, []
        if options.network is None:
            raise GtpError("there is no network; start the engine with --network FILE")
        with refusing("cannot run the network"):
            network = self._load(Path(options.network))
            for each in chosen:
                raw = evaluate_raw(
                    network,
                    game,
                    game.to_move,
                    symmetry=each,
                    optimism=share,
                    device=options.device,
                )
                lines += [f"symmetry {each}", *_format(raw)]
        return "\n".join(lines).rstrip()


def _format(raw: Raw) -> list[str]:
    """With no empty line, which would end the reply."""
    values = raw.values
    return [
        f"whiteWin {values.loss:.6f}",
        f"whiteLoss {values.win:.6f}",
        f"noResult {max(0.0, 1 - values.win - values.loss):.6f}",
        f"whiteLead {-values.lead:.3f}",
        f"whiteScoreSelfplay {-values.score:.3f}",
        f"whiteScoreSelfplaySq {values.square:.3f}",
        f"varTimeLeft {values.time_left:.3f}",
        f"shorttermWinlossError {values.win_error:.3f}",
        f"shorttermScoreError {values.score_error:.3f}",
        "policy",
        *("".join(map(_format_chance, row)) for row in raw.policy[::-1]),
        f"policyPass {_format_chance(raw.passing)}",
        "whiteOwnership",
        *("".join(f"{-owned:9.7f} " for owned in row) for row in raw.ownership[::-1]),
    ]


def _format_chance(chance: float) -> str:
    return "    NAN " if math.isnan(chance) else f"{chance:8.6f} "
