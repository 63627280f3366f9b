"""A build: a self-contained folder with an engine's files, the probe clip and a manifest."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from ecn.checkpoint import STARTER, UNTRAINED, Model, ModelCard
from ecn.errors import EcnError
from ecn.extras import needing_train_extra
from engines.engine import Engine
from engines.probe import write_probe
from engines.sealed import MANIFEST_FILE, Manifest, hashes_of, read_sealed, write_sealed

if TYPE_CHECKING:
    from ecn.network import Ecn

_ENGINE_SUFFIXES = (".plan", ".xml", ".bin", ".onnx", ".json")


@dataclass(frozen=True)
class Build:
    folder: Path
    model: Model
    engine: str
    #: What its engine recorded: the precision and, for TensorRT, the library, the GPUs and the tensors.
    details: dict[str, Any]


class Writer(Protocol):
    name: str
    #: The library version and the hardware: all that, besides the model, decides what an engine computes.
    fingerprint: str

    def write(self, network: "Ecn", folder: Path) -> dict[str, Any]:
        """Write the engine's files, and return the build's `details`."""


class Backend(Writer, Protocol):
    #: Fastest first. The first that passes the first-load check is used.
    precisions: tuple[str, ...]

    def load(self, build: Build, precision: str) -> Engine: ...


class _ModelEntry(msgspec.Struct):
    name: str
    sha256: str
    card: ModelCard


class _BuildManifest(Manifest, kw_only=True):
    format_version: int = 2  # its card has gained the walks that the model has seen
    engine: str
    built_with: str
    details: dict[str, Any]
    model: _ModelEntry


def find_build(model: str | Path) -> Build | None:
    """The build that a user names, by its folder or a file in it. None for any other kind of model."""
    if model in (STARTER, UNTRAINED):
        return None
    path = Path(model).expanduser()
    if path.suffix in _ENGINE_SUFFIXES and path.is_file():
        if not path.with_name(MANIFEST_FILE).exists():
            raise EcnError(f"{path} has no {MANIFEST_FILE} beside it. Give the whole folder that ecn build wrote.")
        return read_build(path.parent)
    is_build = (path / MANIFEST_FILE).exists() and not (path / "model.safetensors").exists()
    return read_build(path) if is_build else None


def write_build(model: Model, writer: Writer, folder: Path) -> bool:
    def fill(partial: Path) -> Manifest:
        from ecn.network import load_network

        network, entry = load_network(model), _ModelEntry(model.name, model.sha256, model.card)
        write_probe(network, partial)
        details = writer.write(network, partial)
        return _BuildManifest(
            engine=writer.name, built_with=writer.fingerprint, details=details, model=entry, files=hashes_of(partial)
        )

    with needing_train_extra(f"Exporting {model.name} to an engine"):
        return write_sealed(folder, fill)


def read_build(folder: Path) -> Build:
    manifest = read_sealed(folder, _BuildManifest)
    entry = manifest.model
    return Build(folder, Model(entry.name, entry.card, entry.sha256), manifest.engine, manifest.details)
