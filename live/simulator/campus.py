"""Lays out the fixed world along a route."""

import numpy as np

from live.simulator.buildings import Building, Plot
from live.simulator.mesh import Mesh, MeshBuilder
from live.simulator.palette import Palette
from live.simulator.paving import Paving
from live.simulator.pose import Places
from live.simulator.props import Props
from live.simulator.route import Route
from live.simulator.shade import Shade
from live.simulator.sights import Sights

SIDE_PATH_HALF_WIDTH_M = 1.4


class Campus:
    def __init__(self, rng: np.random.Generator, route: Route, palette: Palette) -> None:
        self._rng, self._route = rng, route
        self.shade = Shade(rng, palette)
        self._paving, upright = Paving(rng, palette), MeshBuilder()
        self._plots: list[Plot] = []
        self._taken: list[complex] = []
        self._side_points: Places = np.empty(0, complex)

        for path in route.side_paths:
            self._pave(path.start, path.end, SIDE_PATH_HALF_WIDTH_M)
        self._close_side_paths()
        self._line_route_with_buildings()
        self._paving.lay_route(route)
        sights = []
        for plot in self._plots:
            building = Building(rng, palette, plot)
            building.add_to(upright, self.shade)
            sights += building.sights
        props = Props(rng, palette, upright, self.shade)
        self.standing_places = self._furnish(props)
        self.shade.finish()

        self.ground, self.upright = Mesh(self._paving.build()), Mesh(upright)
        self.sights = Sights.join(sights + props.sights)

    def _pave(self, start: complex, end: complex, half_width_m: float) -> None:
        self._paving.lay_straight(start, end, half_width_m)
        self._side_points = np.append(self._side_points, np.linspace(start, end, 2 + int(abs(end - start))))

    def _claim(self, door: complex, facing: complex) -> bool:
        plot = Plot(door, facing, self._rng.uniform(13, 25), self._rng.uniform(9, 13))
        if plot.clearance_m(self._route.points).min() < self._route.half_width_m + 3.5:
            return False
        if (plot.clearance_m(self._side_points) < 0.9).any():
            return False
        points = plot.points(7)
        if any(abs(other.centre - plot.centre) < 33 and other.clearance_m(points).min() < 3.5 for other in self._plots):
            return False
        self._plots.append(plot)
        return True

    def _close_side_paths(self) -> None:
        """End each side path at a building's door, or at a small round court if no building fits."""
        for path in self._route.side_paths:
            ends = [(path.end, path.start)]
            if path.crosses:
                ends.append((path.start, path.end))
            for end, other in ends:
                outwards = (end - other) / abs(end - other)
                if self._claim(end + outwards, -outwards):
                    self._paving.lay_straight(end, end + outwards, SIDE_PATH_HALF_WIDTH_M)
                else:
                    self._paving.lay_circle(end, 2.4)

    def _line_route_with_buildings(self) -> None:
        rng, route = self._rng, self._route
        for along_m in np.arange(0, route.length_m, rng.uniform(6, 14)):
            side = rng.choice([-1, 1])
            foot, outwards = route.place(along_m), 1j * side * route.heading(along_m)
            door = foot + outwards * rng.uniform(8, 15)
            if self._claim(door, -outwards):
                self._pave(foot, door, 1.1)

    def _free_places(
        self, spacing_m: float, verge_m: tuple[float, float], room_m: float
    ) -> list[tuple[complex, complex, int]]:
        """Places beside the route that nothing else uses, each with the route's heading and its side."""
        rng, route = self._rng, self._route
        along_m = np.arange(0, route.length_m, spacing_m)
        along_m += rng.uniform(0, 0.6 * spacing_m, len(along_m))
        sides = rng.choice([-1, 1], len(along_m))
        places = route.place(along_m, route.centre_m + sides * (route.half_width_m + rng.uniform(*verge_m, len(sides))))
        free = np.abs(places[:, None] - route.points[::2]).min(axis=1) > route.half_width_m + verge_m[0] - 0.4
        free &= (np.abs(places[:, None] - self._side_points) > SIDE_PATH_HALF_WIDTH_M + 1).all(axis=1)
        for plot in self._plots:
            free &= plot.clearance_m(places) > room_m + 0.5
        found = []
        for place, heading, side in zip(places[free], route.heading(along_m[free]), sides[free], strict=True):
            if (np.abs(np.array(self._taken) - place) > room_m + 0.6).all():
                self._taken.append(place)
                found.append((place, heading, side))
        return found

    def _furnish(self, props: Props) -> Places:
        """Plant and furnish the verges, and return the places left for people to stand."""
        rng = self._rng
        for place, heading, side in self._free_places(rng.uniform(13, 20), (0.4, 0.4), 1):
            props.lamp(place, heading * side)
        for place, heading, _ in self._free_places(rng.uniform(20, 32), (0.8, 1.4), 1.5):
            props.sign(place, heading)
        for place, heading, side in self._free_places(rng.uniform(16, 28), (0.7, 0.7), 1.8):
            props.bench(place, -1j * side * heading)
        standing = [place for place, _, _ in self._free_places(rng.uniform(16, 28), (0.6, 2), 1.6)]
        for place, _, _ in self._free_places(rng.uniform(3, 6), (2.2, 6), 2.8):
            props.tree(place)
        for place, _, _ in self._free_places(rng.uniform(3, 6), (8, 32), 3):
            props.tree(place)
        for place, _, _ in self._free_places(rng.uniform(3.5, 7), (1.5, 8), 1):
            props.bush(place)
        return np.array(standing, complex)
