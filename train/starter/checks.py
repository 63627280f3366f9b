"""The starter's figures on held-out photographs and wearers, through the predictor that users get."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ecn.arrays import Array
from ecn.camera import PinholeCamera
from ecn.metrics import DEFAULT_SIGMA_PX
from ecn.view import VIEW_SIZE, View
from engines import Predictor
from train.starter.eyes import gaze_in_view
from train.starter.panorama import Panorama
from train.starter.photographs import Photograph
from train.starter.traces import Trace

_RESAMPLINGS = 10_000
_SENSOR_WH = (1600, 1200)
_STRETCH_S, _SETTLING_S = 24, 2
_SCORED_PER_S = 5


@dataclass(frozen=True)
class Comparison:
    """The mean CC of a model and of its baseline, over photographs or wearers."""

    model: float
    baseline: float
    #: Of the difference: 95%, by resampling them.
    interval: tuple[float, float]

    @classmethod
    def of(cls, pairs: Array) -> "Comparison":
        resampled = np.random.default_rng(0).choice(pairs[:, 0] - pairs[:, 1], (_RESAMPLINGS, len(pairs)))
        low, high = np.percentile(resampled.mean(axis=1), (2.5, 97.5))
        return cls(float(pairs[:, 0].mean()), float(pairs[:, 1].mean()), (float(low), float(high)))

    def __str__(self) -> str:
        low, high = self.interval
        gain = self.model - self.baseline
        return f"{self.model:.3f} against {self.baseline:.3f}: {gain:+.3f} ({low:+.3f} to {high:+.3f})"


def against_fixed_map(
    predictor: Predictor, photographs: list[Photograph], fov_deg: float, fixed: Array | None = None
) -> Comparison:
    """Each photograph is a still frame of a camera this wide. The truth is all of its fixations.

    The fixed map is the model's own mean, unless one is given.
    """
    heatmaps, truths = [], []
    for photograph in photographs:
        height, width = photograph.rgb.shape[:2]
        view = View(PinholeCamera.from_fov((width, height), fov_deg))
        predictor.reset()
        heatmaps.append(predictor.predict(view.render(photograph.rgb), 0).heatmap)
        truths.append((_blurred(view.to_view(photograph.fixations_xy * (width, height) - 0.5)), view.lit))
    fixed = np.mean(heatmaps, axis=0) if fixed is None else fixed
    pairs = [(lit_cc(one, *truth), lit_cc(fixed, *truth)) for one, truth in zip(heatmaps, truths, strict=True)]
    return Comparison.of(np.array(pairs))


def against_frozen_clip(
    predictors: tuple[Predictor, Predictor],
    traces: list[Trace],
    photographs: list[Photograph],
    fps: float,
    fov_deg: float,
) -> Comparison:
    """A stretch of each trace is filmed. The second predictor gets each frame alone, repeated as a whole clip."""
    random, view = np.random.default_rng(0), View(PinholeCamera.from_fov(_SENSOR_WH, fov_deg))
    by_wearer: dict[str, list[tuple[float, float]]] = {}
    for trace in traces:
        panorama = Panorama(photographs, view, random)
        start_s = trace.times_s[0] + random.random() * max(np.ptp(trace.times_s) - _STRETCH_S, 0)
        by_wearer.setdefault(trace.wearer, []).extend(_film(predictors, trace, start_s, panorama, view, fps))
    return Comparison.of(np.array([np.mean(pairs, axis=0) for pairs in by_wearer.values() if pairs]))


def lit_cc(heatmap: Array, truth: Array, lit: Array) -> float:
    a, b = (values - values.mean() for values in (heatmap[lit], truth[lit]))
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def _film(
    predictors: tuple[Predictor, Predictor], trace: Trace, start_s: float, panorama: Panorama, view: View, fps: float
) -> Iterator[tuple[float, float]]:
    moving, frozen = predictors
    moving.reset()
    frames = trace.frames(fps)
    frames = frames[(trace.times_s[frames] >= start_s) & (trace.times_s[frames] < start_s + _STRETCH_S)]
    # The files' worlds are tilted, so the head's mean pose stands for level.
    heads = trace.head[frames].mean().inv() * trace.head[frames]
    for number, frame in enumerate(frames):
        view_rgb, time_ns = panorama.seen_by(heads[number]), round(trace.times_s[frame] * 1e9)
        x, y = gaze_in_view(trace.gaze_deg[frame])
        if number < _SETTLING_S * fps or number % round(fps / _SCORED_PER_S) or not view.is_lit((x, y)):
            moving.remember(view_rgb, time_ns)
            continue
        frozen.reset()
        truth = _blurred(np.array([[x, y]]))
        first, second = (lit_cc(one.predict(view_rgb, time_ns).heatmap, truth, view.lit) for one in predictors)
        yield first, second


def _blurred(points_xy: Array) -> Array:
    distances = (points_xy[..., None] - np.arange(VIEW_SIZE)) / DEFAULT_SIGMA_PX
    axes = np.exp(-0.5 * np.square(distances).clip(max=64)).astype(np.float32)
    return np.asarray(axes[:, 1].T @ axes[:, 0])
