"""What a checkpoint says about itself, and finding the model a user names. Reads no tensors."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, get_args

import msgspec
from safetensors import SafetensorError, safe_open

from ecn.arrays import Array
from ecn.errors import EcnError
from ecn.files import file_sha256
from ecn.identity import unpack_keys
from ecn.metrics import DEFAULT_SIGMA_PX, check_sigma
from ecn.stored import Stored, read_stored
from ecn.view import DEFAULT_FOV_DEG

METADATA_KEY = "ecn"
Backbone = Literal["x3d", "slow", "none", "stream", "saliency"]
BACKBONES: tuple[str, ...] = get_args(Backbone)
#: With the frozen trunk's, as the paper counts them. Counting needs PyTorch, so a test keeps these true.
PARAMETERS = {"x3d": 12_294_530, "slow": 42_654_032, "none": 5_718_096, "stream": 299_580, "saliency": 244_339}
MAX_CHECKPOINT_BYTES = 1 << 30
UNTRAINED, STARTER = "untrained", "starter"
DEFAULT_MODEL = STARTER
_STARTER_PATH = Path(__file__).with_name(STARTER) / "model.safetensors"
# The starter of format 1, which its fine-tunes name first too.
_FIRST_STARTER, _FIRST_STARTER_SEEDS = "500 simulated walks", range(1000, 1500)


class _StoredCard(Stored, kw_only=True):
    format_version: int = 2


@dataclass(frozen=True)
class Cameras:
    """How wide the cameras of some walks see, where that is known, and whether it was guessed for any."""

    min_fov_deg: float | None
    max_fov_deg: float | None
    approximate_angles: bool


@dataclass(frozen=True)
class ModelCard:
    backbone: str
    view_fov_deg: float = DEFAULT_FOV_DEG
    sigma_px: float = DEFAULT_SIGMA_PX
    #: What it learned from, in words; None for an untrained model.
    trained_on: str | None = None
    #: The published weights in the frozen trunk; None for a random trunk, or none.
    trunk_name: str | None = None
    trunk_sha256: str | None = None
    # Format 1 lacks the rest. They stay out of the repr, which names an untrained model.
    #: Packed keys of frames from every walk that it has trained or been validated on, through every fine-tune.
    seen: str | None = field(default=None, repr=False)
    #: The `unlisted_walks` of the model that it was fine-tuned from.
    inherited_unlisted: str | None = field(default=None, repr=False)
    #: Both are of its latest training.
    ecn_version: str | None = field(default=None, repr=False)
    cameras: Cameras | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES:
            raise EcnError(f"There is no backbone {self.backbone!r}. Choose from {', '.join(BACKBONES)}.")
        check_sigma(self.sigma_px)
        self.seen_keys()  # raises if they are damaged
        if self.trained_on is not None and self.backbone != "none" and self.trunk_sha256 is None:
            raise EcnError(
                f"A trained {self.backbone} model needs published weights in its frozen trunk, "
                "and this one names none. Train it again with them."
            )

    def seen_keys(self) -> Array:
        return unpack_keys(self.seen or "")

    @property
    def unlisted_walks(self) -> str | None:
        """In words, any training on walks that `seen` does not cover, since format 1 kept no list."""
        if self.seen is not None:
            return self.inherited_unlisted
        return self.trained_on if re.search(r"\d \w+ walk", self.trained_on or "") else None

    def saw_simulated(self, name: str) -> bool:
        """Whether a simulated walk, by its source's or its folder's name, is among the unlisted ones."""
        seed = re.search(r"simulated(?: walk )?(\d+)", name)
        is_heir = (self.unlisted_walks or "").startswith(_FIRST_STARTER)
        return is_heir and seed is not None and int(seed[1]) in _FIRST_STARTER_SEEDS

    def to_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps(msgspec.to_builtins(_StoredCard()) | asdict(self))}


@dataclass(frozen=True)
class Model:
    """A model that can be run: a checkpoint, or (with no path) a seeded, untrained network."""

    name: str
    card: ModelCard
    sha256: str
    path: Path | None = None
    is_an_ecn: ClassVar[bool] = True

    @property
    def is_starter(self) -> bool:
        return self.name == STARTER and self.sha256 == file_sha256(_STARTER_PATH)

    @property
    def label(self) -> str:
        """The name, the backbone and what it was trained on."""
        if self.card.trained_on is not None:
            return f"{self.name} ({self.card.backbone}, trained on {self.card.trained_on})"
        kind = self.card.backbone if self.name == UNTRAINED else f"{self.card.backbone}, untrained"
        return f"{self.name} ({kind})"


def find_model(model: str | Path) -> Model:
    """A checkpoint file, a folder holding model.safetensors, "starter", "untrained" or "untrained:BACKBONE"."""
    name, _, backbone = str(model).partition(":")
    if isinstance(model, str) and name == UNTRAINED:
        card = ModelCard(backbone or "stream")
        return Model(UNTRAINED, card, hashlib.sha256(repr(card).encode()).hexdigest())
    path = _STARTER_PATH if model == STARTER else Path(model).expanduser()
    if path.is_dir():
        path /= "model.safetensors"
    card = read_card(path)
    name = path.resolve().parent.name if path.stem == "model" else path.stem
    return Model(name, card, file_sha256(path), path)


def read_card(path: Path) -> ModelCard:
    if not path.is_file():
        raise EcnError(f"There is no model at {path}. Give a .safetensors checkpoint, or {DEFAULT_MODEL!r}.")
    if path.stat().st_size > MAX_CHECKPOINT_BYTES:
        raise EcnError(f"{path} is over 1 GiB, far more than any ECN. Check that it is the right file.")
    cure = "Copy it again, or give another model."
    try:
        with safe_open(path, "numpy") as file:
            content = (file.metadata() or {})[METADATA_KEY]
        read_stored(path, _StoredCard, cure, content)
        return msgspec.convert(json.loads(content), ModelCard)
    except (SafetensorError, OSError, KeyError, msgspec.ValidationError) as error:
        raise EcnError(f"{path} is not an ECN checkpoint, or is damaged. {cure}") from error
