"""`optimistree bench`: repeat each measurement, and report the medians."""

import contextlib
import functools
import json
import statistics
from collections.abc import Callable
from typing import Any

import loky

from optimistree.app.bench.measure import Row, environment
from optimistree.app.bench.speed import bbob, in_flight, library, network, rollouts, search
from optimistree.app.common.compiling import compile_progress, load_kernels
from optimistree.app.common.errors import UserError
from optimistree.app.common.go_startup import open_player
from optimistree.app.common.options import DEFAULT_SECONDS, GoOptions, SearchOptions
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.startup import open_go_pool
from optimistree.app.common.tables import print_table

COLUMNS = {"rollouts": rollouts.COLUMNS, "search": search.COLUMNS, "network": network.COLUMNS}


def run_bench(
    options: SearchOptions,
    suites: list[str],
    *,
    sizes: list[int],
    repeats: int,
    peer: str | None,
    as_json: bool,
) -> None:
    report: dict[str, Any] = {"setting": _setting(options, repeats, peer)}
    try:
        for suite in suites:
            if suite in ("library", "tutorial"):
                library.run(report, suite, options, repeats)
                continue
            load_kernels()
            with contextlib.ExitStack() as stack:
                measure: Callable[..., Row] = rollouts.measure
                if suite == "search":
                    pool = stack.enter_context(open_go_pool(options))
                    measure = functools.partial(search.measure, pool=pool)
                elif isinstance(options, GoOptions):
                    pool = stack.enter_context(open_player(options)).pool()
                    measure = functools.partial(network.measure, pool=pool)
                bar = stack.enter_context(progress_bar())
                seconds = options.seconds or DEFAULT_SECONDS
                for size in bar.track(sizes, description=suite):
                    runs = [measure(size, options, seconds, peer) for _ in range(repeats)]
                    medians = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
                    report.setdefault(suite, []).append({"size": size, **medians, "runs": runs})
    finally:
        if len(report) > 1:
            print(json.dumps(report, indent=2)) if as_json else _print_tables(report)


def run_bbob(instances: int, as_json: bool) -> None:
    if (report := bbob.measure(instances)) is None:
        raise UserError("this benchmark needs COCO's functions: pip install coco-experiment")
    print(json.dumps(report, indent=2) if as_json else bbob.describe(report))


def run_in_flight(problems: int, as_json: bool) -> None:
    with compile_progress():
        report = in_flight.measure(problems)
    print(json.dumps(report, indent=2) if as_json else in_flight.describe(report))


def _setting(options: SearchOptions, repeats: int, peer: str | None) -> dict[str, Any]:
    return {
        **environment(),
        "backend": "ray" if options.on_ray else "threads",
        "workers": options.workers or ("all free" if options.address else loky.cpu_count()),
        "repeats": repeats,
        "peer": peer,
    }


def _print_tables(report: dict[str, Any]) -> None:
    for suite, columns in COLUMNS.items():
        if rows := report.get(suite):
            cells = [
                [label, *(format(row[key], style) for row in rows)]
                for key, (label, style) in columns.items()
                if key in rows[0]
            ]
            print_table([suite, *(f"{row['size']}x{row['size']}" for row in rows)], cells, [suite])
    if "library" in report:
        print_table(library.HEADS, map(library.cells, report["library"]), ["library", "against"])
    for name, describe in (("in_flight", in_flight.describe), ("bbob", bbob.describe)):
        if name in report:
            print(describe(report[name]), end="\n\n")
    setting = (f"{name} {value}" for name, value in report["setting"].items() if value is not None)
    print(f"Medians; {', '.join(setting)}")
