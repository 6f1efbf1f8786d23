import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from optimistree.engine.loop.attempts import Attempts, attempt


def failing(times):
    calls = []

    def function(x):
        calls.append(x)
        if len(calls) <= times:
            raise OSError("busy")
        return 2 * x

    return function, calls


def asynchronous(function):
    async def wrapped(*arguments):
        await asyncio.sleep(0)
        return function(*arguments)

    return wrapped


@pytest.mark.parametrize("seconds", [None, 60])
@pytest.mark.parametrize("kind", [lambda function: function, asynchronous])
def test_a_failure_is_retried_and_then_raised_or_skipped(kind, seconds, caplog):
    function, calls = failing(2)
    assert attempt(Attempts(seconds, retries=2), kind(function), 4) == 8
    assert calls == [4, 4, 4]
    with pytest.raises(OSError, match="busy"):
        attempt(Attempts(seconds, retries=1), kind(failing(2)[0]), 4)
    assert attempt(Attempts(seconds, 1, skip=True), kind(failing(2)[0]), 4, skipped=-1) == -1
    assert "skipping an evaluation after OSError('busy')" in caplog.text


@pytest.mark.parametrize("seconds", [None, 60])
def test_an_exit_is_never_skipped_and_leaves_the_event_loop_running(seconds):
    for function in sys.exit, asynchronous(sys.exit):
        with pytest.raises(SystemExit):
            attempt(Attempts(seconds, skip=True), function)
    assert attempt(Attempts(60), asynchronous(abs), -1) == 1


def test_a_hung_plain_call_is_left_behind():
    release = threading.Event()
    with pytest.raises(TimeoutError, match=r"more than 0\.01 s"):
        attempt(Attempts(0.01), release.wait)
    release.set()


def test_a_hung_async_call_is_cancelled():
    cancelled = threading.Event()

    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert attempt(Attempts(0.3, skip=True), hang) is None
    assert cancelled.wait(60)


def test_calls_from_many_threads_share_one_event_loop():
    barrier = asyncio.Barrier(4)
    with ThreadPoolExecutor(4) as threads:
        places = threads.map(lambda _: attempt(Attempts(60), barrier.wait), range(4))
    assert sorted(places) == [0, 1, 2, 3]


def test_it_works_inside_a_running_event_loop():
    async def notebook_cell():
        return attempt(Attempts(), asynchronous(abs), -3)

    assert asyncio.run(notebook_cell()) == 3


@pytest.mark.parametrize("options", [{"seconds": 0}, {"seconds": "1"}, {"retries": -1}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=f"{min(options)} must be"):
        Attempts(**options)
