"""What is timed: the models, the engines that can run them here, and the two baselines."""

import itertools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ecn.arrays import Image
from ecn.checkpoint import Model, find_model
from ecn.errors import EcnError
from ecn.extras import needing_train_extra
from ecn.files import write_whole
from ecn.history import CLIP_LENGTH, SPAN_NS
from ecn.terminal import log
from engines import Predictor, open_predictor
from engines.build import find_build
from engines.cache import cache_folder, cache_key
from engines.gpu import has_nvidia_driver
from engines.openvino import CompiledGraph, OpenVinoBackend
from engines.predictor import EngineInfo
from engines.selection import is_outside, torch_has_a_gpu
from live.bench.record import Role

# Not zero even in half precision, yet too small for rounding to fail the first-load check.
_FAINT_WEIGHT = 1e-4


@dataclass(frozen=True)
class Contender:
    role: Role
    engine: EngineInfo
    label: str
    step: Callable[[], object]


@needing_train_extra("Timing an untrained model")
def model_to_time(name: str) -> str:
    """An untrained model gets faint last weights: with zeros, a compiler could drop the whole network."""
    if is_outside(name) or find_build(name) or (model := find_model(name)).path is not None:
        return name
    path = cache_folder() / "bench" / cache_key(model.sha256) / f"{model.name}.safetensors"
    if not path.exists():
        import torch

        from ecn.network import load_network, save_network

        network = load_network(model)
        weight = network.last_layer.weight
        with torch.no_grad():
            weight[:] = _FAINT_WEIGHT * torch.randn(weight.shape, generator=torch.Generator().manual_seed(0)).sign()
        save_network(network, model.card, path)
    return str(path)


def open_engines(model: str, named: Sequence[str], precision: str, notes: list[str]) -> list[Predictor]:
    """The named engines, or else every one that works here. `notes` gains why the others do not."""
    if named or is_outside(model) or find_build(model):
        return [open_predictor(model, engine, precision=precision) for engine in named or ["auto"]]
    predictors = []
    for engine in ("tensorrt", "torch", "openvino") if has_nvidia_driver() else ("openvino",):
        try:
            if engine == "torch" and not torch_has_a_gpu():
                raise EcnError("PyTorch is missing, or cannot use the GPU. Run ecn doctor.")
            predictors.append(open_predictor(model, engine, precision=precision))
        except EcnError as error:
            notes.append(f"{engine} was not timed: {error}")
    return predictors or [open_predictor(model, "torch", precision=precision)]


def streaming(role: Role, predictor: Predictor, views: Sequence[Image], period_ns: int) -> Contender:
    """A predictor whose history is full, and which sees the next view at every step."""
    frames = zip(itertools.cycle(views), itertools.count(0, period_ns))
    predictor.reset()
    for view_rgb, time_ns in itertools.islice(frames, SPAN_NS // period_ns):
        predictor.remember(view_rgb, time_ns)
    name = "PyTorch eager" if role == "eager" else predictor.engine.name
    label = f"{name} {predictor.engine.precision} on {'CPU' if predictor.engine.device == 'CPU' else 'GPU'}"
    return Contender(role, predictor.engine, label, lambda: predictor.predict(*next(frames)))


@needing_train_extra("It")
def eager_predictor(model: Model) -> Predictor:
    """The same streaming computation in plain PyTorch: float16 on a GPU, float32 on a CPU."""
    import torch

    from ecn.network import load_network
    from engines.torch.engine import torch_engine
    from engines.torch.runner import explaining_gpu_faults

    device, precision = ("cuda", "f16") if torch.cuda.is_available() else ("cpu", "f32")
    with explaining_gpu_faults():
        return Predictor(model, torch_engine(load_network(model), torch.device(device), precision, eager=True))


@needing_train_extra("Exporting it")
def peer(precision: str, views: Sequence[Image]) -> Contender:
    """pytorchvideo's X3D-M trunk alone, compiled by OpenVINO for every core."""
    precision = OpenVinoBackend(precision).precisions[0]
    clip = np.stack(list(itertools.islice(itertools.cycle(views), CLIP_LENGTH))).transpose(3, 0, 1, 2)
    clip = clip.astype(np.float32) / 64 - 2
    path = cache_folder() / "bench" / f"peer-{cache_key('peer')}.onnx"
    if not path.exists():
        import torch

        from ecn.network.paper import video_trunk
        from engines.export import export_graph

        log.info("Exporting the peer. This happens once.")
        with tempfile.TemporaryDirectory() as scratch:
            example, ends = torch.from_numpy(clip[None]).contiguous(), ("clip", "features")
            write_whole(path, export_graph(video_trunk("x3d"), example, Path(scratch, path.name), ends).read_bytes())
    graph = CompiledGraph(path, precision)
    graph.input[:] = clip
    return Contender("peer", EngineInfo("openvino", precision, "CPU", ()), f"Peer {precision} on CPU", graph)
