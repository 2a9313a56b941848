"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Timing(NamedTuple):
    """Seconds on the clock, seconds of all processors, and the peak memory in GB."""

    seconds: float
    cpu: float
    gb: float


def timed(*command: object) -> Timing:
    """Run a command, which must succeed."""
    with tempfile.TemporaryFile("w+") as notices:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=notices)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            notices.seek(0)
            sys.exit(f"{command} failed:\n{notices.read()}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)


def measure(*command: object) -> tuple[float, float]:
    """Run a command. Return its seconds and its peak memory in GB."""
    timing = timed(*command)
    return round(timing.seconds, 2), round(timing.gb, 2)


def homeworth(*arguments: object) -> tuple[float, float]:
    """Measure a homeworth command."""
    return measure(sys.executable, "-m", "homeworth", *arguments)
