"""`ecn doctor`: what is installed, what works, and what to do next. It uses no network."""

import importlib
import platform
import shutil
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ecn.checkpoint import DEFAULT_MODEL
from ecn.environment import installed_version
from ecn.errors import EcnError, NotInstalledError
from ecn.extras import how_to_install
from ecn.terminal import output
from engines import open_predictor
from engines.cache import cache_folder, can_write
from engines.gpu import Gpu, NoGpuError, find_gpu
from engines.openvino import OpenVinoBackend
from engines.tensorrt.backend import TensorRtBackend
from engines.tensorrt.library import TENSORRT, import_tensorrt, install_command
from engines.tensorrt.plan import GENERATIONS
from live.glasses.checks import glasses_checks
from live.viewer.display import find_display

Grade = Literal["ok", "warn", "fail"]
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}
_BUILD_VRS = "It has no wheel for Linux on Arm. To build it from its C++ source, run: pip install vrs"
_LEAST_FREE_BYTES = 10**9
_EXPORT = ("timm", "pytorchvideo", "onnx", "onnxscript")
# For each check: what is lost without it, the extra that brings it, and the modules with their distributions.
_LIBRARIES: dict[str, tuple[str, str | None, dict[str, str]]] = {
    "Video": ("playing video", None, {"av": "av"}),
    "Aria tools": ("reading VRS files", None, {"projectaria_tools": "projectaria-tools", "pyvrs": "vrs"}),
    "Qt": ("the window", None, {"PySide6": "PySide6-Essentials"}),
    "PyTorch": ("training, exporting and any GPU", "train", {"torch": "torch", "torchvision": "torchvision"}),
    "Export": ("ecn build, the eye model and checkpoints with no build", "train", {name: name for name in _EXPORT}),
}


class Check(NamedTuple):
    name: str
    #: "warn" costs a feature; "fail" means that ECN cannot run.
    status: Grade
    finding: str
    cure: str = ""


def doctor() -> None:
    """Check what is installed, what works, and what to do next."""
    checks = list(all_checks())
    width = max(len(check.name) for check in checks) + 2
    for check in checks:  # never wrapped, so that an address or a command can be copied
        output.print(f"{check.status:6}", style=_COLOURS[check.status], end="")
        output.print(f"{check.name:{width}}{check.finding}")
        if check.cure:
            output.print(f"{'':{6 + width}}{check.cure}", style="bold")
    if failed := [check.name for check in checks if check.status == "fail"]:
        raise EcnError(f"These checks failed: {', '.join(failed)}. Each one's cure is under it.")
    output.print("\nECN can run here. Try: ecn demo")


def all_checks() -> Iterator[Check]:
    gpu, gpu_check = _gpu()
    yield _python()
    yield from (_libraries(name, *needs) for name, needs in _LIBRARIES.items())
    yield _installed("Training", "ecn train", "train", "lightning")
    yield _installed("LSL", "--publish lsl", "lsl", "pylsl")
    yield _opencv()
    yield _openvino(gpu)
    yield gpu_check
    if gpu:
        yield _torch_on(gpu)
    yield _tensorrt(gpu)
    yield _display()
    yield _model()
    yield _published_weights()
    yield _cache()
    for name, ok, finding, cure in glasses_checks():
        yield Check(name, "ok" if ok else "warn", finding, cure)


def _python() -> Check:
    found = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    if (3, 10) <= sys.version_info[:2] <= (3, 12):
        return Check("Python", "ok", found)
    return Check("Python", "fail", found, "Install ECN under Python 3.10, 3.11 or 3.12.")


def _libraries(name: str, needed_for: str, extra: str | None, distributions: dict[str, str]) -> Check:
    for module in distributions:
        try:
            importlib.import_module(module)
        except Exception as error:  # a broken install can raise anything
            reason = str(error).partition("\n")[0]
            is_absent = isinstance(error, ModuleNotFoundError) and error.name == module
            found = "not installed" if is_absent and extra else f"{module} does not load ({reason})"
            is_left_out = module == "pyvrs" and (sys.platform, platform.machine()) == ("linux", "aarch64")
            cure = _BUILD_VRS if is_left_out else how_to_install(extra)
            return Check(name, "warn", f"{found}; needed for {needed_for}", cure)
    return Check(
        name, "ok", ", ".join(f"{one} {installed_version(one) or ''}".strip() for one in distributions.values())
    )


def _installed(name: str, needed_for: str, extra: str, distribution: str) -> Check:
    """For a library that takes seconds to load, or could use the network."""
    if version := installed_version(distribution):
        return Check(name, "ok", f"{distribution} {version}")
    return Check(name, "warn", f"not installed; needed for {needed_for}", how_to_install(extra))


