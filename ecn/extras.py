"""The optional parts of an install, and the error that names the one which is missing."""

import contextlib
import importlib.util
from collections.abc import Iterator

from ecn.errors import NotInstalledError

#: The modules that the `train` extra brings.
TRAIN_MODULES = ("torch", "torchvision", "timm", "pytorchvideo", "onnx", "onnxscript", "lightning", "tensorboard")


def how_to_install(extra: str | None = None) -> str:
    """By its folder, since ECN's name on a package index may be a stranger's."""
    return "In the ECN folder, run: pip install " + (f'".[{extra}]"' if extra else ".")


@contextlib.contextmanager
def needing_train_extra(purpose: str) -> Iterator[None]:
    """Goes round the imports of its modules. `purpose` starts the error's sentence."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (module := (error.name or "").partition(".")[0]) not in TRAIN_MODULES:
            raise
        raise _lacking(purpose, module) from error


def require_torch(purpose: str) -> None:
    """Refuses before anything is announced, and without the seconds that importing it takes."""
    if importlib.util.find_spec("torch") is None:
        raise _lacking(purpose, "torch")


def _lacking(purpose: str, module: str) -> NotInstalledError:
    return NotInstalledError(f"{purpose} needs the train extra ({module} is not installed).", how_to_install("train"))
