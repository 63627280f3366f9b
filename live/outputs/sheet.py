"""An A4 page of text, lines and images, placed by hand in points from its top left.

matplotlib's own axes and text take six times as long, which would be most of what a short recording costs.
"""

import functools
import io
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from ecn.arrays import Array, Image
from ecn.names import printable

_INCHES = 8.27, 11.69
_TICK = 3.5
#: How much of a text lies left of its place.
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
#: Each label, by the value that it marks.
Ticks = Mapping[float, str]


class Sheet:
    def __init__(self) -> None:
        self._figure = Figure(_INCHES, dpi=120)
        to_inches = Affine2D().scale(1 / 72, -1 / 72).translate(0, _INCHES[1])
        self._placing = to_inches + self._figure.dpi_scale_trans
        self._letters: defaultdict[str, list[Path]] = defaultdict(list)

    def text(
        self,
        text: str,
        xy: tuple[float, float],
        align: float = LEFT,
        size: float = 10,
        *,
        bold: bool = False,
        colour: str = "black",
        upward: bool = False,
        room: float = 500,
    ) -> float:
        """`xy` is at half the height of its capitals. It shrinks to fit `room`. Returns its width."""
        outline, width = _outline(printable(text), bold)
        size = min(size, room / max(width, 1))
        placing = Affine2D().translate(-align * width, -0.365).rotate_deg(90 * upward).scale(size, -size)
        self._letters[colour].append(outline.transformed(placing.translate(*xy)))
        return size * width

    def line(self, x: ArrayLike, y: ArrayLike, within: Bbox | None = None, **style: Any) -> None:
        """It breaks at NaN."""
        line = Line2D(x, y, transform=self._placing, color="black", linewidth=0.8)
        line.set(**style)
        if within:
            line.set_clip_box(TransformedBbox(within.padded(1), self._placing))
        self._figure.add_artist(line)

    def image(self, pixels_rgba: Image, box: Bbox) -> None:
        image = BboxImage(TransformedBbox(box, self._placing), origin="upper", interpolation="bilinear", zorder=0)
        image.set_data(pixels_rgba)
        self._figure.add_artist(image)

    def as_file(self, kind: str) -> bytes:
        """A "png" or a "pdf", whose letters are outlines."""
        while self._letters:
            colour, outlines = self._letters.popitem()
            letters = PathPatch(Path.make_compound_path(*outlines), transform=self._placing, snap=False)
            letters.set(facecolor=colour, linewidth=0, zorder=3)
            self._figure.add_artist(letters)
        if kind == "png":
            (canvas := FigureCanvasAgg(self._figure)).draw()
            pixels = cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR)
            return cv2.imencode(".png", pixels)[1].tobytes()
        with matplotlib.rc_context({"pdf.compression": 1}):
            self._figure.savefig(content := io.BytesIO(), format=kind)
        return content.getvalue()


@dataclass(frozen=True)
class Plot:
    """A box on a sheet, with the values at its left and right, and at its bottom and top."""

    sheet: Sheet
    box: Bbox
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        self.sheet.line(self._across(x), self._down(y), self.box, **style)

    def draw_axes(self, x_ticks: Ticks | None = None, y_ticks: Ticks | None = None, grid: str | None = None) -> None:
        """By default the ticks are round numbers. `grid` is a colour."""
        sheet, (left, top, right, bottom) = self.sheet, self.box.extents
        x_ticks = _within(x_ticks or _round_ticks(self.x_range, self.box.width / 50), self.x_range)
        y_ticks = _within(y_ticks or _round_ticks(self.y_range, self.box.height / 24), self.y_range)
        across, down = self._across(list(x_ticks)), self._down(list(y_ticks))
        for x, label in zip(across, x_ticks.values(), strict=True):
            sheet.text(label, (x, bottom + _TICK + 8), CENTRE)
        for y, label in zip(down, y_ticks.values(), strict=True):
            sheet.text(label, (left - _TICK - 4, y), RIGHT)
        ticks = [*((x, bottom, x, bottom + _TICK) for x in across), *((left - _TICK, y, left, y) for y in down)]
        sheet.line(*strokes([(left, top, left, bottom), (left, bottom, right, bottom), *ticks]))
        if grid:
            rules = [*((x, top, x, bottom) for x in across), *((left, y, right, y) for y in down)]
            sheet.line(*strokes(rules), color=grid, zorder=1)

    def _across(self, values: ArrayLike) -> Array:
        return np.asarray(self.box.x0 + self.box.width * _shares(values, self.x_range))

    def _down(self, values: ArrayLike) -> Array:
        return np.asarray(self.box.y1 - self.box.height * _shares(values, self.y_range))


def strokes(ends: Sequence[tuple[float, float, float, float]]) -> tuple[list[float], list[float]]:
    """Straight strokes, each from (x, y) to (x, y), as the x and y of one broken line."""
    across = [x for x0, _, x1, _ in ends for x in (x0, x1, np.nan)]
    return across, [y for _, y0, _, y1 in ends for y in (y0, y1, np.nan)]


def _shares(values: ArrayLike, limits: tuple[float, float]) -> Array:
    return np.asarray(np.subtract(values, limits[0]) / (limits[1] - limits[0]))


def _round_ticks(limits: tuple[float, float], most: float) -> Ticks:
    values = MaxNLocator(max(round(most), 2), steps=[1, 2, 2.5, 5, 10]).tick_values(*limits)
    return {float(value): f"{round(value, 9) + 0:g}" for value in values}


def _within(ticks: Ticks, limits: tuple[float, float]) -> Ticks:
    return {value: label for value, label in ticks.items() if min(limits) <= value <= max(limits)}


@functools.lru_cache(512)
def _outline(text: str, bold: bool) -> tuple[Path, float]:
    """And its width, at a size of 1. `$` starts no formula, and a script that the font lacks is no fault."""
    font = FontProperties(weight="bold" if bold else "normal", size=1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        vertices, codes = text_to_path.get_text_path(font, text, ismath=False)
        width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return Path(np.reshape(vertices, (-1, 2)) / text_to_path.FONT_SCALE, np.array(codes, Path.code_type)), width
