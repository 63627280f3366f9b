"""The seek bar, drawn over the angular error of every frame played so far."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from live.outputs.trace import Trace
from live.viewer import theme

_TOP_DEG = 40
_BAR_PX = 3


def clock_text(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


class Timeline(QWidget):
    #: The share of the recording, from 0 to 1.
    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Angular error over the recording. Click or drag to seek.")
        self.position = 0.0
        self._errors: list[tuple[float, float]] = []
        self._dragging = False

    def show_errors(self, trace: Trace, length_s: float) -> None:
        self._errors = [(time_s / length_s, each.worst.error_deg) for time_s, each in trace.stretches() if each.scored]
        self.update()

    def move_to(self, position: float) -> None:
        if not self._dragging:
            self.position = position

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.position = min(max(event.position().x() / max(self.width() - 1, 1), 0), 1)
        self.sought.emit(self.position)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def paintEvent(self, event: QPaintEvent) -> None:
        width, height = self.width() - 1, self.height()
        bars = np.zeros(width // _BAR_PX + 1)
        if self._errors:
            shares, errors_deg = np.array(self._errors).T
            np.maximum.at(bars, (np.clip(shares, 0, 1) * width // _BAR_PX).astype(int), errors_deg)
        tops = height - (height - 4) * np.minimum(bars / _TOP_DEG, 1)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.CARD)
            painter.fillRect(QRectF(0, 0, self.position * width, height), theme.RULE)
            colour = theme.PREDICTED.darker(125)
            for index in np.flatnonzero(bars).tolist():
                painter.fillRect(index * _BAR_PX, int(tops[index]), _BAR_PX - 1, height, colour)
            painter.setPen(QPen(theme.TEXT, 3))
            painter.drawLine(QLineF(QPointF(self.position * width, 0), QPointF(self.position * width, height)))
