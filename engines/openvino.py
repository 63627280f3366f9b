"""The CPU engine. This is the only module that imports OpenVINO."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ecn.arrays import Array, Heatmap, Image
from ecn.errors import EcnError, NotInstalledError
from ecn.history import MAX_REMEMBERED
from engines.build import Build
from engines.engine import allowed_precisions

if TYPE_CHECKING:
    from ecn.network import Ecn


def import_openvino() -> Any:
    # Without this, importing OpenVINO reports to an analytics host.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        raise NotInstalledError("OpenVINO is not installed.", "Run: pip install openvino") from error
    return openvino


def compile_for_cpu(graph: object, precision: str, threads: int | None) -> Any:
    """`graph` is a path, or what OpenVINO has read from one."""
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": threads or 0,
        "ENABLE_CPU_PINNING": False,  # a pinned thread waits for its core while the decoder has it
    }
    return import_openvino().Core().compile_model(graph, "CPU", settings)


@contextlib.contextmanager
def explaining_faults(action: str, cure: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        reason = str(error).strip().rpartition("\n")[2][:200]  # the lines before it name OpenVINO's own files
        raise EcnError(f"OpenVINO cannot {action} ({reason}). {cure}") from error


class CompiledGraph:
    """A graph with one input and one output. Fill `input` and call it; the next call reuses the output."""

    def __init__(self, path: Path, precision: str, threads: int | None = None) -> None:
        cure = "Upgrade OpenVINO, or give the model's checkpoint with --engine torch."
        with explaining_faults(f"load {path}", cure):
            self._request = compile_for_cpu(path, precision, threads).create_infer_request()
        self.input: Array = self._request.get_input_tensor().data[0]
        self._output: Array = self._request.get_output_tensor().data[0]
        self.input[:] = 0
        self()  # the first call allocates, which would make the first frame late

    def __call__(self) -> Array:
        self._request.infer(share_outputs=True)
        return self._output


class OpenVinoEngine:
    name = "openvino"
    device = "CPU"

    def __init__(self, folder: Path, precision: str, threads: int | None) -> None:
        self.precision = precision
        graphs = {path.stem: path for path in folder.iterdir() if path.suffix in (".xml", ".onnx")}
        self._encode = CompiledGraph(graphs["encode"], precision, threads) if "encode" in graphs else None
        self._decode = CompiledGraph(graphs["decode"], precision, threads)
        self._readout = CompiledGraph(graphs["readout"], "f32", threads=1)
        self._tokens = np.zeros((MAX_REMEMBERED, *self._decode.input.shape[1:]), self._decode.input.dtype)

    def remember(self, view_rgb: Image, slot: int) -> None:
        if self._encode is None:
            self._tokens[slot] = view_rgb
        else:
            self._encode.input[:] = view_rgb
            self._tokens[slot] = self._encode()

    def run(self, view_rgb: Image, slots: Array) -> Heatmap:
        self.remember(view_rgb, slots[-1])
        clip = self._decode.input
        self._tokens.take(slots[-len(clip) :], axis=0, out=clip, mode="clip")  # "raise" would copy twice
        self._readout.input[:] = self._decode()
        return self._readout().copy()

    def warm_up(self) -> Heatmap:
        for graph in filter(None, (self._encode, self._decode)):
            graph()
        return self._readout()


class OpenVinoBackend:
    name = "openvino"

    def __init__(self, precision: str = "auto", threads: int | None = None) -> None:
        self._openvino = import_openvino()
        core = self._openvino.Core()
        cpu = core.get_property("CPU", "FULL_DEVICE_NAME").strip()
        abilities = core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.fingerprint = f"OpenVINO {self._openvino.__version__}, {cpu}, {' '.join(abilities)}"
        self.precisions = allowed_precisions(("bf16", "f32") if "BF16" in abilities else ("f32",), precision)
        self._precision = precision if precision == "auto" else self.precisions[0]
        self._threads = threads

    def write(self, network: "Ecn", folder: Path) -> dict[str, Any]:
        from engines.export import export_network

        for path in export_network(network, folder):
            graph = self._openvino.Core().read_model(path)
            self._openvino.save_model(graph, path.with_suffix(".xml"), compress_to_fp16=False)
            path.unlink()
        return {"precision": self._precision}

    def load(self, build: Build, precision: str) -> OpenVinoEngine:
        return OpenVinoEngine(build.folder, precision, self._threads)
