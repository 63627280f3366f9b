"""Flat-coloured convex polygons, grouped into things that are culled and ordered as one.

A vertex is (x, y, z, side). `side` moves it to the viewer's right, which lets a pole or a tree's crown face
the viewer from every direction.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from live.simulator.pose import Floats, HeadPose, Ints, Places

ALWAYS_M = 1e4
FADE_SHARE = 0.3  # the outer part of a reach, over which a detail fades or a thing shrinks away


@dataclass(frozen=True)
class Polygons:
    """Polygons ready to paint, placed relative to the eye."""

    vertices_m: Floats  # (x, y, z) of each polygon's vertices, one polygon after another
    sizes: Ints
    colours: Floats
    ranks: Ints  # low ranks are painted first; equal ranks in the order given

    def __add__(self, other: "Polygons") -> "Polygons":
        return Polygons(
            np.concatenate([self.vertices_m, other.vertices_m]),
            np.concatenate([self.sizes, other.sizes]),
            np.concatenate([self.colours, other.colours]),
            np.concatenate([self.ranks, other.ranks]),
        )


def presence(distances_m: Floats, reaches_m: Floats | float) -> Floats:
    """1 nearby, falling to 0 at the reach, so that nothing pops into view."""
    return np.minimum((1 - distances_m / reaches_m) / FADE_SHARE, 1)


@dataclass(frozen=True)
class Thing:
    place: complex
    radius_m: float
    height_m: float
    reach_m: float = ALWAYS_M
    facing: complex = 0  # a wall's outward normal; 0 for anything else


class MeshBuilder:
    def __init__(self) -> None:
        self.things: list[Thing] = []
        self.batches: list[tuple[Floats, Floats, int]] = []

    def begin(self, thing: Thing) -> None:
        self.things.append(thing)

    def add(
        self,
        shapes: Floats,
        colours: Floats,
        *,
        reach_m: float = ALWAYS_M,
        fades_to: Floats | None = None,
        hidden_within_m: float = -ALWAYS_M,
    ) -> None:
        """Add (polygons, vertices, 4) shapes to the latest thing, relative to its place, in painting order.

        Towards `reach_m` they take the colour `fades_to` of what lies beneath, and are then left out.
        A roof is left out while the eye is less than `hidden_within_m` in front of its wall.
        """
        # A row is the colour (0:3), what it fades to (3:6), the reach (6) and `hidden_within_m` (7).
        rows = np.empty((len(shapes), 8), np.float32)
        rows[:, :3], rows[:, 3:6] = colours, colours if fades_to is None else fades_to
        rows[:, 6:] = reach_m, hidden_within_m
        self.batches.append((shapes, rows, len(self.things) - 1))


class Mesh:
    def __init__(self, builder: MeshBuilder) -> None:
        things = builder.things
        self.places: Places = np.array([thing.place for thing in things], complex)
        self.facings: Places = np.array([thing.facing for thing in things], complex)
        self.radii_m, self.heights_m, self.reaches_m = np.array(
            [(thing.radius_m, thing.height_m, thing.reach_m) for thing in things]
        ).T
        shapes, rows, owners = zip(*builder.batches, strict=True)
        batch_sizes = [len(batch) for batch in shapes]
        self._vertices = np.concatenate([batch.reshape(-1, 4) for batch in shapes], dtype=np.float32)
        self._rows = np.concatenate(rows)
        self._sizes = np.repeat([batch.shape[1] for batch in shapes], batch_sizes)
        self._first_vertex = self._sizes.cumsum() - self._sizes
        self._counts = np.bincount(np.repeat(owners, batch_sizes), minlength=len(things))
        self._first_polygon = self._counts.cumsum() - self._counts

    def in_view(self, pose: HeadPose) -> Ints:
        offsets = self.places - pose.place
        faces_eye = (offsets * self.facings.conj()).real <= 0
        return np.flatnonzero(faces_eye & within_view(pose, offsets, self.radii_m, self.reaches_m))

    def polygons(self, pose: HeadPose, things: Ints, ranks: Ints) -> tuple[Polygons, Floats]:
        """The polygons of some things, and each polygon's distance."""
        offsets = self.places[things] - pose.place
        distances_m = np.abs(offsets) + 1e-9
        in_front_m = -(offsets * self.facings[things].conj()).real

        chosen = _ranges(self._first_polygon[things], self._counts[things])
        owners = np.arange(len(things)).repeat(self._counts[things])
        rows = self._rows.take(chosen, axis=0)
        shown = presence(distances_m[owners], rows[:, 6])
        kept = np.flatnonzero((shown > 0) & (in_front_m[owners] > rows[:, 7]))
        chosen, owners, rows = chosen[kept], owners[kept], rows.take(kept, axis=0)
        colours = rows[:, 3:6] + (rows[:, :3] - rows[:, 3:6]) * shown[kept, None]

        sizes = self._sizes[chosen]
        x, y, z, side = self._vertices.take(_ranges(self._first_vertex[chosen], sizes), axis=0).T
        scales = presence(distances_m, self.reaches_m[things])
        per_thing = [
            scales,
            offsets.real,
            offsets.imag,
            offsets.imag / distances_m,
            -offsets.real / distances_m,
        ]
        scale, east, north, right_x, right_y = np.array(per_thing, np.float32).take(owners.repeat(sizes), 1)
        vertices_m = np.empty((len(x), 3), np.float32)
        vertices_m[:, 0] = east + scale * (x + side * right_x)
        vertices_m[:, 1] = north + scale * (y + side * right_y)
        vertices_m[:, 2] = scale * z - float(pose.eye_m[2])
        return Polygons(vertices_m, sizes, colours, ranks[owners]), distances_m[owners]


def within_view(
    pose: HeadPose, offsets: Places, radii_m: Floats | float, reaches_m: Floats | float
) -> NDArray[np.bool_]:
    """Which discs on the ground touch the camera's horizontal field of view."""
    ahead = offsets * np.exp(-1j * pose.yaw_rad)
    sweep_rad = min(pose.half_sweep_rad, np.pi)
    outside_m = np.abs(ahead.imag) * np.cos(sweep_rad) - ahead.real * np.sin(sweep_rad)
    touches: NDArray[np.bool_] = (outside_m < radii_m) & (np.abs(offsets) < reaches_m)
    return touches


def _ranges(starts: Ints, counts: Ints) -> Ints:
    """The concatenation of `arange(start, start + count)` for each pair."""
    joined: Ints = (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
    return joined


def flat(outlines: Places, heights_m: Floats | float = 0.0) -> Floats:
    """Shapes from (polygons, vertices) places and their heights."""
    shapes = np.zeros((*outlines.shape, 4))
    shapes[..., 0], shapes[..., 1], shapes[..., 2] = outlines.real, outlines.imag, heights_m
    return shapes


def upright(outlines: Places, along: complex) -> Floats:
    """Shapes in the vertical plane through `along`, from outlines given as across + 1j * up."""
    return flat(outlines.real * along, outlines.imag)


def facing_viewer(outlines: Places) -> Floats:
    """Billboards, which always face the viewer, from outlines given as across + 1j * up."""
    shapes = np.zeros((*outlines.shape, 4))
    shapes[..., 2], shapes[..., 3] = outlines.imag, outlines.real
    return shapes


def rectangles(*boxes: tuple[float, float, float, float]) -> Places:
    """Outlines from (left, right, bottom, top)."""
    return np.array([[a + 1j * c, b + 1j * c, b + 1j * d, a + 1j * d] for a, b, c, d in boxes])
