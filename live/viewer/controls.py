"""The bar under the scene, and the help overlay."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSlider, QToolButton, QWidget

from live.outputs.trace import Trace
from live.pipeline.status import Status
from live.viewer import theme
from live.viewer.actions import Actions
from live.viewer.overlay import Layers
from live.viewer.timeline import Timeline, clock_text


class ControlBar(QWidget):
    """Shows only the controls that the source allows."""

    def __init__(self, actions: Actions, layers: Layers) -> None:
        super().__init__()
        self._actions, self._layers = actions, layers
        self._row = row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        self.buttons: dict[QAction, QToolButton] = {}
        self._add_buttons({actions.pause: "Pause", actions.back: "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}"})
        self._add_buttons({actions.forward: "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"})
        self.timeline, self.clock = Timeline(), QLabel()
        self.timeline.sought.connect(actions.seek_to_share)
        row.addWidget(self.timeline, 1000)
        row.addWidget(self.clock)
        self._add_buttons({actions.slower: "\N{MINUS SIGN}"})
        self.speed = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        row.addWidget(self.speed)
        self._add_buttons({actions.faster: "+", actions.loop: "Loop", actions.worst: "Worst frame"})
        row.addStretch(1)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(10, 100)
        self.opacity.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the arrow keys belong to playback
        self.opacity.setValue(round(100 * layers.heat_opacity))
        self.opacity.valueChanged.connect(lambda percent: actions.set_opacity(percent / 100))
        row.addWidget(QLabel("  Heatmap"))
        row.addWidget(self.opacity)
        self._add_buttons({actions.correct: "Correct gaze", actions.next_visitor: "Next visitor", actions.help: "?"})

    def set_unit(self, unit: float) -> None:
        self.setFixedHeight(round(40 * unit))
        self._row.setSpacing(round(8 * unit))
        metrics = QFontMetrics(theme.font(17 * unit))
        for action, button in self.buttons.items():
            text_width = metrics.horizontalAdvance("Replay" if action is self._actions.pause else button.text())
            button.setFixedSize(round(max(text_width + 28 * unit, 40 * unit)), round(40 * unit))
        self.speed.setFixedWidth(round(56 * unit))
        self.opacity.setFixedWidth(round(110 * unit))

    def refresh(self, status: Status, trace: Trace) -> None:
        actions, pace = self._actions, status.pace
        for action, button in self.buttons.items():
            button.setVisible(action.isEnabled())
            button.setChecked(action.isChecked())
        self.buttons[actions.pause].setText("Replay" if status.at_end else "Play" if pace.paused else "Pause")
        self.speed.setVisible(actions.faster.isEnabled())
        self.speed.setText("max" if pace.speed is None else f"{pace.speed:g}\N{MULTIPLICATION SIGN}")
        self.opacity.setValue(round(100 * self._layers.heat_opacity))
        span_ns = status.source.span_ns if status.source else None
        self.timeline.setVisible(span_ns is not None)
        self.clock.setVisible(span_ns is not None)
        if span_ns:
            length_s, now_s = max((span_ns[1] - span_ns[0]) / 1e9, 1e-3), max(actions.time_ns - span_ns[0], 0) / 1e9
            self.timeline.move_to(min(now_s / length_s, 1))
            self.timeline.show_errors(trace, length_s)
            self.clock.setText(f"{clock_text(now_s)} / {clock_text(length_s)}  ")

    def _add_buttons(self, texts: dict[QAction, str]) -> None:
        for action, text in texts.items():
            button = QToolButton()
            button.setText(text)
            button.setToolTip(action.toolTip())
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setCheckable(action.isCheckable())
            button.clicked.connect(action.trigger)
            self.buttons[action] = button
            self._row.addWidget(button)


class HelpOverlay(QWidget):
    #: Each column's menus, and the width that their keys take.
    _COLUMNS = ((("Playback",), 140), (("View",), 50), (("Wearer", "File", "Help"), 100))

    def __init__(self, window: QWidget, actions: Actions) -> None:
        super().__init__(window)
        self._actions = actions
        self.hide()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._actions.help.trigger()

    def paintEvent(self, event: QPaintEvent) -> None:
        unit = min(self.height() / 900, self.width() / 1600)
        panel = QRectF(0, 0, 1440 * unit, 560 * unit)
        panel.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.faded(theme.BACKGROUND, 0.7))
            theme.draw_panel(painter, panel, 14 * unit, theme.CARD, theme.RULE)
            for column, (menus, keys_px) in enumerate(self._COLUMNS):
                line = QRectF(panel.left() + (48 + 480 * column) * unit, panel.top() + 36 * unit, 440 * unit, 44 * unit)
                for menu in menus:
                    painter.setFont(theme.font(24 * unit, bold=True))
                    theme.draw_text(painter, line, theme.LEFT, menu, theme.TEXT)
                    painter.setFont(theme.font(20 * unit))
                    for action in self._actions.menus[menu]:
                        line.moveTop(line.bottom())
                        painter.setPen(theme.PREDICTED if action.isEnabled() else theme.DISABLED)
                        painter.drawText(line, theme.LEFT, action.shortcut().toString())
                        painter.setPen(theme.TEXT if action.isEnabled() else theme.DISABLED)
                        painter.drawText(line.adjusted(keys_px * unit, 0, 0, 0), theme.LEFT, action.text())
                    line.moveTop(line.bottom() + 22 * unit)
