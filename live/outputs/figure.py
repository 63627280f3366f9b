"""The one-page figure of a run. It holds no scene or eye image."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from ecn.arrays import Array, Image
from ecn.camera import horizontal_fov_deg
from ecn.environment import ecn_version
from ecn.figures import GRID_COLOUR, MODEL_COLOURS, PRIOR_COLOUR, error_curve, view_marks
from ecn.view import View
from live.outputs import score_table
from live.outputs.sheet import CENTRE, RIGHT, Plot, Sheet, strokes
from live.outputs.trace import Trace
from live.pipeline.result import CENTRE_PRIOR, MODEL
from live.pipeline.status import Status

_LATENCY_COLOUR = "#5b6675"
# In points.
_LEFT, _RIGHT, _TABLE_TOP, _BOTTOM = 54, 518, 124, 812
_ROW, _GAP, _LEGEND_ROW, _MAP_WIDTH = 13.5, 58, 11, 211
_LEGEND_COLUMNS = 4
#: Of the errors, the latency, the distribution and the maps.
_HEIGHT_SHARES = np.array([0.24, 0.11, 0.24, 0.41])
#: Each line's label and style, by the name of its scores.
_Lines = dict[str, tuple[str, dict[str, Any]]]


def run_figure(status: Status, trace: Trace) -> Sheet:
    assert status.source is not None
    assert status.view is not None
    sheet, lines, period_s = Sheet(), _lines(status), status.source.period_ns / 1e9
    _heading(sheet, status)
    top = _table(sheet, status) + 38 + _LEGEND_ROW * (len(lines) // _LEGEND_COLUMNS)
    boxes = []
    for height in _HEIGHT_SHARES * (_BOTTOM - top - 3 * _GAP):
        boxes.append(Bbox.from_extents(_LEFT, top, _RIGHT, top + height))
        top += height + _GAP
    errors, latency, distribution, maps = boxes
    _timelines(sheet, errors, latency, trace, lines, period_s)
    if status.tally.scored:
        _legend(sheet, errors, lines)
        _distribution(sheet, distribution, trace, lines)
    accumulated = trace.accumulated
    _maps(sheet, maps, status.view, accumulated.measured(status.settings.sigma_px), accumulated.predicted)
    return sheet


def _heading(sheet: Sheet, status: Status) -> None:
    info, tally = status.source, status.tally
    assert info is not None
    sheet.text(info.name[-60:], (_LEFT, 34), size=17, bold=True)
    about = "≈" if info.approximate_angles else ""
    camera = f"{info.camera.lens}, {about}{horizontal_fov_deg(info.camera):.0f}° wide"
    facts = (
        f"Model: {status.model_line}",
        f"ECN {ecn_version()}.  Engine: {status.engine}.  Gaze: {info.gaze_source or 'none'}.",
        f"{tally.frames:,} frames, {tally.dropped:,} dropped, {tally.skipped:,} damaged.  Camera: {camera}.",
    )
    for number, fact in enumerate(facts):
        sheet.text(fact, (_LEFT, 58 + 15 * number), size=9.5, colour="#444")


def _lines(status: Status) -> _Lines:
    """The centre prior comes last."""
    names = [MODEL, *status.others]
    styles: dict[str, dict[str, Any]] = {name: {"color": MODEL_COLOURS[n]} for n, name in enumerate(names)}
    styles[CENTRE_PRIOR] = {"color": PRIOR_COLOUR, "zorder": 1.9}
    return {name: (score_table.label(name, status.model.name, names)[:20], style) for name, style in styles.items()}


def _table(sheet: Sheet, status: Status) -> float:
    """Returns where it ends."""
    tally, best = status.tally, score_table.best(status.tally)
    caption = score_table.caption(tally.scored, status.settings.sigma_px) if tally.scored else "No frame was scored"
    _title(sheet, caption, _LEFT, _TABLE_TOP)
    rows = score_table.rows(tally, bool(status.source and status.source.approximate_angles))
    rules = _TABLE_TOP + _ROW * np.arange(1, len(rows) + 2)
    for y, (name, cells) in zip(rules - _ROW / 2, {"": list(score_table.HEADINGS), **rows}.items(), strict=True):
        if name:
            label = score_table.label(name, status.model.name, rows)[:24]
            sheet.text(label, (_LEFT, y), size=9.5, bold=name in best, room=125)
        for x, cell in zip(np.linspace(_LEFT + 167, _RIGHT, len(cells)), cells, strict=True):
            sheet.text(cell, (x, y), RIGHT, 9.5, bold=name in best)
    sheet.line(*strokes([(_LEFT, y, _RIGHT, y) for y in rules]), color="#ddd")
    return float(rules[-1])


def _timelines(sheet: Sheet, errors: Bbox, latency: Bbox, trace: Trace, lines: _Lines, period_s: float) -> None:
    stretches = trace.stretches()
    span_s = max(stretches[0][0] - period_s, 0), stretches[-1][0] + period_s

    def plot(box: Bbox, title: str, values: ArrayLike) -> Plot:
        _title(sheet, title, box.x0, box.y0)
        (drawn := Plot(sheet, box, span_s, (0, 1.05 * float(np.max(values)) or 1))).draw_axes()
        return drawn

    if scored := [(time_s, each) for time_s, each in stretches if each.scored]:
        sums = np.array([(each.error_deg, *each.others_error_deg, each.prior_error_deg) for _, each in scored])
        means = sums.T / [each.scored for _, each in scored]
        drawn = plot(errors, "Angular error, degrees", means)
        for (_, style), values in zip(lines.values(), means, strict=True):
            _line_with_gaps(drawn, [time_s for time_s, _ in scored], values, period_s, **style)
    means_ms = [each.latency_ms / each.frames for _, each in stretches]
    drawn = plot(latency, "Latency, ms", means_ms)
    _line_with_gaps(drawn, [time_s for time_s, _ in stretches], means_ms, period_s, color=_LATENCY_COLOUR)
    _x_label(sheet, "Seconds", latency)


def _line_with_gaps(plot: Plot, times_s: list[float], values: ArrayLike, period_s: float, **style: Any) -> None:
    """The line breaks where gaze was lost. A point that stands alone is a dot."""
    steps_s = np.diff(times_s)
    breaks = steps_s > max(1.5 * period_s, 2.5 * np.quantile(steps_s, 0.25) if len(steps_s) else 0)
    alone = np.append(breaks, True) & np.insert(breaks, 0, True)
    places = np.flatnonzero(breaks) + 1
    x, y = (np.insert(np.array(each, float), places, np.nan) for each in (times_s, values))
    dots = np.insert(alone, places, False).tolist()
    plot.line(x, y, marker=".", markevery=dots, linewidth=1.1, markersize=3, **style)


def _legend(sheet: Sheet, box: Bbox, lines: _Lines) -> None:
    """Above the box, filled from its right."""
    for number, (label, style) in enumerate(reversed(lines.values())):
        row, column = divmod(number, _LEGEND_COLUMNS)
        if column == 0:
            x, y = box.x1, box.y0 - 9 - _LEGEND_ROW * row
        x -= sheet.text(label, (x, y), RIGHT, 8, room=58) + 4
        sheet.line([x - 10, x], [y, y], linewidth=1.5, **style)
        x -= 18


def _distribution(sheet: Sheet, box: Bbox, trace: Trace, lines: _Lines) -> None:
    curves = {name: error_curve(trace.errors[name]) for name in lines}
    plot = Plot(sheet, box, (0, max(curve.reach_deg for curve in curves.values())), (0, 100))
    plot.draw_axes(y_ticks={share: str(share) for share in range(0, 101, 25)}, grid=GRID_COLOUR)
    for name, (_, style) in lines.items():
        shown = curves[name].errors_deg.searchsorted(plot.x_range[1]) + 1
        plot.line(curves[name].errors_deg[:shown], curves[name].percents[:shown], linewidth=1.5, **style)
    _title(sheet, "Distribution of errors", box.x0, box.y0)
    _x_label(sheet, "Angular error, degrees", box)
    sheet.text("Frames within it, %", (box.x0 - 36, box.y0 + box.height / 2), CENTRE, upward=True)


def _maps(sheet: Sheet, area: Bbox, view: View, measured: Array, predicted: Array) -> None:
    (left, top, width, height), x_ticks, y_ticks = view_marks(view.lit, view.fov_deg)
    scale, crop = min(_MAP_WIDTH / width, area.height / height), np.s_[top : top + height, left : left + width]
    for x, name, heatmap in ((area.x0, "Measured", measured), (area.x1 - _MAP_WIDTH, "Predicted", predicted)):
        box = Bbox.from_bounds(x, area.y0, scale * width, scale * height)
        sheet.image(_coloured(np.ma.array(heatmap / (heatmap.max() or 1), mask=~view.lit)[crop]), box)
        Plot(sheet, box, (left - 0.5, left + width - 0.5), (top + height - 0.5, top - 0.5)).draw_axes(x_ticks, y_ticks)
        _title(sheet, f"{name} gaze, accumulated", box.x0, box.y0)
    bar = Bbox.from_bounds(box.x1 + 8, box.y0, 8, box.height)
    sheet.image(_coloured(np.linspace(1, 0, 256)[:, None]), bar)
    for label, y in zip(("1", "0.5", "0"), np.linspace(bar.y0 + 3, bar.y1 - 3, 3), strict=True):
        sheet.text(label, (bar.x1 + 4, y))
    sheet.text("Share of the peak", (bar.x1 + 31, bar.y0 + bar.height / 2), CENTRE, upward=True)


def _coloured(shares: Array) -> Image:
    return np.asarray(matplotlib.colormaps["inferno"](shares, bytes=True))


def _title(sheet: Sheet, text: str, left: float, top: float) -> None:
    sheet.text(text, (left, top - 10), size=10.5, bold=True)


def _x_label(sheet: Sheet, text: str, box: Bbox) -> None:
    sheet.text(text, (box.x0 + box.width / 2, box.y1 + 26), CENTRE)
