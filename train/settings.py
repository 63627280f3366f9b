"""Training settings, from a TOML file and flags. The defaults are the paper's recipe."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import tomli
from msgspec import Meta, inspect

from ecn.checkpoint import Backbone
from ecn.errors import EcnError
from ecn.metrics import DEFAULT_SIGMA_PX
from train.data.samples import DEFAULT_STRIDE_S

DEFAULT_BACKBONE: Backbone = "x3d"
#: The ground truth's sigma in view pixels: as the authors' released code has it, and as fits the paper's tables.
PROTOCOLS = {"released": DEFAULT_SIGMA_PX, "paper": 22.4}
_PATHS = ("backbone_weights", "feature_cache", "init")
_MAX_SETTINGS_BYTES = 1 << 20


class TrainSettings(msgspec.Struct, frozen=True):
    #: None is that of the model being fine-tuned, or else the default.
    backbone: Backbone | None = None
    init: str | None = None
    backbone_weights: str | None = None
    epochs: Annotated[int, Meta(ge=1, le=10_000)] = 10
    batch_size: Annotated[int, Meta(ge=1, le=65_536)] = 16
    learning_rate: Annotated[float, Meta(ge=1e-8, le=1)] = 0.002
    loss: Literal["mse", "kl"] = "mse"
    schedule: Literal["constant", "cosine"] = "constant"
    protocol: Literal["released", "paper"] = "released"
    stride: Annotated[float, Meta(ge=0, le=3600)] = DEFAULT_STRIDE_S
    view_fov: Annotated[float, Meta(ge=10, le=170)] | None = None
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0
    device: Literal["auto", "cpu", "gpu"] = "auto"
    devices: Annotated[int, Meta(ge=1, le=1024)] = 1
    nodes: Annotated[int, Meta(ge=1, le=1024)] = 1
    workers: Annotated[int, Meta(ge=0, le=1024)] | None = None
    cache: bool = True
    feature_cache: str | None = None

    @property
    def sigma_px(self) -> float:
        return PROTOCOLS[self.protocol]


_TYPES = {field.name: field.type for field in msgspec.structs.fields(TrainSettings)}


def choices(name: str) -> tuple[Any, ...]:
    """A setting's values, where it has a fixed few."""
    return kind.values if isinstance(kind := _kind(name), inspect.LiteralType) else ()


def load_settings(config: Path | None, flags: dict[str, Any]) -> TrainSettings:
    """Flags that are not None override the file."""
    given = {name: _checked(name, value, "") for name, value in flags.items() if value is not None}
    from_file = _read_toml(config) if config else {}
    return TrainSettings(**(from_file | given))


def _kind(name: str) -> inspect.Type:
    kind = inspect.type_info(_TYPES[name])
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind


def _checked(name: str, value: object, where: str) -> Any:
    kind = _kind(name)
    if isinstance(kind, inspect.IntType) and isinstance(value, float) and value.is_integer():
        value = int(value)
    try:
        return msgspec.convert(value, _TYPES[name])
    except msgspec.ValidationError as error:
        match kind:
            case inspect.LiteralType():
                cure = f"Choose from {', '.join(choices(name))}"
            case inspect.IntType() | inspect.FloatType():
                number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
                unquoted = ", without quotes," if isinstance(value, str) else ""
                cure = f"Give {number}{unquoted} from {kind.ge:g} to {kind.le:g}"
            case _:
                cure = "Write text, in quotes" if name in _PATHS else "Write true or false, without quotes"
        raise EcnError(f"{where}{name} is {value!r}. {cure}.") from error


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_SETTINGS_BYTES:
            raise EcnError(f"{path} is over 1 MiB, too large for a settings file. Check the path.")
        table = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise EcnError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise EcnError(f"{path} is not valid TOML: {error}. Mend it, and save it as UTF-8.") from error
    settings: dict[str, Any] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if isinstance(value, dict):
            raise EcnError(f"{path} has a [{key}] section. Remove that line: settings go at the top level.")
        if name not in _TYPES:
            close = difflib.get_close_matches(name, _TYPES, 1)
            cure = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(_TYPES)}."
            raise EcnError(f"{path} has an unknown setting, {key}. {cure}")
        if name in settings:
            raise EcnError(f"{path} sets {name} twice. Remove one.")
        value = _checked(name, value.lower() if choices(name) and isinstance(value, str) else value, f"In {path}, ")
        is_path = name in _PATHS and (name, value) != ("init", "starter")
        settings[name] = str(path.parent / Path(value).expanduser()) if is_path else value
    return settings
