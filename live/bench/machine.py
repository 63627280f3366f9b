"""The hardware and library versions that a figure belongs to."""

import contextlib
import platform
import subprocess
import sys
from pathlib import Path

import psutil
from msgspec import Struct

from ecn.environment import installed_version, usable_cores
from ecn.errors import EcnError
from engines.gpu import find_gpu
from engines.tensorrt.library import import_tensorrt

_DISTRIBUTIONS = {"ECN": "ecn-gaze", "PyTorch": "torch", "OpenVINO": "openvino", "Qt": "PySide6-Essentials"}


class Machine(Struct):
    cpu: str
    cores: int
    memory_gb: float
    gpu: str | None
    system: str
    versions: dict[str, str]

    def __str__(self) -> str:
        return f"{self.cpu}, {self.cores} cores, {self.memory_gb:.0f} GB, {self.gpu or 'no NVIDIA GPU'}"


def this_machine() -> Machine:
    versions = {"Python": platform.python_version()}
    versions |= {title: found for title, name in _DISTRIBUTIONS.items() if (found := installed_version(name))}
    gpu = None
    with contextlib.suppress(EcnError):
        gpu = find_gpu()
        versions["driver CUDA"] = gpu.driver_cuda
        library = import_tensorrt(gpu)
        versions[library.title] = library.version
    memory_gb = round(psutil.virtual_memory().total / 1e9, 1)
    return Machine(_cpu_name(), usable_cores(), memory_gb, str(gpu) if gpu else None, platform.platform(), versions)


def _cpu_name() -> str:
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
