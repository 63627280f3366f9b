"""The network that training starts from: another model, or a new head on a publisher's frozen trunk."""

import hashlib
import io
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from ecn.checkpoint import STARTER, ModelCard, find_model
from ecn.download import fetch_once
from ecn.errors import EcnError
from ecn.files import file_sha256
from ecn.network import Ecn, build_network, load_network
from ecn.network.stream import TRUNK_NAME
from engines.cache import cache_folder
from train.settings import DEFAULT_BACKBONE, TrainSettings

_KINETICS = "https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics"
#: Name, address and SHA-256. pytorchvideo publishes no hashes; X3D-M's is the one that its users record.
_PUBLISHED = {
    "x3d": (
        "X3D_M.pyth",
        f"{_KINETICS}/X3D_M.pyth",
        "eb9583d5f5a988a5c5f06f75760b070a5c9715794bd3b0536b78bd30595dcf67",
    ),
    "slow": ("SLOW_8x8_R50.pyth", f"{_KINETICS}/SLOW_8x8_R50.pyth", None),
    "stream": (
        f"{TRUNK_NAME}.safetensors",
        f"https://huggingface.co/timm/{TRUNK_NAME}/resolve/main/model.safetensors",
        "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
    ),
}


def starting_network(settings: TrainSettings) -> tuple[Ecn, ModelCard]:
    """The card says where the weights so far have come from."""
    if settings.init is not None:
        model = find_model(settings.init)
        if settings.backbone not in (None, model.card.backbone):
            raise EcnError(f"{settings.init} is a {model.card.backbone} model. Leave --backbone out to fine-tune it.")
        if settings.backbone_weights:
            raise EcnError(f"{settings.init} brings its own frozen trunk. Leave --backbone-weights out.")
        if model.card.trunk_sha256 is None and model.card.backbone != "none":
            raise EcnError(f"{settings.init} has a random trunk, so it cannot be fine-tuned. Use --backbone instead.")
        return load_network(model), model.card
    backbone = settings.backbone or DEFAULT_BACKBONE
    network = build_network(backbone, settings.seed)
    if backbone == "none":
        return network, ModelCard(backbone)
    if backbone == "saliency":  # its trunk has learned from gaze, so it comes from a model, not from a publisher
        donor = find_model(settings.backbone_weights or STARTER)
        if donor.card.backbone != backbone or donor.card.trunk_sha256 is None:
            raise EcnError(f"{donor.name} is not a trained saliency model. Give one, or leave --backbone-weights out.")
        network.trunk.load_state_dict(load_network(donor).trunk.state_dict())
        return network, ModelCard(backbone, trunk_name=donor.card.trunk_name, trunk_sha256=donor.card.trunk_sha256)
    path = Path(settings.backbone_weights) if settings.backbone_weights else _download(backbone)
    published = _read_weights(path)
    if backbone != "stream":  # our trunk is pytorchvideo's `blocks`, without the last
        published = {name.removeprefix("blocks."): tensor for name, tensor in published.items()}
    try:
        own = network.trunk.state_dict()
        counters = {name: own[name] for name in own if name.endswith("num_batches_tracked")}
        published = counters | published
        network.trunk.load_state_dict({name: published[name] for name in own})
    except (KeyError, RuntimeError) as error:
        raise EcnError(
            f"{path} does not hold the {backbone} trunk's weights. Give {_PUBLISHED[backbone][1]}."
        ) from error
    return network, ModelCard(backbone, trunk_name=path.name, trunk_sha256=file_sha256(path))


def _download(backbone: str) -> Path:
    name, url, sha256 = _PUBLISHED[backbone]

    def is_right(content: bytes) -> bool:
        if sha256:
            return hashlib.sha256(content).hexdigest() == sha256
        try:  # at least it is whole, and not a network's log-in page
            torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
        except Exception:  # unpickling other files raises almost anything
            return False
        return True

    return fetch_once(url, cache_folder() / "weights" / name, "--backbone-weights", is_right)


def _read_weights(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise EcnError(f"There are no backbone weights at {path}. Check the path.")
    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
        return dict(content.get("model_state", content))
    except Exception as error:  # unpickling other files raises almost anything
        raise EcnError(f"{path} is damaged, or holds more than weights. Remove it and download it again.") from error
