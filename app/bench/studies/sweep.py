"""A study that repeats one measurement at each worker count, and keeps every run as it ends."""

import abc
import contextlib
import dataclasses
import itertools
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from optimistree.app.bench.measure import environment
from optimistree.app.bench.studies import report
from optimistree.app.bench.studies.options import SweepOptions
from optimistree.app.bench.studies.report import Layout, Point
from optimistree.app.bench.studies.subjects import BUILT_IN, long_trial, users_game
from optimistree.app.common.compiling import load_kernels
from optimistree.app.common.errors import UserError
from optimistree.app.common.files import new_name, own_folder, read_stored, write_whole
from optimistree.app.common.options import DEFAULT_SECONDS
from optimistree.app.common.plurals import counted
from optimistree.app.common.progress import progress_bar
from optimistree.app.common.startup import ACTOR_THREADS, open_pool
from optimistree.engine import Budget, CompiledGame, InlinePool, ProblemError
from optimistree.engine.loop.protocol import Pool
from optimistree.workers import Costs, Pins, SimulatedPool, ThreadPool
from optimistree.workers.ray.cluster import cluster_address

FORMAT = 1
WAIT_SECONDS = 120  # for a cluster's cores to come free
SIMULATED_CORES = 256
TIMING_SECONDS = 0.5
COSTS = ("rollout_ms", "call_ms", "job_ms", "handover_ms")
FREE_TO_CHANGE = ("cores", "workers", "output", "address", "problem")  # when a study resumes
UNSTATED = {"network": None, "handover_ms": None}  # in the files of the first release


class Study(abc.ABC):
    NAME: ClassVar[str]

    def __init__(self, options: SweepOptions, series: list[str]) -> None:
        self.options, self.series = options, series
        own = [users_game(name) for name in series if name not in BUILT_IN]
        if own and series[1:]:
            raise UserError("your own game needs a study to itself; give one --problem")
        self.own, self.compiled = bool(own), all(isinstance(game, CompiledGame) for game in own)

    def settle_costs(self, stored: dict[str, Any]) -> None:
        """A cost that is not given is that of the study which resumes, or else a measured one."""
        costs = {"call_ms": 1000 * Costs.call}
        if self.own and self.options.simulate and not stored:
            with ThreadPool(1, pins=Pins(job=1)) as pool:
                for budget in Budget(rollouts=2), Budget(seconds=TIMING_SECONDS):
                    long_trial(self.series[0], self.options, None).run(pool, budget)
            costs["rollout_ms"] = 1000 * (pool.pacer.rollout_seconds or TIMING_SECONDS)
            costs["job_ms"] = 1000 * pool.pacer.job_seconds
        costs |= {name: stored[name] for name in COSTS if name in stored}
        unset: Any = {name: ms for name, ms in costs.items() if not getattr(self.options, name)}
        self.options = dataclasses.replace(self.options, **unset)

    @property
    def sleep(self) -> float | None:
        """The seconds that a rollout is to sleep, on a real pool."""
        return None if self.options.simulate or not self.options.rollout_ms else self.costs.rollout

    def serial_rate(self, series: str) -> float:
        """Of one core with no messages: by the stated cost, or else measured beside each run."""
        if self.options.simulate or self.options.rollout_ms:
            return 1 / self.costs.rollout
        trial, pool = long_trial(series, self.options, None), InlinePool()
        trial.run(pool, Budget(rollouts=2))
        start = pool.now()
        return max(trial.run(pool, Budget(seconds=TIMING_SECONDS)), 1) / (pool.now() - start)

    @property
    def budget(self) -> Budget:
        playouts, seconds = self.options.playouts, self.options.seconds
        return Budget(rollouts=playouts, seconds=seconds or (None if playouts else DEFAULT_SECONDS))

    @property
    def costs(self) -> Costs:
        options = self.options
        given = {name[:-3]: ms / 1000 for name in COSTS if (ms := getattr(options, name))}
        return Costs(
            round_trip=options.round_trip_ms / 1000, stragglers=options.stragglers, **given
        )

    def simulated_pool(self, cores: int, pins: Pins | None = None) -> Pool:
        threads = self.options.threads or (ACTOR_THREADS if self.compiled else 1)
        seed = self.options.seed
        return SimulatedPool(cores, threads=threads, costs=self.costs, pins=pins, seed=seed)

    def terms(self) -> dict[str, Any]:
        """What must stay the same for runs to belong together."""
        chosen = dataclasses.asdict(self.options)
        chosen["backend"] = "ray" if self.options.on_ray else "threads"
        return {"suite": self.NAME} | {k: v for k, v in chosen.items() if k not in FREE_TO_CHANGE}

    def seed(self, repeat: int) -> int | None:
        return None if self.options.seed is None else self.options.seed + repeat

    @abc.abstractmethod
    def layout(self, series: list[str]) -> Layout: ...

    @abc.abstractmethod
    def warm_up(self, series: str, pool: Pool) -> None: ...

    @abc.abstractmethod
    def run(self, series: str, pool: Pool, repeat: int) -> dict[str, Any]: ...

    @abc.abstractmethod
    def summarise(self, runs: list[dict[str, Any]]) -> Point: ...


