"""The window's parts, laid out as the dashboard or as the booth view."""

from collections.abc import Callable

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QMenuBar, QVBoxLayout, QWidget

from live.outputs.session import Session
from live.viewer import bars, style, theme
from live.viewer.actions import Actions
from live.viewer.booth import Caption
from live.viewer.controls import ControlBar, HelpOverlay
from live.viewer.overlay import Layers
from live.viewer.panel import Panel
from live.viewer.scene import SceneWidget


class Page(QWidget):
    def __init__(self, session: Session, layers: Layers, on_painted: Callable[[float], None]) -> None:
        super().__init__()
        self.layers, self.unit = layers, 0.0
        self.commands = Actions(self, session, layers)
        self.menus, self.header, self.status_bar = QMenuBar(), bars.Header(), bars.StatusBar()
        self.scene, self.panel, self.caption = SceneWidget(layers, on_painted), Panel(), Caption(layers)
        self.controls = ControlBar(self.commands, layers)
        self.setWindowTitle("ECN")
        self.setMinimumSize(960, 540)
        self.setPalette(style.palette())
        self.setAutoFillBackground(True)
        for title, actions in self.commands.menus.items():
            self.menus.addMenu(f"&{title}").addActions(actions)
        self._body = QHBoxLayout()
        self._body.addWidget(self.scene, 1)
        self._body.addWidget(self.panel)
        self._body.addWidget(self.caption)
        self._page = QVBoxLayout(self)
        self._page.setMenuBar(self.menus)
        self._page.addWidget(self.header)
        self._page.addLayout(self._body, 1)
        self._page.addWidget(self.controls)
        self._page.addWidget(self.status_bar)
        self.caption.hide()
        self.help = HelpOverlay(self, self.commands)
        self.scene.reshaped.connect(self._fit)
        self.commands.full_screen.toggled.connect(self._set_booth)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _set_booth(self, on: bool) -> None:
        self.layers.booth = on
        for part in (self.menus, self.header, self.panel, self.controls, self.status_bar):
            part.setVisible(not on)
        self.caption.setVisible(on)
        (self.showFullScreen if on else self.showMaximized)()
        self._fit()

    def _fit(self) -> None:
        unit = min(self.height() / theme.DESIGN_HEIGHT, self.width() / 1600)
        if unit != self.unit:
            self._scale(unit)
        booth, overlay = self.layers.booth, self.scene.overlay
        width, height = overlay.view.camera.size_wh if overlay else (1, 1)
        self.caption.fit(self.size(), width / height)
        is_stacked = booth and not self.caption.is_column
        self._body.setDirection(QBoxLayout.Direction.TopToBottom if is_stacked else QBoxLayout.Direction.LeftToRight)
        gap = 0 if booth else unit
        self._page.setContentsMargins(*(round(margin * gap) for margin in (24, 6, 24, 8)))
        self._page.setSpacing(round(10 * gap))
        self._body.setSpacing(round(20 * gap))
        self.help.setGeometry(self.rect())
        # The cards take the width that the scene cannot use.
        scene_height = self.height() - 162 * unit - self.menus.sizeHint().height()
        spare = self.width() - 68 * unit - scene_height * width / height
        self.panel.setFixedWidth(round(min(max(spare, 620 * unit), 1000 * unit)))
        self._page.activate()

    def _scale(self, unit: float) -> None:
        self.unit = unit
        for part in (self.menus, self.controls):
            part.setStyleSheet(style.style_sheet(unit))
        self.header.setFixedHeight(round(48 * unit))
        self.status_bar.setFixedHeight(round(30 * unit))
        self.controls.set_unit(unit)
        self.panel.set_unit(unit)
