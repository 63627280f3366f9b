"""Choosing an engine for a model."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ecn.checkpoint import DEFAULT_MODEL, UNTRAINED, Model, find_model
from ecn.environment import installed_version
from ecn.errors import EcnError, NotInstalledError
from ecn.extras import needing_train_extra
from engines.build import Build, find_build
from engines.cache import cached_engine, checked_engine, fastest_that_passes
from engines.engine import Engine, allowed_precisions
from engines.gpu import Gpu, find_gpu, has_nvidia_driver
from engines.openvino import OpenVinoBackend
from engines.outside.clips import ClipFunction
from engines.outside.function import GBVS_KIND, find_function, open_function, open_gbvs
from engines.outside.onnx_file import on_openvino, on_tensorrt, read_onnx
from engines.portable import PORTABLE_FOLDER, find_portable
from engines.predictor import Predictor
from engines.sealed import MANIFEST_FILE
from engines.tensorrt.backend import PRECISIONS, TensorRtBackend
from engines.tensorrt.library import Library, import_tensorrt

ENGINES = ("tensorrt", "torch", "openvino")
#: An engine, and why a faster one or a faster precision was passed over.
Opened = tuple[Engine, list[str]]
NamedModel = str | Path | ClipFunction
_GBVS = "gbvs"
_LIGHT_BACKBONES = ("stream", "saliency")
_FUNCTION = re.compile(rf"(?!{UNTRAINED}:)(?P<place>.+\.py|[^\W\d][\w.]*):(?P<name>[^\W\d]\w*)", re.DOTALL)
_BUILT_GRAPHS = ("encode", "decode", "readout")


def open_predictor(
    model: NamedModel = DEFAULT_MODEL, engine: str = "auto", *, precision: str = "auto", threads: int | None = None
) -> Predictor:
    """Load a model into an engine, building and checking that engine if this machine has not yet.

    `model` may also be a folder that `ecn build` wrote, which runs as it is or not at all; an ONNX file; "gbvs"; or a
    function, itself or as "FILE.py:FUNCTION" or "MODULE:FUNCTION", which needs no engine.
    "auto" takes the first engine that works, a GPU's before the CPU's. A named engine never falls back.
    `threads` limits OpenVINO, which otherwise uses every core (one, for `stream` and `saliency`).
    """
    found, opened, notes = open_engine(model, engine, precision, threads)
    return Predictor(found, opened, tuple(notes))


def open_engine(model: NamedModel, engine: str, precision: str, threads: int | None) -> tuple[Model, Engine, list[str]]:
    check_engine_name(engine)
    if callable(model):
        return *open_function(model), []
    if is_outside(model):
        return _open_outside(str(model), engine, precision, threads)
    build = find_build(model)
    found = build.model if build else find_model(model)
    if threads is None and found.card.backbone in _LIGHT_BACKBONES:
        threads = 1  # a second saves a tenth of a millisecond, and spins on a core that the decoder needs
    if build:
        return found, *_open_build(build, engine, precision, threads)
    openers = {
        "tensorrt": lambda: _open_tensorrt(found, precision),
        "torch": lambda: _open_torch(found, precision, needs_gpu=engine == "auto"),
        "openvino": lambda: _open_openvino(found, OpenVinoBackend(precision, threads)),
    }
    return found, *_open_first_that_works(openers, engine)


def is_outside(model: str | Path) -> bool:
    """Whether it names anything but an ECN."""
    path = Path(model).expanduser()
    if path.suffix.lower() == ".onnx":
        return not (path.stem in _BUILT_GRAPHS and path.with_name(MANIFEST_FILE).exists())
    return model == _GBVS or path.suffix == ".py" or bool(_FUNCTION.fullmatch(str(model)) and not path.exists())


def needs_one_core(predictor: Predictor) -> bool:
    """False for a user's own model too, since its needs are unknown."""
    model, engine = predictor.model, predictor.engine
    is_eager = (engine.name, engine.device) == ("torch", "CPU")
    return model.card.backbone in (*_LIGHT_BACKBONES, GBVS_KIND) and not is_eager


