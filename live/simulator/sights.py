"""Things that can be looked at. Each is an upright rectangle, which may also hide those behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from live.simulator.pose import Floats, Ints, Places

SAME_DEPTH_M = 0.15  # parts of one thing do not hide each other


class Kind(IntEnum):
    HEAD = 0
    BODY = 1
    SIGN = 2
    OBJECT = 3  # doors, lamps, benches, and signs too far off to read
    SCENERY = 4  # trees, bushes and walls
    GROUND = 5
    WAY_AHEAD = 6


@dataclass(frozen=True)
class Sights:
    kinds: Ints
    places: Places
    elevations_m: Floats  # of the middles, above the ground
    widths_m: Floats
    heights_m: Floats
    facings: Places  # the outward normal; 0 for what looks the same from every side
    reaches_m: Floats  # from farther off it is not drawn

    @classmethod
    def of(
        cls,
        kind: Kind,
        places: Places | complex,
        elevations_m: Floats | float,
        size_m: tuple[float, Floats | float],
        *,
        facing: complex = 0j,
        reach_m: float,
    ) -> "Sights":
        """One or many of a kind. `size_m` is the width and the height."""
        columns = int(kind), places, elevations_m, *size_m, facing, reach_m
        return cls(*(np.full(np.size(places), column) for column in columns))

    @classmethod
    def join(cls, parts: Sequence["Sights"]) -> "Sights":
        return cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, chosen: Ints | NDArray[np.bool_]) -> "Sights":
        return Sights(*(column[chosen] for column in vars(self).values()))

    def hide(self, eye_m: Floats, point_m: Floats) -> bool:
        """Whether any of them stands between the eye and a point."""
        east, north, up = (point_m - eye_m).tolist()
        ray, offsets = complex(east, north), self.places - complex(eye_m[0], eye_m[1])
        normals = np.where(self.facings == 0, offsets, self.facings).conj()
        shares = (offsets * normals).real / ((ray * normals).real + 1e-12)
        between = (shares > 0) & (shares < 1 - SAME_DEPTH_M / abs(ray)) & (self.kinds < Kind.GROUND)
        across = np.abs(shares * ray - offsets) < self.widths_m / 2
        level = np.abs(eye_m[2] + shares * up - self.elevations_m) < self.heights_m / 2
        return bool((between & across & level).any())
