"""Renders a frame: the backdrop, the ground, the shadows, then upright things from back to front."""

import math
from dataclasses import replace

import cv2
import numpy as np

from live.simulator import figures
from live.simulator.backdrop import Backdrop
from live.simulator.campus import Campus
from live.simulator.crowd import Crowd, People
from live.simulator.mesh import Polygons, within_view
from live.simulator.occlusion import painting_ranks
from live.simulator.painter import paint
from live.simulator.palette import Palette
from live.simulator.pose import Floats, HeadPose, Image
from live.simulator.rays import RayGrid
from live.simulator.shade import NEUTRAL

# OpenCV's smooth edges fatten a shape by about a pixel, which shows in a small picture. So one narrower than
# this is painted larger, with hard edges, and shrunk.
MIN_CANVAS_PX = 600


class Renderer:
    def __init__(self, rng: np.random.Generator, palette: Palette, campus: Campus, crowd: Crowd) -> None:
        self._palette, self._campus, self._crowd = palette, campus, crowd
        self._backdrop = Backdrop(rng, palette)

    def render(self, pose: HeadPose, time_s: float, size_wh: tuple[int, int]) -> Image:
        factor = math.ceil(MIN_CANVAS_PX / max(size_wh))
        width, height = factor * size_wh[0], factor * size_wh[1]
        line_type = cv2.LINE_AA if factor == 1 else cv2.LINE_8
        rays, people = RayGrid(pose, ((width + 1) // 2, (height + 1) // 2)), self._crowd.at(time_s)
        canvas = cv2.resize(self._backdrop.draw(pose, rays), (width, height))

        ground, shade = self._campus.ground, self._campus.shade
        paths = ground.in_view(pose)
        paint(canvas, pose, self._lit(*ground.polygons(pose, paths, paths)), line_type)
        shadows = figures.shadows(pose, people, self._palette.shadow_per_m, shade.shadow_level, NEUTRAL)
        shade.apply(canvas, pose, rays, shadows)
        paint(canvas, pose, self._upright(pose, people), line_type)
        return canvas if factor == 1 else cv2.resize(canvas, size_wh, interpolation=cv2.INTER_AREA)

    def _upright(self, pose: HeadPose, people: People) -> Polygons:
        mesh = self._campus.upright
        things = mesh.in_view(pose)
        persons = np.flatnonzero(within_view(pose, people.places - pose.place, figures.RADIUS_M, figures.REACH_M))
        ones = np.ones(len(persons))
        ranks = painting_ranks(
            pose,
            np.concatenate([mesh.places[things], people.places[persons]]),
            np.concatenate([mesh.radii_m[things], figures.RADIUS_M * ones]),
            np.concatenate([mesh.heights_m[things], 2 * ones]),
            np.concatenate([mesh.facings[things], 0 * ones]),
        )
        of_things, of_persons = ranks[: len(things)], ranks[len(things) :]
        fixed = mesh.polygons(pose, things[of_things >= 0], of_things[of_things >= 0])
        bodies = figures.bodies(pose, self._crowd, people, persons[of_persons >= 0], of_persons[of_persons >= 0])
        return self._lit(*fixed) + self._lit(*bodies)

    def _lit(self, polygons: Polygons, distances_m: Floats) -> Polygons:
        return replace(polygons, colours=self._palette.seen(polygons.colours, distances_m))
