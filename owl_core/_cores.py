"""How many cores this process may keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTAS = [["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]]  # Control groups, versions 2 and 1.


def allowed_cores() -> int:
    """Return the least of the process's affinity, its container's quota and `OMP_NUM_THREADS`."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["OMP_NUM_THREADS"]))
    for files in _QUOTAS:
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in files for word in Path("/sys/fs/cgroup", name).read_text().split())
            limits.append(math.ceil(quota / period))
    return min(limit for limit in limits if limit > 0)
