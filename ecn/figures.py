"""What figures share: their colours, the view's marks, the curve of errors, and saving users' text in them."""

import io
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text

from ecn.arrays import Array
from ecn.camera import PinholeCamera
from ecn.metrics import ERROR_BIN_DEG
from ecn.view import VIEW_SIZE

#: Each figure is saved as both.
KINDS = ("png", "pdf")
#: For the first model and then the others. Okabe and Ito's hues and two more, without the blue of measured gaze.
MODEL_COLOURS = ("#d98c00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#8c6d31", "#7b52c7", "#b5a800")
PRIOR_COLOUR = "#8a94a3"
GRID_COLOUR = "#e3e7ec"


class ViewMarks(NamedTuple):
    #: What is lit: left, top, width and height.
    crop: Sequence[int]
    #: Labels in degrees right and up of the camera's axis, by pixel.
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]


class ErrorCurve(NamedTuple):
    """The share of frames with at most each error."""

    errors_deg: Array
    percents: Array
    #: How far it is worth showing.
    reach_deg: float


def view_marks(lit: Array, fov_deg: float) -> ViewMarks:
    crop = cv2.boundingRect(lit.astype(np.uint8))
    focal_px, centre = PinholeCamera.from_fov((VIEW_SIZE, VIEW_SIZE), fov_deg).focal_px, (VIEW_SIZE - 1) / 2
    widest_deg = np.degrees(np.arctan(max(crop[2:]) / 2 / focal_px))
    angles_deg = next(step for step in (40, 20, 10, 5, 2, 1) if step < 0.8 * widest_deg or step == 1) * np.arange(-2, 3)
    offsets_px = focal_px * np.tan(np.radians(angles_deg))
    labels = [f"{angle}°".replace("-", "\N{MINUS SIGN}") for angle in angles_deg]
    return ViewMarks(crop, *(dict(zip(centre + sign * offsets_px, labels, strict=True)) for sign in (1, -1)))


def error_curve(counts: Array) -> ErrorCurve:
    """`counts` are by `error_bin`."""
    percents = np.concatenate([[0], 100 * counts.cumsum() / max(counts.sum(), 1)])
    reach_deg = max(float(percents.searchsorted(98)) * ERROR_BIN_DEG, 5)
    return ErrorCurve(np.arange(len(percents)) * ERROR_BIN_DEG, percents, reach_deg)


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    """A file name stays text: `$` starts no formula, and bytes or scripts that the font lacks are no fault."""
    for text in figure.findobj(Text):
        text.set(text=text.get_text().encode(errors="replace").decode(), parse_math=False)
    content = io.BytesIO()
    # Publishers refuse the default, Type 3 fonts.
    with warnings.catch_warnings(), matplotlib.rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=kind)
    return content.getvalue()
