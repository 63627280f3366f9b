"""Saving the window as a picture. Its scene is drawn again from a filtered picture, and it has no eye image."""

import itertools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QObject, QPoint, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from ecn.arrays import Image
from ecn.errors import EcnError
from ecn.files import write_whole, writing
from live.media.events import SourceInfo
from live.viewer import theme
from live.viewer.overlay import Overlay
from live.viewer.page import Page

#: From a BGRA picture and its source to the copy of it that may be stored. It may be slow, and may raise `EcnError`.
PictureFilter = Callable[[Image, SourceInfo | None], Image]


class Screenshots(QObject):
    #: What to tell the user, once a screenshot has been saved or has failed.
    ended = Signal(str)

    def __init__(self, page: Page, picture_filter: PictureFilter) -> None:
        super().__init__(page)
        self._page, self._filter = page, picture_filter
        self._thread = ThreadPoolExecutor(1, "screenshot")
        self._saving: list[Future[None]] = []

    def take(self, folder: Path) -> None:
        """Of this moment. The slow part is on another thread, so the window plays on."""
        page, scene, eyes = self._page, self._page.scene, self._page.panel.eyes
        with_help = page.help.isVisible()
        page.help.hide()  # it lies across the scene, which is painted over
        image = page.grab().toImage()
        page.help.setVisible(with_help)
        corner = scene.mapTo(page, QPoint())
        area, frame = QRectF(scene.rect().translated(corner)), scene.frame().translated(corner)
        with QPainter(image) as painter:
            painter.fillRect(area, theme.BACKGROUND)
            if eyes.isVisible():
                box = eyes.contentsRect().translated(eyes.mapTo(page, QPoint()))
                painter.fillRect(box.adjusted(-2, -2, 2, 2), theme.CARD)
        still = scene.overlay and scene.overlay.still()
        self._saving.append(self._thread.submit(self._save, image, still, frame, area, folder))

    def wait(self) -> None:
        while self._saving:
            self._saving.pop().result()

    def _save(self, image: QImage, still: Overlay | None, frame: QRectF, area: QRectF, folder: Path) -> None:
        try:
            if still and still.picture_bgra is not None:
                source = still.result.source if still.result else None
                still.replace_picture(np.ascontiguousarray(self._filter(still.picture_bgra, source)))
                with QPainter(image) as painter:
                    still.paint(painter, frame, area)
            image.save(png := QBuffer(), "PNG")  # type: ignore[call-overload]
            with writing(folder):
                paths = (folder / f"ecn-screenshot-{number}.png" for number in itertools.count(1))
                path = next(each for each in paths if not each.exists())
            write_whole(path, bytes(png.data().data()))
        except EcnError as error:
            self.ended.emit(f"No screenshot was saved. {error}")
        else:
            self.ended.emit(f"Saved {path}")
