"""The peak of PSS summed over a command's processes."""

import subprocess
from contextlib import suppress

import psutil


def watch(process, interval=0.02, also=lambda: None):
    """Sample until the process ends, and return the peak in MiB. A very short spike can be missed."""
    root, peak = psutil.Process(process.pid), 0
    while process.poll() is None:
        with suppress(psutil.Error, subprocess.TimeoutExpired):
            peak = max(peak, sum(each.memory_full_info().pss for each in [root, *root.children(recursive=True)]))
            also()
            process.wait(interval)
    return peak / 2**20
