"""Everything the user can ask of the window, with its keys. The menus, buttons and help all come from here."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from live.outputs.session import Session
from live.pipeline.result import MODEL
from live.viewer.overlay import Layers

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, None)
_SKIP_NS = 5_000_000_000
_JUST_BEFORE_NS = 100_000  # less than any frame's length
_LAYER_KEYS = {
    "heatmap": ("Heatmap", "1"),
    "predicted": ("Predicted point", "2"),
    "measured": ("Measured point", "3"),
    "trails": ("Trails", "4"),
    "eyes": ("Eye images", "5"),
    "model_view": ("The model's view", "6"),
    "accumulated": ("Accumulated heatmaps", "7"),
}


class Actions(QObject):
    #: Something that the window shows has been changed.
    changed = Signal()

    def __init__(self, window: QWidget, session: Session, layers: Layers) -> None:
        super().__init__(window)
        self._window, self._layers = window, layers
        self.menus: dict[str, list[QAction]] = {}
        add = self._add
        self.open = add("File", "Open…", "Ctrl+O")
        self.screenshot = add("File", "Save a screenshot", "S")
        add("File", "Quit", "Ctrl+Q", window.close)
        self.pause = add("Playback", "Pause or play", "Space", self._toggle_pause)
        self.back = add("Playback", "Step back", "Left", lambda: self._stop_at(self.time_ns - _JUST_BEFORE_NS))
        self.forward = add("Playback", "Step forward", "Right", self._step_forward)
        add("Playback", "Back 5 s", "Shift+Left", lambda: self.seek(self.time_ns - _SKIP_NS))
        add("Playback", "Forward 5 s", "Shift+Right", lambda: self.seek(self.time_ns + _SKIP_NS))
        add("Playback", "Go to the start", "Home", lambda: self.seek(0))
        self.slower = add("Playback", "Slower", "Down", lambda: self._change_speed(-1))
        self.faster = add("Playback", "Faster", "Up", lambda: self._change_speed(1))
        self.loop = add("Playback", "Loop", "L", lambda: self._run.set_looping(self.loop.isChecked()), False)
        self.worst = add("Playback", "Next worst frame", "W", self._next_worst)
        for name, (text, key) in _LAYER_KEYS.items():
            add("View", text, key, partial(self._toggle_layer, name), getattr(layers, name))
        self.next_model = add("View", "Next model's heatmap", "M", self._show_next_model)
        add("View", "Fainter heatmap", "[", lambda: self.set_opacity(layers.heat_opacity - 0.1))
        add("View", "Stronger heatmap", "]", lambda: self.set_opacity(layers.heat_opacity + 0.1))
        self.full_screen = add("View", "Booth view, full screen", "F", checked=False)
        self.correct = add("Wearer", "Correct gaze", "C", checked=False)
        self.next_visitor = add("Wearer", "Next visitor", "N", lambda: self._run.next_visitor())
        self.help = add("Help", "Keyboard shortcuts", "H", checked=False)
        self.help.setShortcuts([QKeySequence(key) for key in ("H", "?", "F1")])
        add("Help", "Cancel or leave", "Esc", self._escape)
        for action in (self.screenshot, self.full_screen, self.next_visitor):
            action.setAutoRepeat(False)
        self.take_up(session)
        self.enable()

    def take_up(self, session: Session) -> None:
        self._run, self._trace = session.run, session.trace
        #: The frame on screen, or the one last asked for.
        self.time_ns = 0
        self.loop.setChecked(session.run.status.looping)
        self.correct.setChecked(False)

    def enable(self) -> None:
        """A live stream cannot be paused, and an endless one cannot be sought in."""
        info, is_live = self._run.status.source, self._run.status.is_live
        need_no_seek = (self.pause, self.forward, self.slower, self.faster)
        for action in self.menus["Playback"]:
            action.setEnabled(bool(info and not is_live and (info.span_ns or action in need_no_seek)))
        self.correct.setEnabled(bool(info and info.gaze_source))
        self.next_model.setEnabled(bool(self._run.status.others))

    def seek(self, time_ns: int) -> None:
        if (source := self._run.status.source) and (span_ns := source.span_ns):
            self.time_ns = min(max(time_ns, span_ns[0]), span_ns[1])
            self._run.seek(self.time_ns)

    def seek_to_share(self, share: float) -> None:
        if (source := self._run.status.source) and (span_ns := source.span_ns):
            self.seek(span_ns[0] + round(share * (span_ns[1] - span_ns[0])))

    def set_opacity(self, opacity: float) -> None:
        self._layers.heat_opacity = round(min(max(opacity, 0.1), 1), 2)
        self.changed.emit()

    def _add(
        self, menu: str, text: str, key: str, act: Callable[[], object] | None = None, checked: bool | None = None
    ) -> QAction:
        action = QAction(text, self._window)
        action.setShortcut(QKeySequence(key))
        action.setToolTip(f"{text} ({key})")
        action.setCheckable(checked is not None)
        action.setChecked(bool(checked))
        if act is not None:
            action.triggered.connect(lambda: act())
        action.triggered.connect(lambda: self.changed.emit())
        self._window.addAction(action)  # on the window, so that keys work while the menus are hidden
        self.menus.setdefault(menu, []).append(action)
        return action

    def _toggle_layer(self, name: str) -> None:
        setattr(self._layers, name, not getattr(self._layers, name))

    def _show_next_model(self) -> None:
        names = [MODEL, *self._run.status.others]
        self._layers.model = names[(names.index(self._layers.model) + 1) % len(names)]

    def _toggle_pause(self) -> None:
        status = self._run.status
        if status.at_end:
            self.seek(0)
        self._run.set_pace(status.pace.speed, paused=not (status.pace.paused or status.at_end))

    def _stop_at(self, time_ns: int) -> None:
        self._run.set_pace(self._run.status.pace.speed, paused=True)
        self.seek(time_ns)

    def _step_forward(self) -> None:
        if self._run.status.pace.paused:
            self._run.step()
        self._run.set_pace(self._run.status.pace.speed, paused=True)

    def _change_speed(self, direction: int) -> None:
        speed, paused = self._run.status.pace.speed, self._run.status.pace.paused
        rank = len(SPEEDS) - 1 if speed is None else sum(each is not None and each < speed for each in SPEEDS)
        if speed in SPEEDS or direction < 0:  # a speed between two of ours already has the faster one's rank
            rank += direction
        self._run.set_pace(SPEEDS[min(max(rank, 0), len(SPEEDS) - 1)], paused)

    def _next_worst(self) -> None:
        if times_ns := self._trace.worst_times_ns():
            rank = (times_ns.index(self.time_ns) + 1) % len(times_ns) if self.time_ns in times_ns else 0
            self._stop_at(times_ns[rank])

    def _escape(self) -> None:
        if active := next((each for each in (self.help, self.correct, self.full_screen) if each.isChecked()), None):
            active.trigger()
