"""The booth view's words: a column beside the picture or a band under it, to be read from across a room."""

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QWidget

from live.media.events import SourceInfo
from live.outputs.recorder import Recorder
from live.pipeline.status import Status
from live.viewer import bars, marks, theme, verdict
from live.viewer.framing import zoom_to_fill
from live.viewer.insets import Legend
from live.viewer.overlay import Layers, gaze_name
from live.viewer.theme import Words

_COLUMN_PX, _BAND_PX = 480, 190
_NO_LIMIT = 2**24 - 1  # Qt's QWIDGETSIZE_MAX


class Caption(QWidget):
    def __init__(self, layers: Layers) -> None:
        super().__init__()
        self._layers, self._verdict, self._unit = layers, verdict.Verdict(), 1.0
        self.is_column = True
        self.sentence: Words = []
        self.notes: Words = []
        self.legend: Legend = ()

    def fit(self, window: QSize, aspect: float) -> None:
        """Takes the shape that crops less of a picture whose width over its height is `aspect`."""
        width, height = window.width(), window.height()
        self._unit = unit = min(height / theme.DESIGN_HEIGHT, width / 1920)
        column, band = round(_COLUMN_PX * unit), round(_BAND_PX * unit)
        self.is_column = zoom_to_fill(aspect, width - column, height) <= zoom_to_fill(aspect, width, height - band)
        self.setMinimumSize(*((column, 0) if self.is_column else (0, band)))
        self.setMaximumSize(*((column, _NO_LIMIT) if self.is_column else (_NO_LIMIT, band)))

    def start_afresh(self) -> None:
        self._verdict = verdict.Verdict()

    def refresh(self, status: Status, recorder: Recorder | None, now_s: float) -> None:
        legend = _legend(status.source, self._layers) if status.source else ()
        shown = self._verdict.sentence(status, now_s), bars.recording(recorder) + verdict.notes(status), legend
        if shown != (self.sentence, self.notes, self.legend):
            self.sentence, self.notes, self.legend = shown
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._unit, self._unit)
            area = QRectF(0, 0, self.width() / self._unit, self.height() / self._unit)
            (self._paint_column if self.is_column else self._paint_band)(painter, area)

    def _paint_column(self, painter: QPainter, area: QRectF) -> None:
        left, width = 40, area.width() - 76
        title = [("ECN  ", theme.TEXT), ("predicts where people look", theme.MUTED)]
        _paint_words(painter, QRectF(left, 36, width, 36), title, 24)
        self._paint_legend(painter, [QRectF(left, 110 + 58 * row, width, 58) for row in range(4)], 28)
        painter.fillRect(QRectF(left, 376, width, 2), theme.RULE)
        _paint_words(painter, QRectF(left, 414, width, 456), self.sentence, 48, bold=True)
        _paint_words(painter, QRectF(left, 884, width, area.height() - 920), _joined(self.notes, "\n"), 22, align=1)

    def _paint_band(self, painter: QPainter, area: QRectF) -> None:
        left, width = 48, area.width() - 800
        _paint_words(painter, QRectF(left, 20, width, 108), self.sentence, 44, bold=True, align=0.5)
        _paint_words(painter, QRectF(left, 130, width, 52), _joined(self.notes, "  "), 21, align=0.3)
        painter.fillRect(QRectF(area.right() - 716, 32, 2, area.height() - 64), theme.RULE)
        places = [QRectF(area.right() - x, y, 360, 58) for x in (680, 390) for y in (37, 95)]
        self._paint_legend(painter, places, 25)

    def _paint_legend(self, painter: QPainter, places: list[QRectF], size_px: int) -> None:
        painter.setFont(theme.font(size_px))
        for (text, mark), place in zip(self.legend, places, strict=False):
            mark(painter, QPointF(place.left() + 21, place.center().y()), 0.88)
            theme.draw_text(painter, place.adjusted(58, 0, 0, 0), theme.LEFT, text, theme.TEXT)


def _legend(source: SourceInfo, layers: Layers) -> Legend:
    has_gaze = bool(source.gaze_source)
    entries = (
        (gaze_name(source), marks.measured, has_gaze and layers.measured),
        ("Prediction", marks.predicted, layers.predicted),
        ("Likely area", marks.heat, layers.heatmap),
        ("Fixed guess: the centre", marks.fixed_guess, has_gaze),
    )
    return tuple((text, mark) for text, mark, is_shown in entries if is_shown)


def _joined(sentences: Words, gap: str) -> Words:
    return [(gap + text if index else text, colour) for index, (text, colour) in enumerate(sentences)]


def _paint_words(
    painter: QPainter, box: QRectF, words: Words, size_px: int, bold: bool = False, align: float = 0
) -> None:
    """Wrapped, and smaller if they would not fit. `align` is 0 for the top of the box, and 1 for its bottom."""
    document, style = QTextDocument(), QTextCharFormat()
    document.setDocumentMargin(0)
    document.setTextWidth(box.width())
    cursor = QTextCursor(document)
    for text, colour in words:
        style.setForeground(colour)
        cursor.insertText(text, style)
    for size in range(size_px, size_px // 2, -1):
        document.setDefaultFont(theme.font(size, bold))
        if document.size().height() <= box.height():
            break
    painter.save()
    painter.translate(box.left(), box.top() + align * (box.height() - document.size().height()))
    document.drawContents(painter)
    painter.restore()
