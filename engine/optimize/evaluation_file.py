"""A search's evaluations as JSON Lines: the space, and then a line for each one as it ends.

A line that was cut short is not JSON, so it can never pass for a whole one with a shorter number.
"""

import contextlib
import io
import json
import math
import os
import shutil
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from optimistree.engine.optimize.optimizer import Evaluation, Optimizer
from optimistree.engine.optimize.parameters import Discrete, Real
from optimistree.engine.optimize.spaces import Box, Cells
from optimistree.engine.optimize.values import Callback

FORMAT = 1

Axes = dict[str, Real | Discrete] | list[Real]


@contextlib.contextmanager
def recording(file: str | os.PathLike[str], optimizer: Optimizer) -> Iterator[Callback]:
    """Resume from the file, and yield a callback that adds to it."""

    def record(x: Any, value: float) -> None:
        point = x.tolist() if isinstance(x, np.ndarray) else x
        line = {"point": point, "value": None if math.isnan(value) else value}
        print(json.dumps(line | {"step": optimizer.steps}), file=stream, flush=True)

    path, axes = Path(file).expanduser().resolve(), _axes(optimizer.space)
    header = _header(axes)
    with _locked(path):
        content = path.read_bytes() if path.exists() else b""
        lines = _whole_lines(content, header)
        optimizer.resume(_evaluations(path, lines, header, axes))
        if (whole := "".join(lines).encode()) != content:
            _replace(path, whole)
        with path.open("a", encoding="utf-8", newline="\n") as stream:
            yield record


def _axes(space: Box | Cells) -> Axes:
    if space.parameters:
        return space.parameters.axes
    if isinstance(space, Box):
        return [Real(low, high) for low, high in space.given.tolist()]
    raise ValueError("file= needs bounds or named parameters; with a partition, pickle the search")


def _header(axes: Axes) -> str:
    space: Any
    if isinstance(axes, dict):
        space = {name: axis.describe() for name, axis in axes.items()}
    else:
        space = [[axis.low, axis.high] for axis in axes]
    try:
        return json.dumps({"format": FORMAT, "space": space}) + "\n"
    except TypeError as error:
        raise ValueError(
            f"file= cannot hold these choices ({error}). List names, and look them up yourself"
        ) from None


def _locked(path: Path) -> contextlib.AbstractContextManager[Any]:
    """A lock ends with its process."""
    import filelock

    try:
        return filelock.FileLock(f"{path}.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another search is writing to {path}; give this one its own") from None


def _whole_lines(content: bytes, header: str) -> list[str]:
    """Each with its newline, and without a last one that a crash cut short."""
    text = unicodedata.normalize("NFC", content.decode(json.detect_encoding(content), "replace"))
    if header.startswith(text.strip()):
        return [header]
    lines = [line.rstrip() + "\n" for line in io.StringIO(text.rstrip(), newline=None)]
    if lines[1:] and lines[-1].count("{") > lines[-1].count("}"):
        try:
            json.loads(lines[-1])
        except ValueError:
            lines.pop()
    return lines


def _evaluations(path: Path, lines: list[str], header: str, axes: Axes) -> list[Evaluation]:
    (_, first), *rest = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    _check_header(path, first, json.loads(header)["space"])
    evaluations = []
    for number, line in rest:
        try:
            evaluations.append(_evaluation(json.loads(line), axes))
        except (ValueError, TypeError, KeyError) as error:
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path}, line {number}, is not an evaluation: {getattr(reason, 'msg', reason)}. "
                "Mend the line, or delete it"
            ) from None
    return evaluations


def _check_header(path: Path, line: str, space: Any) -> None:
    try:
        version, theirs = (json.loads(line)[key] for key in ("format", "space"))
    except (ValueError, TypeError, KeyError):
        raise ValueError(
            f"{path} is not a file of evaluations, whose first line is JSON that gives its format "
            "and its space. Choose another file"
        ) from None
    if version != FORMAT:
        raise ValueError(f"{path} has format {version!r}, and not {FORMAT}; upgrade optimistree")
    if theirs != space:
        raise ValueError(
            f"{path} holds evaluations of another space: {json.dumps(theirs)}, and not "
            f"{json.dumps(space)}. Search that one, or choose another file"
        )


def _evaluation(stored: Any, axes: Axes) -> Evaluation:
    point, value = stored["point"], stored["value"]
    if len(point) != len(axes):
        raise ValueError(f"its point has {len(point)} parameters, and not {len(axes)}")
    if isinstance(axes, dict):
        point = {name: axis.read(point[str(name)]) for name, axis in axes.items()}
    else:
        point = np.array([axis.read(each) for axis, each in zip(axes, point, strict=True)])
    step = int(stored["step"]) if "step" in stored else 0
    return Evaluation(point, math.nan if value is None else float(value), step)


def _replace(path: Path, content: bytes) -> None:
    """In one step, so that a crash leaves the old file or the new."""
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)
