"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time


def measure(*command: object) -> tuple[float, float]:
    """Run a command. Return its seconds and its peak memory in GB."""
    with tempfile.TemporaryFile("w+") as notices:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=notices)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            notices.seek(0)
            sys.exit(f"{command} failed:\n{notices.read()}")
    return round(time.perf_counter() - start, 2), round(usage.ru_maxrss / 1e6, 2)


def homeworth(*arguments: object) -> tuple[float, float]:
    """Measure a homeworth command."""
    return measure(sys.executable, "-m", "homeworth", *arguments)
