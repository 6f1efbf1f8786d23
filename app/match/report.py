"""A match's outcomes, summed up for programs and for people."""

from typing import Any

from optimistree.app.common.errors import printable
from optimistree.app.common.intervals import (
    SPRT_BOUND,
    describe_elo,
    elo,
    log_likelihood_ratio,
)
from optimistree.app.common.plurals import counted
from optimistree.app.match.folder import MatchFolder, Outcome
from optimistree.games.go.player.values import wilson_interval


def sequential_test(outcomes: list[Outcome], elo0: float, elo1: float) -> dict[str, Any]:
    """Games count in the order they began, or quick wins would count before slow losses."""
    by_number = {outcome.number: outcome.points for outcome in outcomes}
    games, points, ratio = 0, 0.0, 0.0
    while games + 1 in by_number and abs(ratio) < SPRT_BOUND:
        games += 1
        points += by_number[games]
        ratio = log_likelihood_ratio(points, games, elo0, elo1)
    accepted = elo1 if ratio >= SPRT_BOUND else elo0 if ratio <= -SPRT_BOUND else None
    return {"elo0": elo0, "elo1": elo1, "games": games, "llr": ratio, "accepted": accepted}


def summarise(folder: MatchFolder, sprt: tuple[float, float] | None) -> dict[str, Any]:
    outcomes = sorted(folder.outcomes, key=lambda outcome: outcome.number)
    games, points = len(outcomes), sum(outcome.points for outcome in outcomes)
    interval = wilson_interval(points, games)
    played = [outcome.digest for outcome in outcomes if outcome.how != "forfeit"]
    return {
        "a": _side(folder.terms.a, outcomes, "a"),
        "b": _side(folder.terms.b, outcomes, "b"),
        "size": folder.terms.size,
        "komi": folder.terms.komi,
        "games": games,
        "draws": sum(outcome.points == 0.5 for outcome in outcomes),
        "win_rate": points / games,
        "win_rate_interval": interval,
        "elo": elo(points / games),
        "elo_interval": [elo(bound) for bound in interval],
        "sprt": sequential_test(outcomes, *sprt) if sprt else None,
        "repeated_games": len(played) - len(set(played)),
        "incidents": [
            {"game": o.number, "kind": o.how, "note": o.note} for o in outcomes if o.note
        ],
        "folder": str(folder.path),
    }


def _side(command: str, outcomes: list[Outcome], name: str) -> dict[str, Any]:
    wins = [outcome for outcome in outcomes if outcome.points == (name == "a")]
    seconds = sum(outcome.cpu_seconds[name] for outcome in outcomes)
    thinking = sum(outcome.thinking_seconds[name] for outcome in outcomes)
    return {
        "name": outcomes[-1].names.get(name, ""),
        "command": command,
        "wins": len(wins),
        "wins_as_black": sum(outcome.number % 2 == (name == "a") for outcome in wins),
        "cpu_seconds": seconds,
        "thinking_seconds_per_game": thinking / len(outcomes),
        "cpu_seconds_per_move": seconds / max(1, sum(outcome.moves[name] for outcome in outcomes)),
    }


def describe(summary: dict[str, Any]) -> str:
    lines = []
    for name in "ab":
        side = summary[name]
        lines += [
            f"{name.upper()}: {side['name'] or 'unnamed'}",
            f"   won {side['wins']} ({side['wins_as_black']} as Black); "
            f"CPU {side['cpu_seconds']:.1f} s, {side['cpu_seconds_per_move']:.3f} s a move; "
            f"thought {side['thinking_seconds_per_game']:.1f} s a game",
        ]
    lines += _strength(summary)
    if test := summary["sprt"]:
        verdict = "undecided" if test["accepted"] is None else f"accepts {test['accepted']:+g} Elo"
        lines.append(
            f"SPRT of {test['elo0']:+g} against {test['elo1']:+g} Elo: {verdict} after "
            f"{test['games']} games (ratio {test['llr']:+.2f}, bounds ±{SPRT_BOUND:.2f})"
        )
    if summary["repeated_games"]:
        lines.append(
            f"Games that repeat an earlier one: {summary['repeated_games']}. The intervals are too "
            "narrow; use {game} as each program's seed."
        )
    lines += [f"Game {i['game']}, {i['kind']}: {i['note']}" for i in summary["incidents"]]
    return printable("\n".join([*lines, f"The games are in {summary['folder']}"]))


def _strength(summary: dict[str, Any]) -> list[str]:
    rate, (low, high) = summary["win_rate"], summary["win_rate_interval"]
    bounds = " to ".join(map(describe_elo, (low, high)))
    draws = f", {summary['draws']} drawn" if summary["draws"] else ""
    return [
        f"A's win rate over {counted(summary['games'], 'game')}{draws}: {rate:.1%} "
        f"(95%: {low:.1%} to {high:.1%})",
        f"A's lead in Elo: {describe_elo(rate)} (95%: {bounds})",
    ]
