"""The methods that an evaluation compares. Each gives a heatmap for every sample of a walk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ecn.arrays import Heatmap
from ecn.checkpoint import PARAMETERS, ModelCard
from ecn.errors import EcnError
from ecn.heatmap import centre_prior
from ecn.other_maps import on_the_view
from ecn.view import VIEW_SIZE
from engines import Predictor
from engines.outside.clips import OutsideModel
from live.walks.folder import entries
from train.data.samples import FrameReader, WalkSamples

CENTRE_PRIOR, FITTED_PRIOR = "centre_prior", "fitted_prior"
_FLOOR_SHARE = 0.01
_MAP_SUFFIXES = (".npy", ".png", ".jpg", ".jpeg", ".tif", ".tiff")


@dataclass(frozen=True)
class Method:
    name: str
    heatmaps: Callable[[WalkSamples], Iterator[Heatmap]]
    about: dict[str, Any] = field(default_factory=dict)
    card: ModelCard | None = None


def priors(training: list[WalkSamples], sigma_px: float, fitted_to: str) -> list[Method]:
    """The fitted prior is the mean ground truth of the training samples, which no fixed map beats by much."""
    counts = np.zeros((VIEW_SIZE, VIEW_SIZE), np.float32)
    for walk in training:
        x, y = np.clip(np.rint(walk.gaze_xy), 0, VIEW_SIZE - 1).astype(int).T
        np.add.at(counts, (y, x), 1)
    density = cv2.GaussianBlur(counts, (0, 0), sigma_px, borderType=cv2.BORDER_CONSTANT)
    fitted = (1 - _FLOOR_SHARE) * density / density.sum() + np.float32(_FLOOR_SHARE / density.size)
    return [_fixed(CENTRE_PRIOR, centre_prior()), _fixed(FITTED_PRIOR, fitted, fitted_to=fitted_to)]


def _fixed(name: str, heatmap: Heatmap, **about: str) -> Method:
    return Method(name, lambda walk: iter([heatmap] * len(walk)), {"kind": "baseline", **about})


def model_method(name: str, predictor: Predictor, frozen_clip: bool = False) -> Method:
    """Streams each walk through the predictor. With `frozen_clip`, it sees the query frame 16 times."""
    reader = FrameReader()

    def heatmaps(samples: WalkSamples) -> Iterator[Heatmap]:
        times_ns, queries = samples.walk.times_ns(), set(samples.clips[:, -1].tolist())
        predictor.reset()
        for index in np.unique(samples.clips[:, -1] if frozen_clip else samples.clips).tolist():
            frame = reader.frame(samples.walk, index)
            if frozen_clip:
                predictor.reset()
            if index in queries:
                yield predictor.predict(frame, times_ns[index]).heatmap
            else:
                predictor.remember(frame, times_ns[index])

    model = predictor.model
    about = {
        "kind": "frozen clip" if frozen_clip else "model",
        "sha256": model.sha256,
        "backbone": model.card.backbone,
        "trained_on": model.card.trained_on or "untrained",
        "unlisted_walks": model.card.unlisted_walks,
        "engine": str(predictor.engine),
        "parameters": model.parameters if isinstance(model, OutsideModel) else PARAMETERS[model.card.backbone],
    }
    return Method(name, heatmaps, about, model.card)


def saved_maps(name: str, folder: Path) -> Method:
    """Another method's heatmaps, in a tree like the dataset's, each named as its image is."""

    def heatmaps(samples: WalkSamples) -> Iterator[Heatmap]:
        place = folder / samples.name
        places = filter(Path.is_dir, (place, place / samples.walk.images_folder.name))
        files = {name: path for inside in places for name, path in entries(inside).items()}
        for index in samples.clips[:, -1].tolist():
            stem = samples.walk.image_path(index).stem
            path = next((files[stem + suffix] for suffix in _MAP_SUFFIXES if stem + suffix in files), None)
            if path is None:
                raise EcnError(
                    f"There is no heatmap {place / stem}.npy or .png. Save one for every image in queries.txt, "
                    "which `ecn eval` writes into its --out folder when run without --maps."
                )
            yield _read_map(path)

    return Method(name, heatmaps, {"kind": "saved maps"})


def _read_map(path: Path) -> Heatmap:
    try:
        if path.suffix.lower() == ".npy":
            values = np.squeeze(np.load(path, allow_pickle=False)).astype(np.float32)
        else:
            values = np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED), np.float32)
    except (OSError, ValueError, EOFError, cv2.error) as error:
        raise EcnError(f"{path} is damaged. Save it again.") from error
    if values.ndim == 3 and values.shape[2] in (3, 4) and (values[..., :3] == values[..., :1]).all():
        values = values[..., 0]
    heatmap = on_the_view(values, str(path))
    if heatmap.max() <= 0 and heatmap.min() < 0:
        raise EcnError(f"{path} looks like a log density. Save its exponential instead.")
    if not heatmap.any():
        raise EcnError(f"{path} is all zero, so it predicts nothing. Scale it to 0..255 for a PNG, or save it as .npy.")
    return heatmap
