"""Drawing a result over its scene, on any QPainter."""

import copy
import dataclasses
import math
from collections import deque

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from ecn.arrays import Image, Point
from ecn.view import VIEW_SIZE, View
from live.faces.filter import view_of_upright
from live.media.events import SourceInfo
from live.pipeline.result import MODEL, Result
from live.viewer import insets, marks, theme
from live.viewer.heat import Heat

_TRAIL_NS = 450_000_000


@dataclasses.dataclass
class Layers:
    """What the user has chosen to see."""

    heatmap: bool = True
    predicted: bool = True
    measured: bool = True
    trails: bool = True
    eyes: bool = True
    #: Insets: the model's input, and where gaze and predictions have fallen so far.
    model_view: bool = False
    accumulated: bool = False
    heat_opacity: float = 0.65
    #: Whose heatmap, among several models. The booth view shows only the first.
    model: str = MODEL
    #: The booth view marks the fixed guess too, and has its legend beside the scene.
    booth: bool = False


class Overlay:
    """The upright scene, the heatmap mapped back onto it, the two points with their trails, and the insets."""

    def __init__(self, view: View, layers: Layers | None = None) -> None:
        self.view, self._layers, self._heat = view, layers or Layers(), Heat(view)
        self._size_wh = view.camera.size_wh
        self._centre_xy = view.to_source([(VIEW_SIZE - 1) / 2] * 2).tolist()
        self._predicted: deque[tuple[int, Point]] = deque(maxlen=16)
        self._measured: deque[tuple[int, Point]] = deque(maxlen=16)
        self._seen: deque[int] = deque(maxlen=64)
        self._legend_perch, self._insets_perch = insets.Perch(), insets.Perch()
        self.result: Result | None = None
        self.picture_bgra: Image | None = None
        self.accumulated: list[insets.Inset] = []

    def show(self, result: Result) -> bool:
        """Returns whether the frame is new. A live frame comes twice: when predicted, and with its gaze."""
        if is_new := result.due_ns not in self._seen:
            self._seen.append(result.due_ns)
            self._predicted.append((result.time_ns, result.source_xy))
            self.picture_bgra = result.picture_bgra
        if is_new or (self.result and self.result.due_ns == result.due_ns):
            self.result = result
        if result.gaze and result.gaze.is_paired and result.gaze.source_xy:
            self._measured.append((result.time_ns, result.gaze.source_xy))
        return is_new

    def show_picture(self, picture_bgra: Image) -> None:
        """After a seek: the scene alone, until its heatmap is ready."""
        self.result, self.picture_bgra = None, picture_bgra
        self._predicted.clear()
        self._measured.clear()

    def still(self) -> "Overlay":
        """A copy that later frames and keys leave as it is, for another thread to paint."""
        still = copy.copy(self)
        for name in ("_layers", "_predicted", "_measured", "_legend_perch", "_insets_perch"):
            setattr(still, name, copy.copy(getattr(self, name)))
        return still

    def replace_picture(self, picture_bgra: Image) -> None:
        """The model's view shows the same faces, so it is made again from the new picture."""
        self.picture_bgra = picture_bgra
        if self.result:
            self.result = dataclasses.replace(self.result, view_rgb=view_of_upright(self.view, picture_bgra))

    def source_point(self, position: QPointF, frame: QRectF) -> QPointF:
        return (position - frame.topLeft()) * (self._size_wh[0] / frame.width()) - QPointF(0.5, 0.5)

    def points(self, frame: QRectF) -> list[QPointF]:
        """Where the predicted point is, and then the measured one if there is one."""
        result = self.result
        points = [result.source_xy, result.gaze.source_xy if result.gaze else None] if result else []
        return [self._place(xy, frame) for xy in points if xy]

    def frame_in(self, area: QRectF) -> QRectF:
        """The largest rectangle of the scene's shape, centred in `area`, on whole pixels."""
        width, height = self._size_wh
        scale = min(area.width() / width, area.height() / height)
        frame = QRectF(0, 0, width * scale, height * scale)
        frame.moveCenter(area.center())
        return QRectF(frame.toRect())

    def paint(self, painter: QPainter, frame: QRectF, area: QRectF | None = None) -> None:
        """`frame` is where the whole picture lies. Only what is inside `area` is painted."""
        if self.picture_bgra is None:
            return
        shown = frame if area is None else frame.intersected(area)
        unit = math.sqrt(shown.width() * shown.height()) / 900
        painter.save()
        painter.setClipRect(shown)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(frame, theme.as_qimage(self.picture_bgra, QImage.Format.Format_RGB32))
        if result := self.result:
            if self._layers.heatmap and (chosen := result.predictions.get(self._chosen(result))):
                self._heat.paint(painter, frame, chosen.heatmap, self._layers.heat_opacity)
            points = self.points(frame)
            self._paint_insets(painter, shown, result, points)
            if not self._layers.booth:
                self._paint_legend(painter, shown, result, points, unit)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_points(painter, frame, result, unit)
        painter.restore()

    def _chosen(self, result: Result) -> str:
        return self._layers.model if self._layers.model in result.others and not self._layers.booth else MODEL

    def _place(self, xy: Point, frame: QRectF) -> QPointF:
        return frame.topLeft() + QPointF(xy[0] + 0.5, xy[1] + 0.5) * (frame.width() / self._size_wh[0])

    def _paint_points(self, painter: QPainter, frame: QRectF, result: Result, unit: float) -> None:
        layers = self._layers
        if layers.booth and result.source.gaze_source:
            marks.fixed_guess(painter, self._place(self._centre_xy, frame), unit)
        trails = (layers.predicted, self._predicted, theme.PREDICTED), (layers.measured, self._measured, theme.MEASURED)
        for shown, trail, colour in trails:
            if shown and layers.trails:
                points = [self._place(xy, frame) for time_ns, xy in trail if 0 <= result.time_ns - time_ns <= _TRAIL_NS]
                marks.trail(painter, points, colour, unit)
        if layers.predicted:
            for number, name in enumerate(() if layers.booth else result.others):
                if name in result.predictions:
                    marks.of_other(number)(painter, self._place(result.direction_of(name).source_xy, frame), unit)
            marks.predicted(painter, self._place(result.source_xy, frame), unit)
        if layers.measured and result.gaze and result.gaze.source_xy:
            # A stale point dims gradually, or 10 Hz gaze would flicker on 30 fps video.
            painter.setOpacity(1 if result.gaze.is_paired else max(0.9 - result.gaze.gap_ns / 5e8, 0.25))
            marks.measured(painter, self._place(result.gaze.source_xy, frame), unit)
            painter.setOpacity(1)

    def _paint_insets(self, painter: QPainter, area: QRectF, result: Result, points: list[QPointF]) -> None:
        pictures = [("The model's view", theme.TEXT, result.view_rgb)] if self._layers.model_view else []
        if self._layers.accumulated:
            pictures += self.accumulated
        if pictures:
            insets.paint_insets(painter, area, pictures, self._insets_perch, points)

    def _paint_legend(
        self, painter: QPainter, area: QRectF, result: Result, points: list[QPointF], unit: float
    ) -> None:
        legend = insets.legend_image(self._legend(result), unit, painter.device().devicePixelRatio())
        size = legend.deviceIndependentSize()
        size *= min((area.width() - 40 * unit) / size.width(), 1)  # many models make it long
        if box := self._legend_perch.corner(area, size, points, unit, top=False):
            painter.drawImage(box, legend)

    def _legend(self, result: Result) -> insets.Legend:
        first = result.first_model[:16] if result.others else "Predicted gaze"
        entries: list[tuple[str, marks.Mark]] = [(first, marks.predicted)]
        entries += [(name[:16], marks.of_other(number)) for number, name in enumerate(result.others)]
        if self._layers.heatmap:
            chosen = self._chosen(result)
            whose = first if chosen == MODEL else chosen[:16]
            entries.append((f"Likely area: {whose}" if result.others else "Likely area", marks.heat))
        if result.source.gaze_source:
            entries.append((gaze_name(result.source), marks.measured))
        return tuple(entries)


def gaze_name(source: SourceInfo) -> str:
    return "Simulated gaze" if source.simulated else "Measured gaze"
