"""An evaluation's figures: example frames with each method's heatmap, and the distribution of errors."""

import itertools
import textwrap

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ecn.arrays import Array
from ecn.figures import GRID_COLOUR, MODEL_COLOURS, PRIOR_COLOUR, error_curve, view_marks
from live.faces.policy import FacePolicy
from train.evaluation.methods import CENTRE_PRIOR, FITTED_PRIOR
from train.evaluation.scoring import Example
from train.evaluation.tables import display_name

_GAZE_COLOUR = "#56b4e9"
_ROW_INCHES = 1.5
_LEVELS = np.linspace(0, 1, 256)
# Clear where the map is low, and never so solid as to hide what it rests on.
_HEAT = ListedColormap(colormaps["inferno"](0.3 + 0.7 * _LEVELS, alpha=0.65 * np.clip(1.8 * _LEVELS, 0, 1)))


def example_grid(examples: list[Example], fov_deg: float, caption: str, faces: FacePolicy) -> Figure:
    """A column per example: first the frame, then a row per method."""
    names = [name for name in examples[0].heatmaps if name != CENTRE_PRIOR]
    boxes = [cv2.boundingRect(example.lit.astype(np.uint8)) for example in examples]
    aspects = [width / height for _, _, width, height in boxes]
    # Cameras may differ, and then a column needs its own scale.
    has_scale = [box != before for box, before in zip(boxes, [None, *boxes], strict=False)]
    width_inches = _ROW_INCHES * sum(aspects) + 0.1 * len(examples) + 0.35 * sum(has_scale) + 1.1
    size = max(width_inches, 7), (_ROW_INCHES + 0.1) * (1 + len(names)) + 0.6
    figure = Figure(figsize=size, dpi=150, layout="constrained")
    grid = figure.subplots(1 + len(names), len(examples), squeeze=False, width_ratios=aspects)
    for example, column, scaled in zip(examples, grid.T, has_scale, strict=True):
        blurred = faces.blurred(cv2.cvtColor(example.view_rgb, cv2.COLOR_RGB2BGRA))
        for name, axes in zip([None, *names], column, strict=True):
            axes.imshow(cv2.cvtColor(blurred, cv2.COLOR_BGRA2RGB))
            if name is not None:
                heatmap = example.heatmaps[name] - example.heatmaps[name][example.lit].min()
                levels = heatmap * example.lit / (heatmap[example.lit].max() or 1)
                heat = axes.imshow(levels, cmap=_HEAT, vmin=0, vmax=1)
            for colour, width in (("black", 3.2), (_GAZE_COLOUR, 1.8)):
                axes.plot(*example.gaze_xy, "o", ms=10, mfc="none", mec=colour, mew=width)
            _set_view_axes(axes, example.lit, fov_deg)
            axes.tick_params(labelsize=7, length=2, labelleft=scaled, labelbottom=axes is column[-1])
            if example is examples[0]:
                axes.set_ylabel(textwrap.fill(display_name(name or "Frame"), 18), size=9)
    bar = figure.colorbar(heat, ax=grid, fraction=0.015, pad=0.01, aspect=30, ticks=(0, 0.5, 1))
    bar.set_label("Predicted density, from its least to its peak", size=8)
    bar.ax.tick_params(labelsize=7)
    figure.supxlabel(textwrap.fill(f"The ring is measured gaze. {caption}", int(15 * size[0])), fontsize=8)
    return figure


def _set_view_axes(axes: Axes, lit: Array, fov_deg: float) -> None:
    (left, top, width, height), x_ticks, y_ticks = view_marks(lit, fov_deg)
    axes.set_xticks(list(x_ticks), x_ticks.values())
    axes.set_yticks(list(y_ticks), y_ticks.values())
    axes.set(xlim=(left - 0.5, left + width - 0.5), ylim=(top + height - 0.5, top - 0.5))


def error_distribution(errors: dict[str, Array], approximate: bool, caption: str) -> Figure:
    figure = Figure(figsize=(6.5, 4), dpi=150, layout="constrained")
    axes, colours = figure.subplots(), itertools.cycle(MODEL_COLOURS)
    curves = {name: error_curve(counts) for name, counts in errors.items()}
    for name, curve in curves.items():
        dashes = {CENTRE_PRIOR: "--", FITTED_PRIOR: ":"}.get(name)
        colour = PRIOR_COLOUR if dashes else next(colours)
        axes.plot(curve.errors_deg, curve.percents, color=colour, linestyle=dashes or "-")
    axes.set(xlim=(0, max(curve.reach_deg for curve in curves.values())), ylim=(0, 100), ylabel="Frames within it, %")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color=GRID_COLOUR)
    axes.legend(axes.lines, map(display_name, errors), loc="lower right", frameon=False, fontsize=9)
    axes.set_xlabel(f"Angular error, degrees{' (approximate)' if approximate else ''}")
    figure.supxlabel(textwrap.fill(caption, 110), fontsize=7.5)
    return figure
