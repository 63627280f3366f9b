"""The heatmap on the scene: a tint with contour lines. Its peak is left clear, since what is looked at is there."""

from collections.abc import Iterator

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from ecn.arrays import Array, Heatmap, Image
from ecn.view import Remap, View, pixel_grid
from live.viewer import theme

_GRID, _FINER = 128, 4
#: By share of the peak's height: the tint's opacity, and where the lines are.
_TINT = {0.14: 0.0, 0.35: 0.55, 0.5: 0.5, 0.7: 0.16, 0.82: 0.0}
_CONTOURS = (0.35, 0.7)
_MAX_CONTOUR_POINTS = 60


class Heat:
    def __init__(self, view: View) -> None:
        width, height = size_wh = view.camera.size_wh
        grid_wh = _GRID, max(round(_GRID * height / width), 1)
        source_xy = (pixel_grid(grid_wh) + 0.5) / grid_wh * size_wh - 0.5
        rays = view.camera.unproject(source_xy)
        self._bend = Remap(view.pinhole.project(rays), view.camera.sees(rays, source_xy))
        alpha = np.interp(np.linspace(0, 1, 256), list(_TINT), list(_TINT.values()))
        self._premultiplied = np.outer(alpha, (theme.HEAT.blue(), theme.HEAT.green(), theme.HEAT.red(), 255))

    def paint(self, painter: QPainter, frame: QRectF, heatmap: Heatmap, opacity: float) -> None:
        low, high = float(heatmap.min()), float(heatmap.max())
        levels = np.clip((self._bend(heatmap) - low) * (255 / max(high - low, 1e-12)), 0, 255).astype(np.uint8)
        # Blending only where there is colour halves the cost of a paint.
        x, y, width, height = cv2.boundingRect((levels > 255 * min(_TINT)).view(np.uint8))
        if not width:
            return
        rows, columns = levels.shape
        painter.save()
        painter.translate(frame.topLeft())
        painter.scale(frame.width() / columns, frame.height() / rows)
        # So does smoothing part of the way here, and not on every pixel of the screen.
        fine: Image = cv2.resize(levels[y : y + height, x : x + width], None, fx=_FINER, fy=_FINER)
        # The opacity goes into the colours, since the painter's own triples the cost.
        colours = (opacity * self._premultiplied).astype(np.uint8).view(np.uint32).take(fine)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(
            QRectF(x, y, width, height), theme.as_qimage(colours, QImage.Format.Format_ARGB32_Premultiplied)
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(min(1.5 * opacity, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(theme.CONTOUR, 0))  # one pixel wide: any more costs four times as much
        for share in _CONTOURS:
            for line in _contours(levels, round(255 * share)):
                painter.drawPolygon([QPointF(*xy) for xy in line.tolist()])
        painter.restore()


def _contours(levels: Image, level: int) -> Iterator[Array]:
    """Closed lines, in cells from the top left corner."""
    for cells in cv2.findContours((levels >= level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(cells) >= 8:
            # A mean along the line takes the grid's steps out of it.
            line = cells[:, 0].astype(np.float32) + 0.5
            wrapped = np.vstack([line[-4:], line, line[:4]])
            smooth = cv2.GaussianBlur(wrapped, (1, 9), 1.8)[4:-4]
            yield smooth[:: 1 + len(line) // _MAX_CONTOUR_POINTS]
