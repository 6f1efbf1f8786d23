"""The options that every searching command shares. Importing them must stay quick."""

import dataclasses
import enum
import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import loky
from typer import BadParameter, Option

from optimistree.app.levels import LEVELS, TOP_LEVEL, Level
from optimistree.app.machine import usable_memory

if TYPE_CHECKING:
    from optimistree.games.go.rules import Rules

DEFAULT_SECONDS = 2.0
DEFAULT_BUDGET = 10_000
DEFAULT_MISTAKES = 8
MAX_PLAYOUTS = 10**9
MAX_WORKERS = 65_536
MEGABYTE = 2**20


class Backend(enum.StrEnum):
    THREADS = "threads"
    RAY = "ray"


class Policy(enum.StrEnum):
    HEAVY = "heavy"
    LIGHT = "light"


class Algorithm(enum.StrEnum):
    OLOP = "olop"
    KL_OLOP = "kl-olop"
    OPD = "opd"
    HOO = "hoo"
    OP_MDP = "op-mdp"
    UCT = "uct"
    UNIFORM = "uniform"


class RulesName(enum.StrEnum):
    CHINESE = "chinese"
    JAPANESE = "japanese"
    AGA = "aga"
    NEW_ZEALAND = "new-zealand"
    TROMP_TAYLOR = "tromp-taylor"


def parse_memory(text: str | int) -> int:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d+)?) *(?:([KMGT])I?)?B?", str(text).strip().upper())
    if not match:
        raise BadParameter(f"{text!r} is not a size; write it like 500M or 2G")
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    most = usable_memory()
    if not MEGABYTE <= size <= most:
        raise BadParameter(f"{text} is not between 1M and the {most // MEGABYTE}M usable here")
    return size


def positive(number: float | None) -> float | None:
    if number is not None and not 0 < number < 10**6:
        raise BadParameter("must be above 0 and below a million")
    return number


def valid_komi(komi: float | None) -> float | None:
    if komi is not None and not abs(komi) <= 1000:
        raise BadParameter("must be between -1000 and 1000")
    return komi


def fraction(number: float | None) -> float | None:
    if number is not None and not 0 <= number <= 1:
        raise BadParameter("must be from 0 to 1")
    return number


def _pin(what: str) -> Any:
    return Option(min=1, max=MAX_PLAYOUTS, show_default="by measure", help=f"For studies: {what}.")


_default_memory = min(1024, usable_memory() // 4 // MEGABYTE)

Json = Annotated[bool, Option("--json", help="Print the report as JSON.")]


@dataclass(frozen=True, kw_only=True)
class PoolOptions:
    seconds: Annotated[
        float | None,
        Option(
            callback=positive,
            show_default=f"{DEFAULT_SECONDS:g}, or no limit with --playouts",
            help="Thinking time a move.",
        ),
    ] = None
    workers: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_WORKERS,
            show_default=f"{loky.cpu_count()}, or all of a cluster's free cores",
            help="The cores to run rollouts on.",
        ),
    ] = None
    address: Annotated[
        str | None,
        Option(help="A running Ray cluster, as HOST:PORT or auto. It implies --backend ray."),
    ] = None
    backend: Annotated[Backend, Option(help="Where rollouts run.")] = Backend.THREADS
    seed: Annotated[
        int | None,
        Option(min=0, show_default="random", help="With one worker and no clock, runs repeat."),
    ] = None
    memory: Annotated[
        int,
        Option(
            parser=parse_memory,
            metavar="SIZE",
            show_default=f"{_default_memory}M",
            help="The most that the tree may take.",
        ),
    ] = _default_memory * MEGABYTE
    batch: Annotated[int | None, _pin("the rollouts in a batch")] = None
    in_flight: Annotated[int | None, _pin("the rollouts in flight")] = None

    @property
    def on_ray(self) -> bool:
        return self.backend == Backend.RAY or self.address is not None


@dataclass(frozen=True, kw_only=True)
class PlanOptions(PoolOptions):
    budget: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_PLAYOUTS,
            show_default=f"{DEFAULT_BUDGET}, or no limit with --seconds",
            help="Calls of the model for each decision.",
        ),
    ] = None
    seconds: Annotated[
        float | None, Option(callback=positive, show_default="no limit", help="Time a decision.")
    ] = None
    workers: Annotated[
        int | None,
        Option(
            min=1,
            max=MAX_WORKERS,
            show_default="1, or all free cores on Ray",
            help="More pay off only where a step is costly.",
        ),
    ] = None
    algorithm: Annotated[Algorithm, Option(help="The planner.")] = Algorithm.UCT
    gamma: Annotated[float, Option(min=0.001, max=0.9999, help="The discount.")] = 0.9
    merge: Annotated[bool, Option("--merge", help="opd: expand a repeated state once.")] = False


