"""How the scene moves from one picture to the next, so that a head can be followed where the detector misses it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ecn.arrays import Array, Image
from ecn.view import pixel_grid

_THUMBNAIL_WH = (192, 144)
_GRID = pixel_grid(_THUMBNAIL_WH).astype(np.float32)
_WINDOW = cv2.createHanningWindow(_THUMBNAIL_WH, cv2.CV_32F)
_LOST_LIKENESS = 0.9
# The flow is coarse, so a head that is followed grows by a share of how far it goes.
_GROWTH = 0.2


def thumbnail(picture_bgra: Image) -> Image:
    width, height = _THUMBNAIL_WH
    grey = cv2.resize(cv2.cvtColor(picture_bgra, cv2.COLOR_BGRA2GRAY), (2 * width, 2 * height))
    return cv2.resize(grey, _THUMBNAIL_WH, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Motion:
    #: For each point of the earlier thumbnail, how far it goes.
    flow: Array
    size_wh: tuple[int, int]
    #: The correlation of the two pictures once the motion is undone. It is low across a cut.
    likeness: float
    #: The most, in grey levels, that any patch the size of a small face has changed other than by moving.
    change: float

    @classmethod
    def between(cls, earlier: Image, later: Image, size_wh: tuple[int, int]) -> "Motion":
        """Of the thumbnails of two pictures of this size."""
        motion = cls._from(np.zeros(2), earlier, later, size_wh)
        if motion.likeness < _LOST_LIKENESS:  # a quick turn of the head goes further than the flow can see
            shift_xy, _ = cv2.phaseCorrelate(earlier.astype(np.float32), later.astype(np.float32), _WINDOW)
            turned = cls._from(np.array(shift_xy), earlier, later, size_wh)
            return max(motion, turned, key=lambda each: each.likeness)
        return motion

    @classmethod
    def _from(cls, shift_xy: Array, earlier: Image, later: Image, size_wh: tuple[int, int]) -> "Motion":
        solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        solver.setFinestScale(1)
        shift = np.tile(shift_xy.astype(np.float32), (*earlier.shape, 1))
        flow = shift + solver.calc(earlier, _sampled(later, shift, earlier), None)  # type: ignore[call-overload]
        x, y = cv2.split(_GRID + flow)
        undone = cv2.remap(later, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        change = float(cv2.blur(cv2.absdiff(earlier, _sampled(later, flow, earlier)), (4, 4)).max())
        likeness = _correlation(earlier, undone)
        return cls(flow, size_wh, likeness, change)

    def forwards(self, heads: Array) -> Array:
        return _moved(heads, self._flow_at(heads[:, :2]))

    def backwards(self, heads: Array) -> Array:
        return _moved(heads, -self._flow_at(heads[:, :2] - self._flow_at(heads[:, :2])))

    def _flow_at(self, points_xy: Array) -> Array:
        x, y = (points_xy / self.size_wh * _THUMBNAIL_WH).clip(0, np.subtract(_THUMBNAIL_WH, 1)).astype(int).T
        return np.asarray(self.flow[y, x] * self.size_wh / _THUMBNAIL_WH)


def _sampled(image: Image, flow: Array, beyond: Image) -> Image:
    """`beyond` fills in where the flow leaves the image."""
    x, y = cv2.split(_GRID + flow)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, beyond.copy(), cv2.BORDER_TRANSPARENT)


def _correlation(first: Image, second: Image) -> float:
    a, b = (image.ravel().astype(np.float32) - np.float32(image.mean()) for image in (first, second))
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) or 1))


def _moved(heads: Array, by_xy: Array) -> Array:
    return np.asarray(heads + np.hstack([by_xy, _GROWTH * np.abs(by_xy)]))
