"""What is drawn on a sheet lands where it should, the right way up."""

import cv2
import numpy as np
import pytest
from matplotlib.transforms import Bbox

from live.outputs.sheet import CENTRE, LEFT, RIGHT, Plot, Sheet

BOX = Bbox.from_extents(100, 200, 400, 300)


def extent(sheet, where):
    """Left, top, right and bottom, in points, of the pixels for which `where(blue, green, red)` holds."""
    pixels = cv2.imdecode(np.frombuffer(sheet.as_file("png"), np.uint8), cv2.IMREAD_COLOR).astype(int)
    rows, columns = np.nonzero(where(*np.moveaxis(pixels, 2, 0)))
    return pytest.approx(np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) * 72 / 120, abs=2)


def is_red(blue, green, red):
    return red - green > 128


def test_an_images_first_row_and_column_are_at_its_top_left():
    pixels = np.full((100, 300, 4), 255, np.uint8)
    pixels[:50, :100, 1:3] = 0
    (sheet := Sheet()).image(pixels, BOX)
    assert extent(sheet, is_red) == [100, 200, 200, 250]


@pytest.mark.parametrize(("y_range", "top", "bottom"), [((0, 10), 260, 300), ((10, 0), 200, 240)])
def test_a_plots_values_lie_between_its_limits(y_range, top, bottom):
    plot = Plot(Sheet(), BOX, (2, 5), y_range)
    plot.draw_axes()
    plot.line([3, 4], [0, 4], color="red", linewidth=1.5)
    assert extent(plot.sheet, is_red) == [200, top, 300, bottom]


@pytest.mark.parametrize("align", [LEFT, CENTRE, RIGHT])
def test_text_is_aligned_and_shrinks_to_its_room(align):
    sheet = Sheet()
    assert sheet.text("H" * 20, (300, 400), align, 40, colour="red", room=200) == pytest.approx(200)
    assert extent(sheet, is_red) == [301 - 200 * align, 395, 499 - 200 * align, 405]


@pytest.mark.parametrize("text", ["", " ", "$\\frac$", "散歩\n\udcff.vrs"])
def test_any_name_can_be_written(text, recwarn):
    (sheet := Sheet()).text(text, (50, 50))
    assert sheet.as_file("pdf").startswith(b"%PDF")
    assert not recwarn.list