def torch_has_a_gpu() -> bool:
    if not (has_nvidia_driver() and installed_version("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def check_engine_name(engine: str) -> None:
    if engine not in ("auto", *ENGINES):
        raise EcnError(f"There is no engine {engine!r}. Choose from auto, {', '.join(ENGINES)}.")


def _open_build(build: Build, engine: str, precision: str, threads: int | None) -> Opened:
    runs_on = "openvino" if build.engine == "onnx" else build.engine
    if runs_on not in ("tensorrt", "openvino"):
        raise EcnError(f"{build.folder} holds no engine that runs by itself. Give the model's checkpoint.")
    if engine not in ("auto", runs_on):
        raise EcnError(f"{build.folder} runs only on {runs_on}. For {engine}, give the checkpoint it was built from.")
    if runs_on == "tensorrt":
        with needing_train_extra("Running TensorRT"):
            return checked_engine(build, TensorRtBackend.for_build(build, precision))
    if precision == "auto":
        precision = build.details.get("precision", "auto")
    return checked_engine(build, OpenVinoBackend(precision, threads))


def _open_outside(model: str, engine: str, precision: str, threads: int | None) -> tuple[Model, Engine, list[str]]:
    if model == _GBVS:
        return *open_gbvs(), []
    if named := _FUNCTION.fullmatch(model):
        return *open_function(find_function(named["place"], named["name"]), named["name"]), []
    if model.endswith(".py"):
        raise EcnError(f"{model} does not say which function to call. Give the model as FILE.py:FUNCTION.")
    file = read_onnx(Path(model).expanduser())
    if engine == "torch":
        raise EcnError(f"{model} runs on tensorrt or openvino, not torch. Leave --engine out.")
    openers: dict[str, Callable[[], Opened]] = {
        "tensorrt": lambda: (on_tensorrt(file, TensorRtBackend(*_find_tensorrt(), "auto")), []),
        "openvino": lambda: (on_openvino(file, precision, threads), []),
    }
    return file.model, *_open_first_that_works(openers, engine)


def _open_first_that_works(openers: Mapping[str, Callable[[], Opened]], engine: str) -> Opened:
    if engine != "auto":
        return openers[engine]()
    passed_over: list[str] = []
    for name in [each for each in openers if each != "openvino" and has_nvidia_driver()]:
        try:
            opened, notes = openers[name]()
            break
        except EcnError as error:
            passed_over.append(f"Passed over {name} on the GPU: {error}")
    else:
        try:
            opened, notes = openers["openvino"]()
        except EcnError as error:
            if not passed_over:
                raise
            raise EcnError("\n".join([str(error), *passed_over])) from error
    return opened, [*passed_over, *notes]


def _open_openvino(model: Model, backend: OpenVinoBackend) -> Opened:
    if portable := find_portable(model):
        return checked_engine(portable, backend)
    try:
        return cached_engine(model, backend)
    except NotInstalledError as error:
        if model.path is None:
            raise
        cure = f"Copy the {PORTABLE_FOLDER} folder that ecn train left beside it, or add the extra. {error.cure}"
        raise NotInstalledError(error.finding, cure) from error


def _find_tensorrt() -> tuple[Library, Gpu]:
    gpu = find_gpu()
    library = import_tensorrt(gpu)
    with needing_train_extra("Running TensorRT"):
        from engines.torch.runner import cuda_device

    cuda_device()  # refuse now rather than after minutes of building
    return library, gpu


def _open_tensorrt(model: Model, precision: str) -> Opened:
    library, gpu = _find_tensorrt()

    def load(one: str) -> Engine:
        return cached_engine(model, TensorRtBackend(library, gpu, one), retry=precision != "auto")[0]

    return fastest_that_passes(allowed_precisions(PRECISIONS, precision), load)


@needing_train_extra("The torch engine")
def _open_torch(model: Model, precision: str, needs_gpu: bool) -> Opened:
    import torch

    from ecn.network import load_network
    from engines.torch.engine import TorchCudaBackend, torch_engine

    if needs_gpu or torch.cuda.is_available():
        return cached_engine(model, TorchCudaBackend(model, precision))
    allowed_precisions(("f32",), precision)
    return torch_engine(load_network(model), torch.device("cpu")), []
