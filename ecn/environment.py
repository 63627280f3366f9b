"""This Python and this machine: what is installed, and how much of the machine it may use."""

import contextlib
import math
import os
from importlib import metadata
from pathlib import Path

#: Where a container's limits are. The system's own counts are the host's.
_CGROUP = Path("/sys/fs/cgroup")


def ecn_version() -> str:
    return installed_version("ecn-gaze") or "unknown"


def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # with no limit, the quota is "max"
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def usable_memory_bytes() -> int:
    import psutil

    available: int = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError):
        return min(available, int((_CGROUP / "memory.max").read_text()))
    return available
