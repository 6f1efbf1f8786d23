"""Compiling on another core. Numba compiles one function at a time, so that takes a process.

A child passes its work on through the cache. Whatever it leaves undone, its parent compiles.
"""

import atexit
import contextlib
import os
import pickle
import pkgutil
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import loky
import numba

from optimistree.engine.kernels import cache
from optimistree.engine.kernels.internals import before_loading, is_cached

PATIENCE = 30.0  # seconds


def start_child(main: Callable[[], None], **options: Any) -> "subprocess.Popen[Any]":
    """Unlike `multiprocessing`, this neither forks nor runs the user's script again."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {main.__module__} import {main.__name__} as f; f()"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **options,
    )


def compile_ahead(function: Any, *examples: Any) -> None:
    """Have a child compile an entry for arguments like these, while this process goes on."""
    signature = tuple(map(numba.typeof, examples))
    if is_cached(function, signature) or not cache.is_writable():
        return
    if loky.cpu_count() == 1 or hasattr(sys, "frozen"):  # then sys.executable is the user's program
        return
    with contextlib.suppress(OSError):
        child = start_child(_compile, stdout=subprocess.DEVNULL)

        def finish(seconds: float) -> None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(seconds)
            child.kill()
            child.wait()

        atexit.register(finish, 0)
        before_loading(function, lambda: finish(PATIENCE))
        assert child.stdin
        with child.stdin:
            pickle.dump((f"{function.__module__}:{function.__name__}", signature), child.stdin)


def _compile() -> None:
    name, signature = pickle.load(sys.stdin.buffer)
    pkgutil.resolve_name(name).compile(signature)
    os._exit(0)  # its parent may be waiting, and Python is slow to free what Numba has made
