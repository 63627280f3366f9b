"""Saliency scores of one map against one gaze point, in pysaliency's forms, with AUC ties counted half."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ecn.arrays import Array, Point
from ecn.errors import EcnError
from ecn.heatmap import gaussian

DEFAULT_SIGMA_PX = 13.44
#: What outputs call the pixels that a score is taken over.
LIT_PIXELS, WHOLE_VIEW = "lit pixels", "the whole view"
ERROR_BIN_DEG, ERROR_BINS = 0.1, 1800
_EPS = 2.2204e-16
# The density is below 2e-8 of its peak beyond this, which float32 scores cannot feel.
_REACH_SIGMAS = 6


class Scores(NamedTuple):
    auc: float
    cc: float
    kld: float
    sim: float
    nss: float
    error_deg: float


def check_sigma(sigma_px: float) -> float:
    if not 1 <= sigma_px <= 112:
        raise EcnError(f"A sigma of {sigma_px:g} is not usable. Give it in view pixels, 1 to 112.")
    return sigma_px


def error_bin(error_deg: float) -> int:
    return min(int(error_deg / ERROR_BIN_DEG), ERROR_BINS - 1)


class Truth:
    """The ground truth of a frame: a Gaussian density around the gaze point, over the lit pixels near it."""

    def __init__(self, gaze_xy: Point, sigma_px: float, lit: Array) -> None:
        (x, y), (height, width) = gaze_xy, lit.shape
        self.pixel = (min(max(round(y), 0), height - 1), min(max(round(x), 0), width - 1))
        reach = math.ceil(_REACH_SIGMAS * sigma_px)
        self.box = tuple(slice(max(centre - reach, 0), centre + reach + 1) for centre in self.pixel)
        left, top, lit_width, lit_height = cv2.boundingRect(lit[self.box].astype(np.uint8))
        if lit_width:
            top, left = top + self.box[0].start, left + self.box[1].start
            self.box = np.s_[top : top + lit_height, left : left + lit_width]
        rows, columns = gaussian(height, y, sigma_px)[self.box[0]], gaussian(width, x, sigma_px)[self.box[1]]
        self.density = np.outer(rows.astype(np.float32), columns.astype(np.float32))
        if lit_width:
            self.density *= lit[self.box]
        total = float(self.density.sum())
        self.density *= 1 / total
        # The Gaussian's logarithm is a row's term plus a column's, which saves a logarithm per pixel.
        by_row, by_column = self.density.sum(axis=1), self.density.sum(axis=0)
        self.entropy = math.log(total) - float(by_row @ np.log(rows) + by_column @ np.log(columns))
        self.sum_of_squares = cv2.norm(self.density, cv2.NORM_L2SQR)


class ScoredMap:
    """A map, with the part of scoring that does not depend on the gaze done once.

    Only the `counted` pixels are scored. Otherwise a map would gain merely by being low where the view is black.
    """

    def __init__(self, heatmap: Array, counted: Array | None = None) -> None:
        self._map = np.asarray(heatmap, np.float32)
        self._values = self._map.ravel() if counted is None else self._map[counted]
        low, high = float(self._values.min()), float(self._values.max())
        if low == high:
            self._map, self._values = np.ones_like(self._map), np.ones_like(self._values)
        elif low < 0:
            self._map, self._values = self._map - low, self._values - low
        mean, sd = (float(each[0, 0]) for each in cv2.meanStdDev(self._values))
        self._to_density = 1 / (mean * self._values.size)
        self._sd = sd * self._to_density if low < high else 0.0

    def log_density_at(self, truth: Truth) -> float:
        return math.log(max(float(self._map[truth.pixel]), 0) * self._to_density + _EPS)

    def score(self, truth: Truth, error_deg: float) -> Scores:
        count, value = self._values.size, self._map[truth.pixel]
        above = int(np.count_nonzero(self._values > value))
        tied = max(int(np.count_nonzero(self._values == value)) - 1, 0)
        density = self._map[truth.box] * np.float32(self._to_density)
        cv2.threshold(density, 0, 0, cv2.THRESH_TOZERO, density)  # uncounted pixels may be negative
        cc = nss = 0.0
        if self._sd:
            truth_sd = math.sqrt(truth.sum_of_squares / count - count**-2.0)
            cc = (float((density * truth.density).sum()) - 1 / count) / count / (self._sd * truth_sd)
            nss = (float(value) * self._to_density - 1 / count) / self._sd
        # OpenCV's logarithm is the quicker. Its sums are too, but their last digits depend on where an array lies.
        return Scores(
            auc=1 - (above + tied / 2) / (count - 1) / 2,
            cc=cc,
            kld=-truth.entropy - float((cv2.log(density + np.float32(_EPS)) * truth.density).sum()),
            sim=float(np.minimum(density, truth.density).sum()),
            nss=nss,
            error_deg=error_deg,
        )


@dataclass(frozen=True)
class MeanScores:
    """A running mean. Adding makes a new one, so another thread can read it at any time."""

    frames: int = 0
    totals: tuple[float, ...] = (0.0,) * len(Scores._fields)

    def plus(self, scores: Scores, frames: int = 1) -> "MeanScores":
        """`scores` is the mean of that many frames."""
        return MeanScores(self.frames + frames, tuple(a + frames * b for a, b in zip(self.totals, scores, strict=True)))

    @property
    def mean(self) -> Scores | None:
        return Scores(*(total / self.frames for total in self.totals)) if self.frames else None
