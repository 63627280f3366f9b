"""A model that is a Python function: GBVS, `FILE.py:FUNCTION` or `MODULE:FUNCTION`."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType

from ecn.arrays import Image
from ecn.checkpoint import Model
from ecn.errors import EcnError
from ecn.files import file_sha256
from ecn.gbvs import gbvs
from engines.engine import Engine
from engines.outside.clips import ClipEngine, ClipFunction, OutsideModel

GBVS_KIND = "graph-based visual saliency"


def open_gbvs() -> tuple[Model, Engine]:
    model = OutsideModel.of("gbvs", GBVS_KIND, _sha256(gbvs), 0, trained_on="nothing")
    return model, ClipEngine(model.name, gbvs, frames=1)


def open_function(function: ClipFunction, name: str | None = None) -> tuple[Model, Engine]:
    name = name or getattr(function, "__name__", type(function).__name__)
    parameters = getattr(function, "parameter_count", None)
    model = OutsideModel.of(name, "Python function", _sha256(function, name), parameters and int(parameters))

    def guarded(views: Image) -> object:
        try:
            return function(views)
        except (Exception, SystemExit) as error:
            raise EcnError(f"The model {name} raised {_described(error)}. Mend it, and run again.") from error

    return model, ClipEngine(name, guarded)


def find_function(place: str, name: str) -> ClipFunction:
    try:
        module = _run_file(Path(place).expanduser().resolve()) if place.endswith(".py") else _import(place)
    except EcnError:
        raise
    except (Exception, SystemExit) as error:
        raise EcnError(f"Importing {place} for the model {name} raised {_described(error)}. Mend it.") from error
    if not callable(function := getattr(module, name, None)):
        own = [each for each, value in vars(module).items() if getattr(value, "__module__", 0) == module.__name__]
        raise EcnError(f"{place} has no function {name}. " + (f"It has {', '.join(own)}." if own else "Define one."))
    return function  # type: ignore[no-any-return]


def _run_file(path: Path) -> ModuleType:
    """Under a name of its own, since a user's train.py must not take the place of our package."""
    if not path.is_file():
        raise EcnError(f"There is no file {path}. Give the model as FILE.py:FUNCTION.")
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}".replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    _look_in(path.parent)
    spec.loader.exec_module(module)
    return module


def _import(name: str) -> ModuleType:
    _look_in(Path.cwd())
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        raise EcnError(f"There is no module {name}. Install it, or give the model as FILE.py:FUNCTION.")
    return importlib.import_module(name)


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _sha256(function: ClipFunction, name: str = "") -> str:
    """Of the file that defines it. Weights that it loads are beyond our sight."""
    source = getattr(inspect.getmodule(function), "__file__", None)
    content = file_sha256(Path(source)) if source and Path(source).is_file() else ""
    return hashlib.sha256(ascii((content, name)).encode()).hexdigest()


def _described(error: BaseException) -> str:
    """With the first line of the user's own code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if each.filename != __file__ and "importlib" not in each.filename]
    where = f", at line {own[0].lineno} of {Path(own[0].filename).name}" if own else ""
    first_line = str(error).strip().partition("\n")[0][:200].rstrip(".")
    return f"{type(error).__name__} ({first_line}){where}"
