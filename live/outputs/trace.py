"""What a run has looked like so far, in bounded memory: errors over time, and where gaze and predictions fell."""

import itertools
import operator
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from ecn.arrays import Array, Heatmap
from ecn.history import SPAN_NS
from ecn.metrics import ERROR_BINS, error_bin
from ecn.view import VIEW_SIZE
from live.outputs.sink import Sink
from live.pipeline.result import CENTRE_PRIOR, MODEL, Result

_MAX_BINS = 1024
_DISTINCT_NS = 1_000_000_000


class FrameError(NamedTuple):
    error_deg: float
    time_ns: int


class Stretch(Struct, frozen=True):
    """The frames of one stretch of time."""

    frames: int = 0
    latency_ms: float = 0.0  # summed, as are the errors
    scored: int = 0
    error_deg: float = 0.0
    prior_error_deg: float = 0.0
    worst: FrameError = FrameError(-1.0, 0)
    others_error_deg: tuple[float, ...] = ()

    def __add__(self, other: "Stretch") -> "Stretch":
        frames, latency_ms, scored, error_deg, prior_error_deg, *_ = map(operator.add, astuple(self), astuple(other))
        others = tuple(map(sum, itertools.zip_longest(self.others_error_deg, other.others_error_deg, fillvalue=0.0)))
        return Stretch(frames, latency_ms, scored, error_deg, prior_error_deg, max(self.worst, other.worst), others)


class Clock:
    """Time played so far. It passes over gaps and jumps in the source's own clock."""

    def __init__(self) -> None:
        self._last_ns: int | None = None
        self._elapsed_ns = 0

    def elapsed_ns(self, time_ns: int, period_ns: int) -> int:
        if self._last_ns is not None:
            step_ns = time_ns - self._last_ns
            self._elapsed_ns += step_ns if 0 < step_ns <= SPAN_NS else period_ns
        self._last_ns = time_ns
        return self._elapsed_ns


class Accumulated:
    """Where predictions and measured gaze have fallen."""

    def __init__(self) -> None:
        self.predicted = np.zeros((VIEW_SIZE, VIEW_SIZE), np.float32)
        self._looks = np.zeros_like(self.predicted)

    def add(self, result: Result, with_heatmap: bool = True) -> None:
        if with_heatmap:
            self.predicted += result.heatmap
        if result.scores and result.gaze and result.gaze.view_xy:
            self._looks[round(result.gaze.view_xy[1]), round(result.gaze.view_xy[0])] += 1

    def measured(self, sigma_px: float) -> Heatmap:
        return np.asarray(cv2.GaussianBlur(self._looks, (0, 0), sigma_px, borderType=cv2.BORDER_CONSTANT), np.float32)


class Trace(Sink):
    def __init__(self) -> None:
        # The width of a bin, and the bins: replaced together, because the viewer reads them from its own thread.
        self._bins: tuple[int, dict[int, Stretch]] = (8_000_000, {})
        self._clock = Clock()
        self.accumulated = Accumulated()
        #: For each score's name, how many frames have each `error_bin`.
        self.errors: defaultdict[str, Array] = defaultdict(lambda: np.zeros(ERROR_BINS, int))

    def scored(self, result: Result) -> None:
        info, stretch = result.source, Stretch(1, result.latency_ms)
        if result.scores:
            ours, prior, *others = (result.scores[name].error_deg for name in (MODEL, CENTRE_PRIOR, *result.others))
            stretch += Stretch(0, 0, 1, ours, prior, FrameError(ours, result.time_ns), tuple(others))
        for name, scores in result.scores.items():
            self.errors[name][error_bin(scores.error_deg)] += 1
        self.accumulated.add(result)
        at_ns = (
            result.time_ns - info.span_ns[0] if info.span_ns else self._clock.elapsed_ns(result.time_ns, info.period_ns)
        )
        width_ns, bins = self._bins
        bins[at_ns // width_ns] = bins.get(at_ns // width_ns, Stretch()) + stretch
        if len(bins) > _MAX_BINS:
            wider: dict[int, Stretch] = {}
            for index, each in bins.items():
                wider[index // 2] = wider.get(index // 2, Stretch()) + each
            self._bins = 2 * width_ns, wider

    def stretches(self) -> list[tuple[float, Stretch]]:
        """In order, each with its middle in seconds from the start."""
        width_ns, bins = self._bins
        return [((index + 0.5) * width_ns / 1e9, each) for index, each in sorted(bins.copy().items())]

    def worst_times_ns(self, count: int = 20) -> list[int]:
        """The worst frames so far, worst first, at least a second apart."""
        times_ns: list[int] = []
        for _, time_ns in sorted((each.worst for _, each in self.stretches() if each.scored), reverse=True):
            if len(times_ns) < count and all(abs(time_ns - other) >= _DISTINCT_NS for other in times_ns):
                times_ns.append(time_ns)
        return times_ns
