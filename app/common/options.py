"""The options that every searching command shares. Importing them must stay quick."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import loky
from typer import Option

from optimistree.app.common.errors import UserError
from optimistree.app.common.machine import usable_memory
from optimistree.app.common.networks import resolve_network
from optimistree.app.common.parsing import MEGABYTE, parse_memory, positive

if TYPE_CHECKING:
    from optimistree.games.go import PlayerOptions, Rules

# These repeat what `games.go` says, because importing that would delay `--help`.
DEFAULT_SECONDS, TOP_LEVEL, LOWEST_RANK = 2.0, 11, "about 20 kyu"
MOVES_PER_POINT = 5  # a game between programs that lasts so long is counted as it stands
DEFAULT_MISTAKES = 8
MAX_PLAYOUTS = 10**9
MAX_WORKERS = 65_536
GPU_DEVICES = ("cuda", "tensorrt", "rocm", "migraphx")  # those that Ray counts as GPUs

Backend = Literal["threads", "ray"]
Policy = Literal["heavy", "light"]
Colour = Literal["black", "white"]
RulesName = Literal["chinese", "japanese", "aga", "new-zealand", "tromp-taylor"]

_default_memory = min(1024, usable_memory() // 4 // MEGABYTE)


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
    backend: Annotated[Backend, Option(help="Where rollouts run.")] = "threads"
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

    @property
    def on_ray(self) -> bool:
        return self.backend == "ray" or self.address is not None


@dataclass(frozen=True, kw_only=True)
class SearchOptions(PoolOptions):
    playouts: Annotated[
        int | None,
        Option(
            min=1, max=MAX_PLAYOUTS, show_default="no limit", help="New rollouts a move, or visits."
        ),
    ] = None


Device = Annotated[
    str, Option(help="For the network: cpu, or one of ONNX Runtime's, such as cuda or coreml.")
]


@dataclass(frozen=True, kw_only=True)
class GoOptions(SearchOptions):
    network: Annotated[
        str | None,
        Option(
            metavar="FILE|NAME|none",
            show_default="the one fetched last, if any",
            help="A KataGo network, in place of rollouts. See `optimistree network`.",
        ),
    ] = None
    device: Device = "cpu"
    level: Annotated[
        int | None,
        Option(
            min=1,
            max=TOP_LEVEL,
            show_default="the highest",
            help=f"Strength, from 1 ({LOWEST_RANK}) to {TOP_LEVEL}, which needs a network.",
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
    rollouts: Annotated[Policy, Option(help="The rollout policy.")] = "heavy"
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
        from optimistree.games.go import RULES

        return RULES[self.rules or "chinese"]

    @functools.cached_property
    def network_file(self) -> Path | None:
        """Options for rollouts ask for rollouts, whatever network was fetched."""
        for_rollouts = self.weights or self.rollouts != "heavy"
        return resolve_network(self.network or ("none" if for_rollouts else None))

    @property
    def gpus(self) -> int:
        """For each Ray actor."""
        return int(self.device.lower() in GPU_DEVICES)

    @property
    def top_level(self) -> int:
        return TOP_LEVEL - (self.network_file is None)

    def for_player(self) -> "PlayerOptions":
        from optimistree.games.go import PlayerOptions

        if self.network_file is None and (self.level == TOP_LEVEL or self.device != "cpu"):
            what = f"level {TOP_LEVEL}" if self.level == TOP_LEVEL else f"--device {self.device}"
            raise UserError(f"{what} needs a network; run `optimistree network get`")
        return PlayerOptions(
            playouts=self.playouts,
            seconds=self.seconds,
            level=self.level,
            seed=self.seed,
            memory=self.memory,
            weights=self.weights,
            heavy=self.rollouts == "heavy",
            ponder=self.ponder,
            resign=self.resign,
            network=self.network_file,
            device=self.device,
        )
