"""The column of cards beside the scene."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from live.pipeline.result import CENTRE_PRIOR, MODEL, Result
from live.pipeline.status import Status
from live.viewer import theme
from live.viewer.cards import EyeCard, ScoreCard
from live.viewer.plots import RollingPlot


class Panel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._now_s = 0.0
        self.scores, self.eyes = ScoreCard(), EyeCard()
        self.errors = RollingPlot("Angular error", "°", 20, {"Model": theme.PREDICTED, "Centre prior": theme.BASELINE})
        self.latency = RollingPlot("Latency", " ms", 10, {"To result": theme.LATENCY, "To screen": theme.BASELINE})
        self._cards = (self.scores, self.errors, self.latency, self.eyes)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        for card, stretch in zip(self._cards, (0, 5, 4, 4), strict=True):
            self._column.addWidget(card, stretch)

    def set_unit(self, unit: float) -> None:
        self._column.setSpacing(round(14 * unit))
        for card in self._cards:
            card.set_unit(unit)

    def add(self, result: Result, is_new: bool) -> None:
        time_s = result.time_ns / 1e9
        if is_new:
            self._now_s = time_s
            self.latency.add(0, time_s, result.latency_ms)
            self.eyes.show_eyes(result.eyes)
        if result.scores and (is_new or not result.repeat_for_visitor):
            others_plotted = len(self.errors.points) - 2  # after the model and the centre prior
            for colour in theme.OTHERS[others_plotted : len(result.others)]:
                self.errors.add_series(colour)
                self.errors.notes = [("Colours as in the table", theme.MUTED)]
            for series, name in enumerate((MODEL, CENTRE_PRIOR, *result.others)):
                self.errors.add(series, time_s, result.scores[name].error_deg)

    def clear(self) -> None:
        self.errors.clear()
        self.latency.clear()

    def add_painted(self, age_ms: float) -> None:
        self.latency.add(1, self._now_s, age_ms)

    def refresh(self, status: Status, show_eyes: bool) -> None:
        info = status.source
        has_gaze = not info or info.gaze_source is not None
        self.eyes.setVisible(bool(show_eyes and info and info.has_eyes))
        self.errors.setVisible(has_gaze)
        if info and not has_gaze:
            self.scores.show_message(f"No measured gaze, so no scores. {info.no_gaze_reason}")
        else:
            self.scores.show_scores(status)
        for plot in (self.errors, self.latency):
            plot.redraw(self._now_s, can_seek=bool(info and info.span_ns))