@dataclass(frozen=True, kw_only=True)
class SearchOptions(PoolOptions):
    playouts: Annotated[
        int | None,
        Option(min=1, max=MAX_PLAYOUTS, show_default="no limit", help="New rollouts a move."),
    ] = None
    job: Annotated[
        int | None, _pin("the rollouts in a job; 1 keeps the whole tree in the root")
    ] = None
    virtual_loss: Annotated[
        float | None,
        Option(
            callback=fraction,
            show_default="the game's own",
            help="For studies: the share of a move's value that a rollout in flight forfeits.",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class GoOptions(SearchOptions):
    level: Annotated[
        int | None,
        Option(
            min=1,
            max=TOP_LEVEL,
            show_default=str(TOP_LEVEL),
            help=f"Strength, from 1 ({LEVELS[0].rank}) to {TOP_LEVEL} ({LEVELS[-1].rank}).",
        ),
    ] = None
    rules: Annotated[
        RulesName | None,
        Option(
            case_sensitive=False,
            show_default="chinese, or a record's own",
            help="For counting, ko and handicap points.",
        ),
    ] = None
    rollouts: Annotated[Policy, Option(help="The rollout policy.")] = Policy.HEAVY
    weights: Annotated[
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            resolve_path=True,
            show_default="the shipped ones",
            help="Priors from `train`. On a cluster, each node needs this path.",
        ),
    ] = None
    ponder: Annotated[bool, Option(help="Think on the opponent's time.")] = False
    resign: Annotated[bool, Option(help="Resign hopeless games.")] = True

    @property
    def rule_set(self) -> "Rules":
        from optimistree.games.go.rules import RULES

        return RULES[self.rules or RulesName.CHINESE]

    @property
    def strength(self) -> Level:
        return LEVELS[(self.level or TOP_LEVEL) - 1]

    def limits(self, *, on_a_clock: bool = False) -> tuple[int | None, float | None]:
        """The rollouts and the seconds for one move."""
        if self.playouts is not None:
            return self.playouts, self.seconds
        return self.strength.playouts, self.seconds or (None if on_a_clock else DEFAULT_SECONDS)


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(GoOptions):
    seconds: Annotated[
        float | None,
        Option(
            callback=positive,
            show_default="up to 1, and under a minute in all",
            help="Time for each position.",
        ),
    ] = None
    # These are for playing. Without their `Option`, the command line does not offer them.
    level: int | None = None
    ponder: bool = False
    resign: bool = True


def one_line(text: str | None) -> str | None:
    if text is not None and not (text.strip() and text.isprintable()):
        raise BadParameter("must be one line of text")
    return text


@dataclass(frozen=True, kw_only=True)
class GtpOptions(GoOptions):
    name: Annotated[str, Option(callback=one_line, help="The reply to `name`.")] = "optimistree"
    version: Annotated[
        str | None, Option(callback=one_line, show_default="ours", help="The reply to `version`.")
    ] = None
    log: Annotated[
        Path | None, Option(dir_okay=False, help="A file to add all traffic and statistics to.")
    ] = None
    save_games: Annotated[
        Path | None, Option(file_okay=False, help="A folder to keep each game in, as SGF.")
    ] = None


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a command's first argument, a dataclass, as an option."""
    first, *rest = inspect.signature(command).parameters.values()
    kind = inspect.Parameter.KEYWORD_ONLY
    shared = [
        inspect.Parameter(field.name, kind, default=field.default, annotation=field.type)
        for field in dataclasses.fields(first.annotation)
        if get_origin(field.type) is Annotated
    ]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def gather(**arguments: Any) -> None:
        command(first.annotation(**{p.name: arguments.pop(p.name) for p in shared}), **arguments)

    gather.__signature__ = inspect.Signature([*rest, *shared])  # type: ignore[attr-defined]
    gather.__annotations__ = {p.name: p.annotation for p in (*rest, *shared)}
    return gather
