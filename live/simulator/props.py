"""Trees, bushes, lamp posts, signs and benches."""

import numpy as np

from live.simulator.lettering import lettering
from live.simulator.mesh import MeshBuilder, Thing, facing_viewer, flat, rectangles, upright
from live.simulator.palette import ACCENTS, Palette, pick
from live.simulator.pose import Floats, Places
from live.simulator.shade import Shade
from live.simulator.sights import Kind, Sights

SIGN_HEIGHT_M = 2.1
_SIGN_WORDS = ("ARTS", "CAFE", "EXIT", "HALL", "INFO", "MAIL", "POOL", "SHOP", "TAXI")
_RING = np.exp(2j * np.pi * np.arange(14) / 14)
# The clumps of a crown of radius 1, back to front: centre, radius and brightness.
_CLUMPS = np.array([0.05j, -0.52 - 0.25j, 0.52 - 0.2j, 0.1 + 0.42j, -0.33 + 0.18j, 0.3 + 0.05j, -0.05 + 0.58j])
_CLUMP_RADII = np.array([0.84, 0.5, 0.5, 0.58, 0.44, 0.38, 0.33])
_CLUMP_LIGHT = np.array([0.74, 0.8, 0.86, 0.97, 1.04, 0.93, 1.13])


class Props:
    def __init__(self, rng: np.random.Generator, palette: Palette, mesh: MeshBuilder, shade: Shade) -> None:
        self._rng, self._palette, self._mesh, self._shade = rng, palette, mesh, shade
        self._conifer_share = rng.choice([0.05, 0.2, 0.55])
        self._metal = pick(rng, np.array([[44, 50, 56], [36, 64, 54], [110, 116, 122]]), 2)
        self._banner = pick(rng, ACCENTS)
        self.sights: list[Sights] = []

    def tree(self, place: complex) -> None:
        rng, radius_m = self._rng, self._rng.uniform(1.7, 2.7)
        conifer = rng.random() < self._conifer_share
        middle_m = rng.uniform(2.1, 2.9) + 0.8 * radius_m
        self._mesh.begin(Thing(place, 1.2 * radius_m, middle_m + 1.8 * radius_m, 105))
        trunk = radius_m * np.array([[-0.09, 0.09, 0.05, -0.05], [-0.09, -0.02, -0.01, -0.05]])
        trunk_shapes = facing_viewer(trunk + 1j * np.array([0, 0, middle_m, middle_m]))
        bark = np.array([104, 80, 60]) * rng.uniform(0.8, 1.15)
        self._mesh.add(trunk_shapes[:1], bark)
        self._mesh.add(trunk_shapes[1:], bark * 0.78, reach_m=25, fades_to=bark)
        self._shade.cast_pole(place, middle_m)
        if conifer:
            self._tiers(place, 0.8 * radius_m, middle_m + 1.7 * radius_m)
        else:
            self._crown(place, middle_m, radius_m, 7)

    def bush(self, place: complex) -> None:
        radius_m = self._rng.uniform(0.55, 0.95)
        self._mesh.begin(Thing(place, 1.2 * radius_m, 2 * radius_m, 48))
        self._crown(place, 0.42 * radius_m, radius_m, 5)

    def lamp(self, place: complex, heading: complex) -> None:
        self._mesh.begin(Thing(place, 0.7, 4.5, 55))
        self._mesh.add(upright(rectangles((0.07, 0.6, 2.5, 3.6)), 1j * heading), self._banner)
        self._mesh.add(facing_viewer(rectangles((-0.04, 0.04, 0, 3.9), (-0.08, 0.08, 0, 0.8))), self._metal)
        glass = self._palette.glowing((255, 236, 170)) if self._palette.lamps_on else np.array([236, 236, 224])
        lantern = np.array(
            [
                [-0.1 + 3.9j, 0.1 + 3.9j, 0.19 + 4.3j, -0.19 + 4.3j],
                [-0.26 + 4.3j, 0.26 + 4.3j, 0.03 + 4.5j, -0.03 + 4.5j],
            ]
        )
        self._mesh.add(facing_viewer(lantern), np.array([glass, self._metal]))
        self._shade.cast_pole(place, 4.3)
        self.sights.append(Sights.of(Kind.OBJECT, place, 4.15, (0.35, 0.55), reach_m=38))
        self.sights.append(Sights.of(Kind.OBJECT, place + 0.33j * heading, 3.05, (0.53, 1.1), reach_m=38))

    def sign(self, place: complex, heading: complex) -> None:
        across, colour, z = -1j * heading, pick(self._rng, ACCENTS), SIGN_HEIGHT_M
        self._mesh.begin(Thing(place, 0.7, z + 0.5, 55))
        self._mesh.add(facing_viewer(rectangles((-0.035, 0.035, 0, z))), self._metal)
        white = np.array([244, 244, 238])
        board = rectangles((-0.65, 0.65, z - 0.45, z + 0.45), (-0.6, 0.6, z - 0.4, z + 0.4))
        self._mesh.add(upright(board, across), np.array([white, colour]))
        for up_m, name in zip((z + 0.19, z - 0.19), self._rng.choice(_SIGN_WORDS, 2, replace=False), strict=True):
            word = lettering(name, 0.22) + 0.13 + 1j * up_m
            self._mesh.add(upright(word, across), white, reach_m=22, fades_to=colour)
            arrow = np.array([[-0.54, -0.39 + 0.11j, -0.39 - 0.11j]]) + 1j * up_m
            self._mesh.add(upright(arrow, across), white, reach_m=22, fades_to=colour)
        self._shade.cast_pole(place, z)
        self._shade.cast(place + board[0].real * across, board[0].imag)
        for kind, reach_m in ((Kind.SIGN, 20), (Kind.OBJECT, 38)):
            self.sights.append(Sights.of(kind, place, z, (1.3, 0.9), facing=-heading, reach_m=reach_m))

    def bench(self, place: complex, facing: complex) -> None:
        along, wood = 1j * facing, np.array([168, 116, 72])
        self._mesh.begin(Thing(place, 1.0, 0.9, 42))
        behind = flat(np.array([[-0.24 * facing]]))
        legs = rectangles((-0.78, -0.72, 0, 0.44), (0.72, 0.78, 0, 0.44))
        posts = rectangles((-0.78, -0.72, 0, 0.86), (0.72, 0.78, 0, 0.86))
        self._mesh.add(np.concatenate([upright(legs, along) - behind, upright(posts, along) + behind]), self._metal)
        seat = facing * rectangles((-0.24, 0.26, -0.9, 0.9))
        self._mesh.add(flat(seat, 0.45), wood * 1.1)
        slats = rectangles((-0.9, 0.9, 0.55, 0.69), (-0.9, 0.9, 0.74, 0.88))
        self._mesh.add(upright(slats, along) + behind, wood * 0.88)
        self._shade.cast(place + np.tile(seat[0], 2), np.repeat([0.1, 0.6], 4))
        self.sights.append(Sights.of(Kind.OBJECT, place, 0.55, (1.0, 0.6), reach_m=29))

    def _crown(self, place: complex, middle_m: float, radius_m: float, clumps: int) -> None:
        rng, leaves = self._rng, pick(self._rng, self._palette.leaves)
        centres = _CLUMPS[:clumps] + 0.05 * rng.standard_normal(2 * clumps).view(complex)
        rings = _RING * np.exp(1j * rng.random((clumps, 1))) * rng.uniform(0.965, 1.035, (clumps, len(_RING)))
        outlines: Places = radius_m * (centres[:, None] + _CLUMP_RADII[:clumps, None] * rings)
        shapes = facing_viewer(outlines + 1j * middle_m)
        shapes[..., 2] = np.maximum(shapes[..., 2], 0)
        shapes[..., 3] *= rng.choice([-1, 1])
        colours: Floats = leaves * _CLUMP_LIGHT[:clumps, None]
        self._mesh.add(shapes[:4], colours[:4])
        self._mesh.add(shapes[4:], colours[4:], reach_m=18 * radius_m, fades_to=leaves * 0.88)
        self._shade.cast_ball(place, middle_m, 0.9 * radius_m)
        size_m = 1.8 * radius_m, 1.7 * radius_m
        self.sights.append(Sights.of(Kind.SCENERY, place, middle_m, size_m, reach_m=min(40 * radius_m, 73)))

    def _tiers(self, place: complex, radius_m: float, top_m: float) -> None:
        needles = pick(self._rng, np.array([[52, 108, 70]]))
        bases_m = 1.3 + (top_m - 1.3) * np.array([[0], [0.22], [0.44], [0.66]])
        widths_m = radius_m * np.array([[1], [0.82], [0.62], [0.4]])
        tips = 1j * np.minimum(bases_m + 0.45 * top_m, top_m)
        hems = 1j * bases_m + widths_m * np.array([-1, -0.4 - 0.12j, 0.4 - 0.12j, 1])
        self._mesh.add(facing_viewer(np.hstack([tips, hems])), needles * np.array([[0.76], [0.88], [1], [1.12]]))
        self._shade.cast(place + radius_m * np.append(_RING, 0), np.append(np.full(len(_RING), 1.3), top_m))
        size_m = 1.3 * radius_m, 0.7 * (top_m - 1.3)
        self.sights.append(Sights.of(Kind.SCENERY, place, 1.3 + size_m[1] / 2, size_m, reach_m=73))
