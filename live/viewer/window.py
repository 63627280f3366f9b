"""The main window: keeps its parts up to date with a run. One window shows one run after another."""

import time
from collections import deque
from pathlib import Path

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent

from ecn.arrays import Image
from live.media.events import SourceInfo
from live.outputs.session import Session
from live.outputs.trace import Accumulated
from live.pipeline.result import Result
from live.pipeline.status import Status
from live.viewer import bars, style, theme
from live.viewer.insets import heat_picture
from live.viewer.overlay import Layers
from live.viewer.page import Page
from live.viewer.screenshot import PictureFilter, Screenshots

_REFRESH_S = 0.2
_NOTICE_S = 7.0


class Window(Page):
    #: The user has chosen or dropped a recording.
    chosen = Signal(Path)
    closed = Signal()

    def __init__(self, session: Session, picture_filter: PictureFilter) -> None:
        """A screenshot's scene goes through `picture_filter`."""
        super().__init__(session, Layers(), self._on_painted)
        #: Another thread appends results, and the bare picture after a seek.
        self.waiting: deque[Result | Image] = deque(maxlen=16)
        self.is_closed, self._refreshed_s = False, 0.0
        self.screenshots = Screenshots(self, picture_filter)
        self.take_up(session)
        self.setAcceptDrops(True)
        self.scene.clicked.connect(self._on_click)
        self.screenshots.ended.connect(self.say)
        self.commands.changed.connect(self.refresh)
        self.commands.changed.connect(self.scene.update)
        self.commands.open.triggered.connect(self._choose_file)
        self.commands.screenshot.triggered.connect(self._take_screenshot)

    def take_up(self, session: Session) -> None:
        """Forget the last run. What it showed stays on screen until this one has something to show."""
        self._session, self._run = session, session.run
        self._model_badge = bars.model_badge(session.run.status.model)
        self._source: SourceInfo | None = None
        self._visitor = 0
        #: When the latest refreshes were, and how many frames had been predicted by each. They give the frame rate.
        self._counts: deque[tuple[float, int]] = deque(maxlen=11)
        self._notice, self._notice_until_s = "", 0.0
        self._notices_seen: tuple[str, ...] = ()
        self.waiting.clear()
        self.commands.take_up(session)
        self.caption.start_afresh()

    def show_arrivals(self) -> None:
        self._take_results()
        # Straight after a frame is when this work cannot delay the next one.
        if time.monotonic() - self._refreshed_s >= _REFRESH_S - 0.01 or self._run.status.pace.paused:
            self.refresh()

    def say(self, text: str, seconds: float = _NOTICE_S) -> None:
        self._notice, self._notice_until_s = text, time.monotonic() + seconds
        self.refresh()

    def refresh_if_idle(self) -> None:
        if time.monotonic() - self._refreshed_s >= 1.5 * _REFRESH_S:
            self.refresh()

    def refresh(self) -> None:
        """Update everything but the scene."""
        status, layers = self._run.status, self.layers
        if self.scene.overlay and not (status.source or status.is_live):
            return  # between two recordings
        self._follow(status)
        self._take_results()  # after the status was read, so that the status is never ahead of the scene
        self._refreshed_s = now_s = time.monotonic()
        self._counts.append((now_s, status.frames_predicted))
        self.panel.refresh(status, layers.eyes)
        if layers.booth:
            self.caption.refresh(status, self._session.recorder, now_s)
        else:
            self._refresh_bars(status)
        self._refresh_banner(status, now_s)
        self.help.setVisible(self.commands.help.isChecked())
        if layers.accumulated and self.scene.overlay:
            self.scene.overlay.accumulated = [
                ("Measured so far", theme.MEASURED, heat_picture(self._accumulated.measured(status.settings.sigma_px))),
                ("Predicted so far", theme.PREDICTED, heat_picture(self._accumulated.predicted)),
            ]

    def closeEvent(self, event: QCloseEvent) -> None:
        self.is_closed = True
        self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.chosen.emit(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))

    def _refresh_bars(self, status: Status) -> None:
        (first_s, first), (last_s, last) = self._counts[0], self._counts[-1]
        self.controls.refresh(status, self._session.trace)
        self.header.set_badges([self._model_badge, *bars.badges(status), *bars.recording(self._session.recorder)])
        self.status_bar.show_status(bars.facts(status), bars.figures(status, (last - first) / (last_s - first_s or 1)))

    def _refresh_banner(self, status: Status, now_s: float) -> None:
        if status.notices is not self._notices_seen and status.notices:
            self._notices_seen = status.notices
            self._notice, self._notice_until_s = status.notices[-1], now_s + _NOTICE_S
        booth = self.layers.booth
        state = bars.state_line(status) or ("Paused" if booth and status.pace.paused else "")
        if self.commands.correct.isChecked():
            message, cursor = "Click what the wearer is looking at", Qt.CursorShape.CrossCursor
        else:
            message = self._notice if now_s < self._notice_until_s else ""
            cursor = Qt.CursorShape.BlankCursor if booth else Qt.CursorShape.ArrowCursor
        self.scene.set_banner("\n".join(filter(None, (state, message))), bars.is_frozen(status))
        if self.scene.cursor().shape() != cursor:
            self.scene.setCursor(cursor)

    def _choose_file(self) -> None:
        dialog = style.file_dialog(self, self.unit)
        dialog.fileSelected.connect(lambda name: self.chosen.emit(Path(name)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()  # `exec` would hold a playlist up

    def _take_screenshot(self) -> None:
        self.screenshots.take(self._session.out or Path.cwd())

    def _on_click(self, source_xy: QPointF) -> None:
        if self.commands.correct.isChecked():
            self._run.correct_offset((source_xy.x(), source_xy.y()))
            self.commands.correct.trigger()

    def _on_painted(self, age_ms: float) -> None:
        self._session.summariser.painted_age.add(age_ms)
        self.panel.add_painted(age_ms)

    def _take_results(self) -> None:
        """Take in all that has come, and draw the newest. A live frame comes again once scored."""
        for arrival in [self.waiting.popleft() for _ in range(len(self.waiting))]:
            self._follow(status := self._run.status)
            if isinstance(arrival, Result):
                is_new = self.scene.show_result(arrival)
                if arrival.visitor.number >= self._visitor:  # the last visitor's results may still be arriving
                    self.panel.add(arrival, is_new)
                    if not arrival.repeat_for_visitor:
                        self._accumulated.add(arrival, with_heatmap=is_new)
                if is_new:
                    self.commands.time_ns = arrival.time_ns
            elif status.view:
                self.scene.show_picture(arrival, status.view)

    def _follow(self, status: Status) -> None:
        if status.visitor.number > self._visitor:
            self._visitor, self._accumulated = status.visitor.number, Accumulated()
            self.panel.clear()
        if status.source and status.source is not self._source:
            self._source = status.source
            self.commands.enable()
            self.setWindowTitle(f"{status.source.name} \N{EN DASH} ECN")
