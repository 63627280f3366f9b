"""A portable build: plain ONNX graphs, which run without PyTorch. A checkpoint may have one beside it."""

import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ecn.checkpoint import Model
from ecn.errors import EcnError
from ecn.terminal import log
from engines.build import Build, read_build, write_build
from engines.engine import allowed_precisions
from engines.probe import PROBE_FILE
from engines.sealed import MANIFEST_FILE, UnusableError

if TYPE_CHECKING:
    from ecn.network import Ecn

PORTABLE_FOLDER = "portable"
_FILES = {MANIFEST_FILE, PROBE_FILE, "encode.onnx", "decode.onnx", "readout.onnx"}


class OnnxWriter:
    """Float32 graphs, for any runtime."""

    name = "onnx"
    fingerprint = "torch.onnx"

    def __init__(self, precision: str = "auto") -> None:
        self._precision = allowed_precisions(("f32",), precision)[0] if precision != "auto" else precision

    def write(self, network: "Ecn", folder: Path) -> dict[str, Any]:
        from engines.export import export_network

        export_network(network, folder)
        return {"precision": self._precision}


def write_portable(model: Model) -> Path:
    """Beside the model's checkpoint, in place of the build of an earlier one."""
    assert model.path is not None
    folder = model.path.with_name(PORTABLE_FOLDER)
    if folder.exists():
        if not _holds_only_a_portable_build(folder):
            raise EcnError(
                f"The checkpoint is saved, but {folder} holds something else. Move that, and run: "
                f"ecn build {shlex.quote(str(model.path))} --engine onnx --out {shlex.quote(str(folder))}"
            )
        shutil.rmtree(folder)
    write_build(model, OnnxWriter(), folder)
    return folder


def find_portable(model: Model) -> Build | None:
    """The one beside the model's checkpoint, if it is whole and was made from these very weights."""
    if model.path is None or not (model.path.with_name(PORTABLE_FOLDER) / MANIFEST_FILE).exists():
        return None
    try:
        build = read_build(model.path.with_name(PORTABLE_FOLDER))
    except UnusableError as error:
        log.warning("The build beside %s is not used: %s", model.path, error)
        return None
    return build if (build.engine, build.model.sha256) == (OnnxWriter.name, model.sha256) else None


def _holds_only_a_portable_build(folder: Path) -> bool:
    try:
        is_portable = read_build(folder).engine == OnnxWriter.name
    except EcnError:
        return False
    return is_portable and {path.name for path in folder.iterdir()} <= _FILES
