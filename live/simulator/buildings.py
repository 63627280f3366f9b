"""Buildings: four walls with windows, a door, and sometimes a hipped roof."""

from dataclasses import dataclass

import numpy as np

from live.simulator.mesh import MeshBuilder, Thing, flat, rectangles, upright
from live.simulator.palette import ACCENTS, ROOFS, Palette, pick
from live.simulator.pose import Floats, Places
from live.simulator.shade import Shade
from live.simulator.sights import Kind, Sights

STOREY_M = 3.4
EYE_M = 1.6


@dataclass(frozen=True)
class Plot:
    door: complex  # the middle of the front wall
    facing: complex
    width_m: float
    depth_m: float

    @property
    def centre(self) -> complex:
        return self.door - self.facing * self.depth_m / 2

    def points(self, per_side: int) -> Places:
        steps = np.linspace(-0.5, 0.5, per_side)
        return self.centre + self.facing * (steps[:, None] * self.depth_m + 1j * steps * self.width_m).ravel()

    def clearance_m(self, places: Places) -> Floats:
        local = (places - self.centre) / self.facing
        clearance_m: Floats = np.maximum(np.abs(local.real) - self.depth_m / 2, np.abs(local.imag) - self.width_m / 2)
        return clearance_m


class Building:
    def __init__(self, rng: np.random.Generator, palette: Palette, plot: Plot) -> None:
        self._rng, self._palette, self._plot = rng, palette, plot
        self._storeys = int(rng.choice([2, 2, 3, 3, 4]))
        self._height_m = self._storeys * STOREY_M + 0.8
        self._paint, self._accent = pick(rng, palette.walls), pick(rng, ACCENTS)
        self._trim = np.array([238, 232, 220]) if self._paint.mean() < 185 else self._paint * 0.72
        self._modern = rng.random() < 0.35
        self._roof = pick(rng, ROOFS, 2)
        self._bay_m = rng.uniform(3.6, 4.6) if self._modern else rng.uniform(2.9, 3.6)
        self.sights: list[Sights] = []

    def add_to(self, mesh: MeshBuilder, shade: Shade) -> None:
        plot = self._plot
        shade.cast(np.tile(plot.points(2), 2), np.repeat([0.0, self._height_m], 4))
        for side in range(4):
            facing = plot.facing * 1j**side
            width_m, depth_m = (plot.depth_m, plot.width_m) if side % 2 else (plot.width_m, plot.depth_m)
            foot = plot.centre + facing * depth_m / 2
            mesh.begin(Thing(foot, width_m / 2, self._height_m, facing=facing))
            self._add_wall(mesh, facing, width_m / 2)
            self._add_windows(mesh, foot, facing, width_m / 2, has_door=side == 0)

    def _add_wall(self, mesh: MeshBuilder, facing: complex, half_m: float) -> None:
        light, top_m, along = self._palette.brightness(facing), self._height_m, 1j * facing
        if not self._modern:
            inset_m = min(self._plot.width_m, self._plot.depth_m) / 2
            ridge_m = half_m - inset_m
            outline = facing * np.array([[-1j * half_m, 1j * half_m, 1j * ridge_m - inset_m, -1j * ridge_m - inset_m]])
            roof = flat(outline, top_m + np.array([0, 0, 3.8, 3.8]))
            mesh.add(roof, self._roof * light, hidden_within_m=(top_m - EYE_M) * inset_m / 3.8)
        wall = self._paint * light
        mesh.add(upright(rectangles((-half_m, half_m, 0, top_m)), along), wall)
        bands = rectangles((-half_m, half_m, 0, 0.6), (-half_m, half_m, top_m - 0.45, top_m))
        mesh.add(upright(bands, along), np.array([wall * 0.72, self._trim * light]), reach_m=90, fades_to=wall)

    def _add_windows(self, mesh: MeshBuilder, foot: complex, facing: complex, half_m: float, has_door: bool) -> None:
        palette, along = self._palette, 1j * facing
        light = palette.brightness(facing)
        wall, trim = self._paint * light, self._trim * light
        bays = max(round(2 * half_m / self._bay_m), 2)
        if has_door and bays % 2 == 0:  # an odd number centres the door
            bays += 1
        bay_m = (2 * half_m - 0.8) / bays
        centres = (np.arange(bays) - (bays - 1) / 2) * bay_m + 1j * (2.1 + STOREY_M * np.arange(self._storeys))[:, None]
        centres = np.delete(centres, [bays // 2] if has_door else [])[:, None]
        # Each window stands for its share of the wall.
        places, size_m = foot + along * centres.real.ravel(), (2 * half_m / bays, STOREY_M)
        self.sights.append(Sights.of(Kind.SCENERY, places, centres.imag.ravel(), size_m, facing=facing, reach_m=70))
        across_m, up_m = (0.43 * bay_m, 1.05) if self._modern else (0.22 * bay_m, 0.9)

        sky_share = self._rng.uniform(0.1, 0.35, (len(centres), 1)) + 0.015 * centres.imag + 0.15 * self._modern
        glass = np.array([30, 42, 54]) * (1 - sky_share) + sky_share * (palette.zenith + palette.horizon) / 2
        if palette.lamps_on:
            glass[self._rng.random(len(glass)) < 0.4] = palette.glowing((255, 214, 130))
        frames = rectangles((-across_m - 0.13, across_m + 0.13, -up_m - 0.18, up_m + 0.13))
        if not self._modern:
            mesh.add(upright(centres + frames, along), trim, reach_m=42, fades_to=wall)
        panes = rectangles((-across_m, across_m, -up_m, up_m))
        mesh.add(upright(centres + panes, along), glass, reach_m=115, fades_to=wall)
        bars = rectangles((-0.025, 0.025, -up_m, up_m))
        mesh.add(upright(centres + bars, along), trim, reach_m=27, fades_to=glass)
        if has_door:
            self.sights.append(Sights.of(Kind.OBJECT, foot, 1.5, (2.7, 3), facing=facing, reach_m=70))
            door = rectangles((-1.35, 1.35, 0, 2.95), (-1.1, 1.1, 0, 2.7))
            mesh.add(upright(door, along), np.array([trim, self._accent * light]), reach_m=115, fades_to=wall)
            lights = rectangles((-0.9, -0.15, 1.0, 2.45), (0.15, 0.9, 1.0, 2.45))
            mesh.add(upright(lights, along), glass[0], reach_m=50, fades_to=self._accent * light)
