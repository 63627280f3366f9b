"""Applying what is learned to each frame, and making sure that it never rests on gaze it could cheat with."""

import math
from collections import deque
from collections.abc import Callable

import cv2
import numpy as np
from msgspec import Struct, field

from ecn.arrays import Array, Heatmap, Point
from ecn.view import VIEW_SIZE
from live.gaze.track import PAIRING_NS
from live.pipeline.adaptation.tilt import COARSE, NOTHING, Tilt
from live.pipeline.adaptation.wearer_prior import CENTRE_PX, WearerPrior, gaussians

#: Copying the last gaze sample would win trivially, so nothing is learned from gaze younger than this.
DELAY_NS = 1_000_000_000
_MEMORY_S = 60.0
_FLOOR = 0.02 / VIEW_SIZE**2
_MAX_SAMPLE_S = 0.2
_SNAPSHOT_EVERY_NS = 500_000_000


class Learning(Struct, frozen=True):
    """All that has been learned about a wearer. The baseline learns from the same gaze as the model."""

    tilt: Tilt = field(default_factory=Tilt)
    prior: WearerPrior = field(default_factory=WearerPrior)
    #: How many frames of this run it rests on.
    lessons: int = 0


class Adapted(Struct, frozen=True):
    """One frame's adapted heatmap, with what is needed to learn from it once its gaze is old enough."""

    time_ns: int
    heatmap: Heatmap
    prior: WearerPrior
    #: The logarithm of the network's map, and where the view is lit. Both are coarse.
    log_network: Array
    lit: Array


class Adapter:
    def __init__(self, sigma_px: float, learning: Learning | None = None, can_rewind: bool = False) -> None:
        #: What is in use, and the most that has been learned. They differ after a seek back.
        self.learning = self.fullest = learning or Learning()
        self._sigma_px, self._can_rewind = sigma_px, can_rewind
        self._lessons: deque[tuple[Adapted, Callable[[], Point | None]]] = deque()
        #: Earlier states, each with the frame time from which it may be used.
        self._snapshots: list[tuple[float, Learning]] = [(-math.inf, self.learning)]
        self._taught_ns: int | None = None
        self._now_ns = 0

    @property
    def is_learning(self) -> bool:
        """False while there is no valid gaze."""
        return self._taught_ns is not None and 0 <= self._now_ns - self._taught_ns < 2 * DELAY_NS

    def adapt(self, network: Heatmap, lit: Array, time_ns: int) -> Adapted:
        self._catch_up(time_ns)
        low, high, *_ = cv2.minMaxLoc(network)
        log_network = cv2.log(network + np.float32(1e-6 * high - low))  # without its floor, which a tilt would lift
        logits = self.learning.tilt.applied(log_network)
        logits -= cv2.minMaxLoc(logits, lit.view(np.uint8))[1]
        heatmap = np.asarray(cv2.exp(np.clip(logits, NOTHING, 0, out=logits), logits), np.float32)
        heatmap *= lit
        coarse = log_network[COARSE, COARSE].copy(), lit[COARSE, COARSE]
        return Adapted(time_ns, _with_floor(heatmap), self.learning.prior, *coarse)

    def baseline(self, adapted: Adapted) -> tuple[Heatmap, Point]:
        """The wearer prior and its point, as they were when a frame was predicted."""
        heatmap, centre_xy = adapted.prior.blob(self._sigma_px)
        return _with_floor(heatmap), centre_xy

    def observe(self, adapted: Adapted, find_gaze: Callable[[], Point | None]) -> None:
        """Learn from a frame once it is a second old. Its gaze, which may still be on the way, is found then."""
        self._lessons.append((adapted, find_gaze))

    def _catch_up(self, time_ns: int) -> None:
        if time_ns <= self._now_ns:
            self._go_back_to(time_ns)
        self._now_ns = time_ns
        # A frame's gaze sample may be up to 20 ms younger than the frame.
        while self._lessons and self._lessons[0][0].time_ns + PAIRING_NS + DELAY_NS <= time_ns:
            adapted, find_gaze = self._lessons.popleft()
            if (gaze_xy := find_gaze()) is not None:
                self._learn(adapted, gaze_xy)

    def _learn(self, adapted: Adapted, gaze_xy: Point) -> None:
        """Each sample counts for the time that it covers, so the frame rate does not matter."""
        since_s = math.inf if self._taught_ns is None else (adapted.time_ns - self._taught_ns) / 1e9
        seconds = since_s if 0 < since_s <= _MAX_SAMPLE_S + 0.01 else _MAX_SAMPLE_S / 2
        kept = math.exp(-seconds / _MEMORY_S)
        across, down = gaussians(np.array(gaze_xy) - CENTRE_PX, self._sigma_px**2)[:, COARSE]
        tilt = self.learning.tilt.taught(adapted.log_network, adapted.lit, np.outer(down, across), seconds, kept)
        self.learning = Learning(tilt, self.learning.prior.taught(gaze_xy, seconds, kept), self.learning.lessons + 1)
        self.fullest = max(self.learning, self.fullest, key=lambda learning: learning.lessons)
        self._taught_ns, usable_ns = adapted.time_ns, adapted.time_ns + PAIRING_NS + DELAY_NS
        if self._can_rewind and usable_ns >= self._snapshots[-1][0] + _SNAPSHOT_EVERY_NS:
            self._snapshots.append((usable_ns, self.learning))

    def _go_back_to(self, time_ns: int) -> None:
        """In a recording, unlearn what lies in this frame's future. A live clock that jumps back changes nothing."""
        self._lessons.clear()
        self._taught_ns = None
        if self._can_rewind:
            while self._snapshots[-1][0] > time_ns:
                self._snapshots.pop()
            self.learning = self._snapshots[-1][1]


def _with_floor(heatmap: Heatmap) -> Heatmap:
    """Scales a map in place to sum to 1, with the floor that KLD needs."""
    heatmap *= np.float32((1 - _FLOOR * heatmap.size) / heatmap.sum())
    heatmap += np.float32(_FLOOR)
    return heatmap
