import signal
import subprocess
import sys

import pytest
from programs import needs_signals

SWALLOWED = """
import signal, sys, time
from optimistree.app.common.signals import stopping_on_signals

class Swallower:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

with stopping_on_signals():
    try:
        Swallower()
        for _ in range(2000):
            time.sleep(0.01)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        print("kept")
"""


@needs_signals
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_that_comes_in_a_callback_still_stops_the_command(number):
    command = [sys.executable, "-c", SWALLOWED, str(int(number))]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, "kept\n", "")
