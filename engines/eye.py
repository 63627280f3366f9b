"""The engine for Gen 1's eye model: OpenVINO on two threads, built once and checked whenever it is loaded."""

import math
import subprocess
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ecn.arrays import Array, Image
from ecn.children import python_command
from ecn.errors import EcnError
from ecn.extras import needing_train_extra
from ecn.files import file_sha256, reading
from engines.cache import FailedCheckError, cache_key, cached, fastest_that_passes
from engines.openvino import CompiledGraph, OpenVinoBackend
from engines.probe import PROBE_FILE
from engines.sealed import Manifest, hashes_of, read_sealed, write_sealed

_EYE_WH = (320, 240)
_GRAPH_FILE = "eye.onnx"
_MAX_ERROR_RAD = math.radians(0.25)
_REFUSED = 3


def eye_input(eyes: Image) -> Array:
    """A frame of both eyes as the network takes it: the second eye mirrored, and each stretched to -0.5..0.5."""
    width, height = _EYE_WH
    if eyes.shape != (height, 2 * width):
        eyes = cv2.resize(eyes, (2 * width, height), interpolation=cv2.INTER_AREA)
    pair = np.empty((2, height, width), np.float32)
    for place, eye in zip(pair, (eyes[:, :width], cv2.flip(eyes[:, width:], 1)), strict=True):
        cv2.normalize(eye, place, -0.5, 0.5, cv2.NORM_MINMAX, cv2.CV_32F)
    return pair


class EyeEngine:
    def __init__(self, folder: Path, precision: str) -> None:
        self.precision = precision
        self._graph = CompiledGraph(folder / _GRAPH_FILE, precision, threads=2)

    def __call__(self, eyes: Image) -> Array:
        """Three rows of (yaw, pitch) in radians: the estimate, its lower bounds and its upper bounds."""
        self._graph.input[:] = eye_input(eyes)
        return self._graph().copy()


def open_eye_engine(weights: Path, precision: str = "auto") -> EyeEngine:
    with reading(weights):
        name = f"eye-{cache_key(file_sha256(weights), Path(__file__).read_text())}"
    precisions = OpenVinoBackend(precision).precisions

    def load(folder: Path) -> EyeEngine:
        read_sealed(folder, Manifest)
        return fastest_that_passes(precisions, partial(_load_checked, folder))[0]

    return cached(name, "the eye model's engine", partial(_build_apart, weights), load)


def _load_checked(folder: Path, precision: str) -> EyeEngine:
    engine = EyeEngine(folder, precision)
    with np.load(folder / PROBE_FILE) as probe:
        error_rad = np.abs(np.array([engine(frame) for frame in probe["frames"]]) - probe["angles"]).max()
    if not error_rad <= _MAX_ERROR_RAD:
        fault = f"the eye model is {math.degrees(error_rad):.2f}° from PyTorch"
        raise FailedCheckError(folder, fault, "Upgrade OpenVINO.")
    return engine


def _build_apart(weights: Path, folder: Path) -> None:
    """In a process of its own, because torch never gives its memory back."""
    command = python_command(__name__, weights, folder)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if done.returncode == _REFUSED:
        raise EcnError(done.stdout.strip().splitlines()[-1])
    if done.returncode:
        raise EcnError("Building the eye model's engine failed. Run again with --verbose for details.")


def main() -> None:
    weights, folder = map(Path, sys.argv[1:])
    try:
        write_sealed(folder, partial(_export, weights))
    except EcnError as error:
        print(error)
        sys.exit(_REFUSED)


@needing_train_extra("Building the eye model's engine")
def _export(weights: Path, folder: Path) -> Manifest:
    import torch

    from ecn.network.eye import load_eye_network
    from engines.export import export_graph

    network, frames = load_eye_network(weights), _probe_frames()
    inputs = torch.from_numpy(np.stack([eye_input(frame) for frame in frames]))
    with torch.no_grad():
        np.savez(folder / PROBE_FILE, frames=frames, angles=network(inputs).numpy())
    export_graph(network, inputs[:1], folder / _GRAPH_FILE, ("eyes", "angles"))
    return Manifest(files=hashes_of(folder))


def _probe_frames() -> Image:
    """Drawn eyes, looking three ways."""
    width, height = _EYE_WH
    frames = np.random.default_rng(0).integers(90, 110, (3, height, 2 * width), np.uint8)
    for frame, (right, down) in zip(frames, ((-40, 10), (0, -15), (35, 5)), strict=True):
        for x in (width // 2, width + width // 2):
            cv2.ellipse(frame, (x, height // 2), (90, 45), 0, 0, 360, (170,), cv2.FILLED)
            for radius, grey in ((36, 70), (14, 10), (3, 255)):
                cv2.circle(frame, (x + right, height // 2 + down), radius, (grey,), cv2.FILLED)
    return frames
