"""Pairing measured gaze with frames, by capture time."""

from dataclasses import dataclass

import numpy as np

from ecn.arrays import Array, Point
from ecn.view import View
from live.media.events import GazeSamples

PAIRING_NS = 20_000_000
_SHOWN_FOR_NS = 500_000_000
_KEPT_NS = 30_000_000_000


@dataclass(frozen=True)
class Gaze:
    """A measured gaze sample, as it relates to one frame."""

    #: How far the sample's time is from the frame's.
    gap_ns: int
    #: None where the camera does not see it.
    source_xy: Point | None
    #: None outside the lit part of the view.
    view_xy: Point | None
    #: Whether it is close enough in time to score the frame. If not, it is only the last one known.
    is_paired: bool

    @property
    def label_xy(self) -> Point | None:
        """The view point that scores or trains on the frame, if there is one."""
        return self.view_xy if self.is_paired else None


class GazeTrack:
    """The valid samples of a whole gaze file, or the recent ones of a stream."""

    def __init__(self) -> None:
        self._times_ns: Array = np.empty(0, np.int64)
        self._rays: Array = np.empty((0, 3))
        self._newest_ns: int | None = None
        self._pairing_ns = PAIRING_NS
        #: A rotation applied to every ray: the wearer's offset correction.
        self.correction: Array = np.eye(3)

    def add(self, samples: GazeSamples) -> None:
        if not len(samples.times_ns):
            return
        self._pairing_ns = 0 if samples.exact else PAIRING_NS
        valid = np.isfinite(samples.rays).all(axis=1)
        start_ns, self._newest_ns = samples.times_ns[0], int(samples.times_ns[-1])
        # Samples that seem newer than these are from before a jump back in time.
        kept = slice(*np.searchsorted(self._times_ns, [start_ns - _KEPT_NS, start_ns]))
        self._times_ns = np.concatenate([self._times_ns[kept], samples.times_ns[valid]])
        self._rays = np.concatenate([self._rays[kept], samples.rays[valid]])

    def is_settled(self, time_ns: int) -> bool:
        """Whether this frame's gaze is final: no later sample could be nearer to it in time."""
        if self._newest_ns is None or self._newest_ns < time_ns - 1_000_000:
            return False
        return self._newest_ns >= time_ns + PAIRING_NS or self._newest_ns in self._times_ns[-1:]

    def recent_ray(self, time_ns: int) -> Array | None:
        """The median uncorrected ray of the half second up to this time."""
        rays = self._rays[slice(*np.searchsorted(self._times_ns, [time_ns - _SHOWN_FOR_NS, time_ns + PAIRING_NS]))]
        return np.median(rays / np.linalg.norm(rays, axis=1, keepdims=True), axis=0) if len(rays) else None

    def at(self, time_ns: int, view: View) -> Gaze | None:
        """The nearest valid sample within 20 ms, or else the last one in the half second before."""
        if (nearest := self._nearest(time_ns)) is None:
            return None
        gap_ns, ray = nearest
        is_paired = gap_ns <= self._pairing_ns
        if ray[2] <= 0:
            return Gaze(gap_ns, None, None, is_paired)
        source_xy, view_xy = view.camera.project(ray), _lit_point(ray, view)
        seen = view_xy is not None or view.camera.sees(ray, source_xy)
        return Gaze(gap_ns, as_point(source_xy) if seen else None, view_xy, is_paired)

    def label_at(self, time_ns: int, view: View) -> Point | None:
        """The view point that scores or trains on a frame, if there is one."""
        if (nearest := self._nearest(time_ns)) is None:
            return None
        gap_ns, ray = nearest
        return _lit_point(ray, view) if gap_ns <= self._pairing_ns else None

    def _nearest(self, time_ns: int) -> tuple[int, Array] | None:
        """Its gap, and its corrected ray."""
        after = int(self._times_ns.searchsorted(time_ns))
        gaps_ns = {
            index: abs(int(self._times_ns[index]) - time_ns)
            for index, limit_ns in ((after - 1, _SHOWN_FOR_NS), (after, self._pairing_ns))
            if 0 <= index < len(self._times_ns) and abs(int(self._times_ns[index]) - time_ns) <= limit_ns
        }
        if not gaps_ns:
            return None
        index = min(gaps_ns, key=gaps_ns.__getitem__)
        return gaps_ns[index], self.correction @ self._rays[index]


def _lit_point(ray: Array, view: View) -> Point | None:
    if ray[2] <= 0:
        return None
    view_xy = as_point(view.pinhole.project(ray))
    return view_xy if view.is_lit(view_xy) else None


def as_point(xy: Array) -> Point:
    return float(xy[0]), float(xy[1])
