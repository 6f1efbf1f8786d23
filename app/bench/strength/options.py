"""The options of `bench techniques` and `bench tune`."""

import enum
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from optimistree.app.common.parsing import positive


class Technique(enum.StrEnum):
    HEAVY_ROLLOUTS = "heavy-rollouts"
    PRIORS = "priors"
    RAVE = "rave"
    WIDENING = "widening"
    TREE_REUSE = "tree-reuse"
    DYNAMIC_KOMI = "dynamic-komi"


@dataclass(frozen=True, kw_only=True)
class SelfPlayOptions:
    games: Annotated[int, Option(min=1, max=10**7, help="How many to play.")] = 100
    size: Annotated[int, Option(min=2, max=19, help="The board size.")] = 9
    seconds: Annotated[float, Option(callback=positive, help="Time a move, on one core.")] = 0.05
    in_flight: Annotated[
        int, Option(min=1, max=1024, help="The rollouts chosen before any is backed up.")
    ] = 1
    seed: Annotated[int | None, Option(min=0, show_default="random", help="For the games.")] = None