def _opencv() -> Check:
    import cv2

    if with_qt := [name for name in ("opencv-python", "opencv-contrib-python") if installed_version(name)]:
        cure = f"Run: pip uninstall {' '.join(with_qt)} && pip install --force-reinstall opencv-python-headless"
        return Check("OpenCV", "warn", f"{with_qt[0]} brings Qt plugins that break the window", cure)
    return Check("OpenCV", "ok", cv2.__version__)


def _openvino(gpu: Gpu | None) -> Check:
    try:
        precisions = OpenVinoBackend().precisions
    except NotInstalledError as error:
        return Check("OpenVINO", "warn" if gpu else "fail", error.finding, error.cure)
    return Check("OpenVINO", "ok", f"{installed_version('openvino')}; this CPU runs {' and '.join(precisions)}")


def _gpu() -> tuple[Gpu | None, Check]:
    try:
        gpu = find_gpu()
    except NoGpuError as error:
        cure = "If there is an NVIDIA card, install its driver, and check nvidia-smi and CUDA_VISIBLE_DEVICES."
        return None, Check("GPU", "warn", f"none ({error.reason}), so models run on the CPU", cure)
    return gpu, Check("GPU", "ok", f"{gpu}, with a driver for CUDA {gpu.driver_cuda}")


def _torch_on(gpu: Gpu) -> Check:
    try:
        import torch

        from engines.torch.runner import cuda_device

        torch.ones(1, device=cuda_device()).add(1).cpu()
    except ModuleNotFoundError:
        return Check("CUDA", "warn", f"the {gpu.name} is not used without PyTorch", how_to_install("train"))
    except (EcnError, ImportError, OSError, RuntimeError):
        cure = f"Install a PyTorch built for CUDA {gpu.driver_cuda} or older and for this GPU, or update the driver."
        return Check("CUDA", "warn", f"PyTorch cannot use the {gpu.name}; both GPU engines need it", cure)
    return Check("CUDA", "ok", f"PyTorch runs on it, with CUDA {torch.version.cuda}")


def _tensorrt(gpu: Gpu | None) -> Check:
    try:
        library = import_tensorrt(gpu)
    except NotInstalledError as error:
        missing = Check("TensorRT", "warn", error.finding, error.cure)
        return missing if gpu else Check("TensorRT", "ok", "not needed without a GPU")
    if gpu is None:
        return Check("TensorRT", "ok", f"{library}{'; it can build for other machines' if library.is_rtx else ''}")
    if library.is_rtx and gpu.capability not in GENERATIONS.values():
        cure = f"Run: {install_command(TENSORRT, gpu)}"
        return Check("TensorRT", "warn", f"{library} does not list {gpu} as supported", cure)
    try:
        TensorRtBackend(library, gpu, "auto").try_building()
    except EcnError as error:
        cure = f"Update the driver, or run: {install_command(library.name, gpu)}"
        return Check("TensorRT", "warn", f"a trial build failed: {error}", cure)
    except ImportError:
        return Check("TensorRT", "warn", f"{library} is untried, since onnx does not load", how_to_install("train"))
    return Check("TensorRT", "ok", f"{library}; it built a trial plan")


def _display() -> Check:
    try:
        if find_display():
            return Check("Display", "ok", "found")
    except NotInstalledError as error:
        return Check("Display", "warn", error.finding, error.cure)
    return Check("Display", "warn", "none, so runs are headless", "For the window, use a desktop or ssh -X.")


def _model() -> Check:
    try:
        with open_predictor(DEFAULT_MODEL, "openvino") as predictor:
            return Check("Model", "ok", f"{predictor.model.label}; it runs, on {predictor.engine}")
    except NotInstalledError as error:
        return Check("Model", "warn", f"untried. {error.finding}", error.cure)
    except EcnError as error:
        return Check("Model", "fail", str(error), how_to_install())


def _published_weights() -> Check:
    folder = cache_folder() / "weights"
    names = sorted(path.name for path in folder.glob("[!.]*"))
    found = f"{', '.join(names)} in {folder}" if names else "none yet; each is downloaded once, when first needed"
    return Check("Published weights", "ok", found)


def _cache() -> Check:
    folder = cache_folder()
    if not can_write(folder):
        return Check("Cache", "fail", f"cannot write {folder}", "Set ECN_CACHE_DIR to a writable folder.")
    used_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    free_bytes = shutil.disk_usage(folder).free
    found = f"{folder} holds {used_bytes / 1e6:,.0f} MB, with {free_bytes / 1e9:,.1f} GB free"
    if free_bytes < _LEAST_FREE_BYTES:
        return Check("Cache", "warn", found, "Free some space, or set ECN_CACHE_DIR to a larger disk.")
    return Check("Cache", "ok", found)
