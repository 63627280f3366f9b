"""Filling the booth view with the picture. What does not fit is cropped, and slides in when gaze goes there."""

import math

from PySide6.QtCore import QPointF, QRectF

#: At most a quarter of the picture is ever out of sight.
_MAX_ZOOM = 1.34
_MARGIN = 0.1
_SLIDE_NS = 120_000_000


def zoom_to_fill(aspect: float, width: float, height: float) -> float:
    """How much larger a picture must be to fill an area than to fit in it."""
    return max(aspect * height / width, width / (aspect * height))


class Framing:
    def __init__(self) -> None:
        self._shift = QPointF()
        self._time_ns: int | None = None

    def frame(self, fitted: QRectF, area: QRectF) -> QRectF:
        """Where the whole picture lies, given where it would if it were only to fit."""
        zoom = min(zoom_to_fill(fitted.width() / fitted.height(), area.width(), area.height()), _MAX_ZOOM)
        frame = QRectF(0, 0, math.ceil(fitted.width() * zoom), math.ceil(fitted.height() * zoom))
        spare = (frame.size() - area.size()) / 2
        self._shift = QPointF(_within(self._shift.x(), spare.width()), _within(self._shift.y(), spare.height()))
        frame.moveCenter(area.center() + self._shift)
        return QRectF(frame.topLeft().toPoint(), frame.size())

    def follow(self, points: list[QPointF], area: QRectF, time_ns: int) -> None:
        """Slide towards any point that is near an edge or past it. The last point has the last word."""
        reach, slide = area.size() * (0.5 - _MARGIN), QPointF()
        for point in points:
            offset = point + slide - area.center()
            slide += QPointF(_within(offset.x(), reach.width()), _within(offset.y(), reach.height())) - offset
        step_ns = 0 if self._time_ns is None else time_ns - self._time_ns
        self._time_ns = time_ns
        self._shift += slide * (-math.expm1(-step_ns / _SLIDE_NS) if step_ns > 0 else 1)


def _within(value: float, reach: float) -> float:
    return math.copysign(min(abs(value), max(reach, 0)), value)
