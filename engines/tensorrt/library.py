"""TensorRT 10, 11 or TensorRT-RTX behind one name. This is the only module that imports them."""

import contextlib
import functools
import importlib
import re
from pathlib import Path
from typing import Any

from ecn.environment import installed_version
from ecn.errors import EcnError, NotInstalledError
from ecn.extras import how_to_install
from ecn.files import write_whole
from ecn.terminal import log
from engines.cache import cache_folder
from engines.engine import PrecisionError
from engines.gpu import Gpu

TENSORRT, RTX = "tensorrt", "tensorrt_rtx"
_TITLES = {TENSORRT: "TensorRT", RTX: "TensorRT-RTX"}
_PACKAGES = {TENSORRT: "tensorrt", RTX: "tensorrt-rtx"}
_EXTRAS = {TENSORRT: "tensorrt", RTX: "rtx"}
#: The oldest driver for each CUDA's build.
_DRIVERS = {13: "r580", 12: "r535"}
# A GPU that is full or busy says nothing about the model.
_PASSING = re.compile(r"out ?of ?memory|(insufficient|not enough) .*memory|fail\w* to alloc|alloc\w* fail|busy", re.I)


class Library:
    def __init__(self, name: str, module: Any) -> None:
        self.name, self.trt, self.version = name, module, str(module.__version__)
        self.title, self.is_rtx = _TITLES[name], name == RTX
        self._errors: list[str] = []
        errors = self._errors

        class Logger(module.ILogger):  # type: ignore[misc]
            def log(self, severity: Any, message: str) -> None:
                if int(severity) <= int(module.ILogger.Severity.ERROR):
                    errors.append(message)
                if int(severity) <= int(module.ILogger.Severity.WARNING):
                    log.debug("TensorRT: %s", message)

        self.logger = Logger()

    def __str__(self) -> str:
        return library_title(self.name, self.version)

    def unmet_need(self, gpu: Gpu) -> str | None:
        """What it asks of the driver and does not get. It imports all the same, and fails only when it is used."""
        major = _cuda_built_for(self.name)
        if major is None or major <= gpu.cuda_major:
            return None
        return f"needs driver {_DRIVERS[major]} or later, for CUDA {major}, but this one is for CUDA {gpu.driver_cuda}"

    def start(self, kind: Any) -> Any:
        """A `Builder` or a `Runtime`."""
        self._errors.clear()
        try:
            return kind(self.logger)
        except (TypeError, RuntimeError) as error:  # how the bindings report a constructor that failed
            raise self.failure("start", "Run ecn doctor to check the driver.") from error

    def failure(
        self, what: str, cure: str, reason: str | None = None, kind: type[PrecisionError] | None = None
    ) -> EcnError:
        """TensorRT reports a failure by returning None or False, and gives the reason only to its logger.

        `kind` is for a step that may work in another precision.
        """
        reason = (reason or next(iter(self._errors), "it gave no reason")).partition("\n")[0][:300]
        message = f"{self} could not {what} ({reason}). {cure}"
        if kind is None or any(map(_PASSING.search, self._errors)):
            return EcnError(message)
        return kind(message, f"failed: {self} could not {what} ({reason})")

    def read_cache(self, subject: str) -> bytes:
        """What `write_cache` last saved for this library and subject, or nothing."""
        try:
            return self._cache_path(subject).read_bytes()
        except OSError:
            return b""

    def write_cache(self, subject: str, cache: Any) -> None:
        """Save a timing or runtime cache. Losing one only costs time."""
        if (content := cache.serialize()) is not None:
            with contextlib.suppress(EcnError):
                write_whole(self._cache_path(subject), bytes(content))

    def _cache_path(self, subject: str) -> Path:
        return cache_folder() / "tensorrt" / f"{self.name}-{self.version}-{subject}.cache"


def library_title(name: str, version: str) -> str:
    return f"{_TITLES[name]} {version}"


def import_tensorrt(gpu: Gpu | None = None, names: tuple[str, ...] = (TENSORRT, RTX)) -> Library:
    """The first of these libraries that loads and, given a GPU, suits its driver."""
    faults = []
    for name in names:
        try:
            library = _imported(name)
        except (ImportError, OSError) as error:
            if not (isinstance(error, ModuleNotFoundError) and error.name == name):
                faults.append(f"{_TITLES[name]} is installed but does not load ({error}).")
            continue
        if not library.is_rtx and int(library.version.partition(".")[0]) < 10:
            faults.append(f"{library} is too old: ECN needs 10.3 or later.")
        elif gpu and (need := library.unmet_need(gpu)):
            faults.append(f"{library} {need}.")
        else:
            return library
    found = " ".join(faults) or f"{_TITLES[names[0]]} is not installed."
    if faults or _needs_cuda_12(gpu):
        raise NotInstalledError(found, "Run: " + " or ".join(install_command(name, gpu) for name in names))
    or_rtx = ' (GeForce RTX: ".[rtx]")' if len(names) > 1 else ""
    raise NotInstalledError(found, how_to_install(_EXTRAS[names[0]]) + or_rtx)


def install_command(name: str, gpu: Gpu | None) -> str:
    """The plain packages are the builds for CUDA 13. Builds for two CUDAs overwrite each other's files."""
    package = _PACKAGES[name]
    if not _needs_cuda_12(gpu):
        return f"pip install -U {package}"
    install = f"pip install -U {package}-cu12"
    if _cuda_built_for(name) != 13:
        return install
    return f"pip uninstall -y {package} {package}-cu13 {package}-cu13-libs {package}-cu13-bindings && {install}"


def _needs_cuda_12(gpu: Gpu | None) -> bool:
    return gpu is not None and gpu.cuda_major < 13


@functools.cache  # TensorRT keeps the first logger it is given for good
def _imported(name: str) -> Library:
    return Library(name, importlib.import_module(name))


def _cuda_built_for(name: str) -> int | None:
    """None where it did not come from pip, as on a Jetson."""
    return next((major for major in _DRIVERS if installed_version(f"{_PACKAGES[name]}-cu{major}-libs")), None)
