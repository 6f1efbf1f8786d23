"""The options of the suites that time one machine."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import BadParameter, Option

from optimistree.app.common.options import Device, GoOptions, PoolOptions, SearchOptions
from optimistree.app.common.parsing import Json, Repeats, with_options

Sizes = Annotated[
    list[int] | None, Option("--size", min=2, max=19, show_default="9 and 19", help="Repeatable.")
]
Peer = Annotated[
    str | None,
    Option(
        metavar="COMMAND",
        help="A program to time side by side; {size} and {playouts} are filled in.",
    ),
]


@with_options
def both(
    options: SearchOptions,
    context: typer.Context,
    sizes: Sizes = None,
    repeats: Repeats = 3,
    as_json: Json = False,
) -> None:
    """Measure speed and scaling. With no suite, it runs rollouts and search."""
    if context.invoked_subcommand is None:
        _time(options, ["rollouts", "search"], sizes, repeats, None, as_json)
    elif (options, sizes or None, repeats, as_json) != (SearchOptions(), None, 3, False):
        raise BadParameter(f"put the options after {context.invoked_subcommand}")


@with_options
def rollouts(
    options: SearchOptions,
    sizes: Sizes = None,
    repeats: Repeats = 3,
    peer: Peer = None,
    as_json: Json = False,
) -> None:
    """Go's rollouts alone, on one core."""
    _time(options, ["rollouts"], sizes, repeats, peer, as_json)


@with_options
def search(
    options: SearchOptions,
    sizes: Sizes = None,
    repeats: Repeats = 3,
    peer: Peer = None,
    as_json: Json = False,
) -> None:
    """Go's whole search, on one worker and on all."""
    _time(options, ["search"], sizes, repeats, peer, as_json)


@with_options
def network(
    options: PoolOptions,
    network: Annotated[str, Option(metavar="FILE|NAME", help="A KataGo network.")],
    device: Device = "cpu",
    sizes: Sizes = None,
    repeats: Repeats = 3,
    peer: Annotated[
        str | None,
        Option(
            metavar="COMMAND",
            help="KataGo's `gtp` on one thread, to time side by side; {network} is filled in.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """A network's evaluations in a search, on one worker and on all."""
    from optimistree.app.bench.speed.command import run_bench

    shared = GoOptions(network=network, device=device, **asdict(options))
    if shared.network_file is None:
        raise BadParameter("this suite needs one", param_hint="--network")
    run_bench(
        shared, ["network"], sizes=sizes or [9, 19], repeats=repeats, peer=peer, as_json=as_json
    )


@with_options
def library(options: SearchOptions, repeats: Repeats = 3, as_json: Json = False) -> None:
    """The Python library, beside the peers that are installed."""
    _time(options, ["library"], None, repeats, None, as_json)


@with_options
def tutorial(options: SearchOptions, repeats: Repeats = 3, as_json: Json = False) -> None:
    """The part of the library suite that times the optimisers and the bandits."""
    _time(options, ["tutorial"], None, repeats, None, as_json)


def bbob(
    instances: Annotated[int, Option(min=1, max=100, help="Of each function.")] = 15,
    as_json: Json = False,
) -> None:
    """The targets that the optimisers reach on COCO's 24 functions."""
    from optimistree.app.bench.speed.command import run_bbob

    run_bbob(instances, as_json)


def in_flight(
    problems: Annotated[int, Option(min=2, max=100_000, help="Random trees to plan in.")] = 250,
    as_json: Json = False,
) -> None:
    """What OLOP loses with 64 episodes in flight."""
    from optimistree.app.bench.speed.command import run_in_flight

    run_in_flight(problems, as_json)


def _time(
    options: SearchOptions,
    suites: list[str],
    sizes: list[int] | None,
    repeats: int,
    peer: str | None,
    as_json: bool,
) -> None:
    if peer and "{playouts}" not in peer:
        raise BadParameter("the command needs {playouts}", param_hint="--peer")
    from optimistree.app.bench.speed.command import run_bench

    run_bench(options, suites, sizes=sizes or [9, 19], repeats=repeats, peer=peer, as_json=as_json)
