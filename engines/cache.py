"""The engine cache, and the record of which builds have passed the first-load check on this machine."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import platformdirs

import ecn
from ecn.checkpoint import Model
from ecn.errors import EcnError
from ecn.extras import require_torch
from ecn.files import file_sha256
from ecn.stored import Stored, read_stored, write_stored
from ecn.terminal import log
from engines.build import Backend, Build, read_build, write_build
from engines.engine import Engine, PrecisionError, UnbuildableError
from engines.probe import check_engine
from engines.sealed import MANIFEST_FILE, UnusableError

Loaded = TypeVar("Loaded")
_EXPORTING_MODULES = ("export", "tensorrt/fold", "tensorrt/export", "tensorrt/plan", "tensorrt/rewrites")


class FailedCheckError(PrecisionError):
    """An engine loaded, but does not compute what PyTorch did."""

    def __init__(self, folder: Path, fault: str, cure: str) -> None:
        message = f"The engine in {folder} failed its first-load check ({fault}), so it is not used. {cure}"
        super().__init__(message, f"failed the first-load check ({fault})")


class _Verdict(Stored, kw_only=True):
    fault: str | None


def cache_folder() -> Path:
    return Path(os.environ.get("ECN_CACHE_DIR") or platformdirs.user_cache_dir("ecn"))


def cache_key(*parts: str) -> str:
    """Covers the code that defines and exports networks too, so an upgrade never runs a stale engine."""
    package = Path(ecn.__file__).parent
    sources = [
        *sorted(package.glob("network/*.py")),
        package / "heatmap.py",
        *(Path(__file__).parent / f"{name}.py" for name in _EXPORTING_MODULES),
    ]
    return hashlib.sha256(b"\0".join([*map(str.encode, parts), *map(Path.read_bytes, sources)])).hexdigest()[:24]


def cached(name: str, title: str, write: Callable[[Path], object], load: Callable[[Path], Loaded]) -> Loaded:
    """Load the cache's entry of this name. One that is missing or unusable is written first."""
    folder = cache_folder() / "engines" / name
    if folder.exists():
        try:
            return load(folder)
        except UnusableError as error:  # any other fault, such as a full GPU, a new build would meet too
            log.debug("The cached engine is unusable: %s", error)
        shutil.rmtree(folder, ignore_errors=True)
    if not can_write(folder.parent):
        raise EcnError(f"Cannot write the engine cache {cache_folder()}. Set ECN_CACHE_DIR to a writable folder.")
    require_torch(f"Building {title}")
    log.info("Building %s. This happens once.", title)
    write(folder)
    return load(folder)


def fastest_that_passes(precisions: Sequence[str], load: Callable[[str], Loaded]) -> tuple[Loaded, list[str]]:
    """The engine, and a note for the user on each precision that could not be built or failed its check."""
    first, *safer = precisions
    try:
        return load(first), []
    except PrecisionError as error:
        if not safer:
            raise
        engine, notes = fastest_that_passes(safer, load)
        return engine, [f"In {first} this model {error.fault}, so the engine runs in {safer[0]}.", *notes]


def cached_engine(model: Model, backend: Backend, retry: bool = True) -> tuple[Engine, list[str]]:
    """A build that failed is remembered, since it can take minutes. Without `retry` it is not begun again."""

    def load(folder: Path) -> tuple[Engine, list[str]]:
        if (build := read_build(folder)).model.sha256 != model.sha256:
            raise UnusableError(f"{folder} holds another model. Remove it.")
        return checked_engine(build, backend)

    name = f"{backend.name}-{cache_key(model.sha256, backend.fingerprint)}"
    record = _verdict_path(name)
    if not retry and (verdict := _read_verdict(record)) and verdict.fault:
        cure = f"To try again, give --engine {backend.name} --precision {backend.precisions[0]}."
        raise UnbuildableError(f"When last tried, {model.label} {verdict.fault}. {cure}", verdict.fault)
    try:
        opened = cached(
            name, f"the {backend.name} engine for {model.label}", partial(write_build, model, backend), load
        )
    except UnbuildableError as error:
        _write_verdict(record, error.fault)
        raise
    with contextlib.suppress(OSError):
        record.unlink()
    return opened


def checked_engine(build: Build, backend: Backend) -> tuple[Engine, list[str]]:
    return fastest_that_passes(backend.precisions, partial(_load_checked, build, backend))


def _load_checked(build: Build, backend: Backend, precision: str) -> Engine:
    """The check's verdict is remembered for this build on this machine."""
    key = cache_key(file_sha256(build.folder / MANIFEST_FILE), backend.fingerprint, precision)
    path, engine = _verdict_path(key), None
    if verdict := _read_verdict(path):
        fault = verdict.fault
    else:
        engine = backend.load(build, precision)
        fault = check_engine(engine, build.folder)
        _write_verdict(path, fault)
    if fault is not None:
        safer = "" if precision == "f32" else "--precision f32, or "
        cure = f"Try {safer}another --engine, with the model's checkpoint."
        raise FailedCheckError(build.folder, fault, cure)
    return engine or backend.load(build, precision)


def _verdict_path(key: str) -> Path:
    return cache_folder() / "checks" / f"{key}.json"


def _read_verdict(path: Path) -> _Verdict | None:
    try:
        return read_stored(path, _Verdict, cure="")
    except EcnError:
        return None


def _write_verdict(path: Path, fault: str | None) -> None:
    with contextlib.suppress(EcnError):  # without the record, the work is just done again
        write_stored(path, _Verdict(fault=fault))


def can_write(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)