def run_sweep(study: Study, repeats: int, as_json: bool) -> None:
    with own_folder(study.options.output or new_name("studies")) as folder:
        try:
            _sweep(folder, study, repeats, as_json)
        except ProblemError as error:
            raise UserError(error) from None


def _sweep(folder: Path, study: Study, repeats: int, as_json: bool) -> None:
    index, stored = folder / "results.json", {}
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # `read_stored` says why
        stored = dict(json.loads(index.read_bytes())["terms"])
    study.settle_costs(stored)
    record = {"format": FORMAT, "terms": study.terms(), "environment": environment(), "runs": []}
    if index.exists():
        record["runs"] = read_stored(index, FORMAT, study.terms(), "runs", UNSTATED)
    elif any((folder / name).exists() for name in report.FILES):
        raise UserError(f"{folder} holds a report but no results.json; choose another --output")
    print(f"To resume after a stop, add: --output {folder}", file=sys.stderr)
    runs: Any = record["runs"]
    try:
        with contextlib.closing(_missing_runs(study, repeats, list(runs))) as missing:
            for run in missing:
                runs.append(run)
                write_whole(index, json.dumps(record).encode())
    finally:
        if runs:
            record["points"] = points = _points(study, runs)
            layout = study.layout(sorted({run["series"] for run in runs}))
            by_series = itertools.groupby(points, key=lambda point: point["series"])
            record["advice"] = {name: layout.advice(list(own)) for name, own in by_series}
            write_whole(index, json.dumps(record, indent=1).encode())
            print(json.dumps(record, indent=2)) if as_json else report.print_report(record, layout)
            report.write_files(folder, record, layout)
            print(f"The report is {folder / 'report.html'}", file=sys.stderr)


def _missing_runs(study: Study, repeats: int, had: list[Any]) -> Any:
    if not study.own:
        load_kernels()
    counts = _core_counts(study.options)
    done = {(run["series"], run["cores"], run["repeat"]) for run in had}
    with progress_bar() as bar:
        wanted = set(itertools.product(study.series, counts, range(repeats)))
        task = bar.add_task("", total=len(wanted), completed=len(wanted & done))
        for cores in counts:
            if not (missing := sorted((s, r) for s, c, r in wanted - done if c == cores)):
                continue
            with _exactly(cores, study) as pool:
                for name, group in itertools.groupby(missing, key=lambda pair: pair[0]):
                    bar.update(task, description=f"{name}, {counted(cores, 'core')}")
                    if bar.disable:
                        print(f"Measuring {name} on {counted(cores, 'core')}", file=sys.stderr)
                    study.warm_up(name, pool)
                    for _, repeat in group:
                        _wait_for(cores, pool)
                        figures = study.run(name, pool, repeat)
                        yield {"series": name, "cores": cores, "repeat": repeat} | figures
                        bar.advance(task)


def _core_counts(options: SweepOptions) -> list[int]:
    if options.cores:
        return sorted(set(map(int, options.cores.split(","))))
    most = options.workers or SIMULATED_CORES
    if not options.workers and not options.simulate:
        joins = options.on_ray and cluster_address(options.address)
        with open_pool(options if joins else SweepOptions()) as pool:
            most = pool.workers
    return sorted({2**power for power in range(most.bit_length())} | {most})


@contextlib.contextmanager
def _exactly(cores: int, study: Study) -> Iterator[Pool]:
    options = dataclasses.replace(study.options, workers=cores)
    pins = Pins(batch=options.batch, in_flight=options.in_flight, job=options.job)
    if options.simulate:
        yield study.simulated_pool(cores, pins)
        return
    with open_pool(options, compiled=study.compiled, threads=options.threads, pins=pins) as pool:
        _wait_for(cores, pool)
        yield pool


def _wait_for(cores: int, pool: Pool) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while pool.workers < cores:
        if time.monotonic() > deadline:
            raise UserError(f"only {pool.workers} of {cores} cores came free in {WAIT_SECONDS} s")
        time.sleep(0.05)
        pool.collect(0)


def _points(study: Study, runs: list[dict[str, Any]]) -> list[Point]:
    groups: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for run in runs:
        groups.setdefault((run["series"], run["cores"]), []).append(run)
    return [
        {"series": series, "cores": cores, "runs": len(group)} | study.summarise(group)
        for (series, cores), group in sorted(groups.items())
    ]
