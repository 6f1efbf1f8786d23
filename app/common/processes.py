"""Other programs: their command lines, and the CPU time of all their processes."""

import contextlib
import os
import shlex
import shutil

import psutil

from optimistree.app.common.errors import UserError


def split_command(command: str) -> list[str]:
    """The words of a command whose program exists. No shell is involved."""
    try:
        # On Windows a backslash belongs to a path, and escapes nothing.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise UserError(f"cannot read the command {command!r}: {error}") from None
    program = shutil.which(os.path.expanduser(words[0])) if words else None  # noqa: PTH111
    if program is None:
        raise UserError(f"cannot run {command!r}: no such program; give its full path")
    return [program, *words[1:]]


def family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def cpu_seconds(process: psutil.Process) -> float:
    """User and system time so far, of a process and of its descendants, ended ones too."""
    total = 0.0
    for member in family(process):
        with contextlib.suppress(psutil.Error):
            times = member.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
