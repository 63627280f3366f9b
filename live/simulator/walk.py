"""A simulated walk: pictures and gaze as pure functions of a seed and a time."""

import math
import threading

import numpy as np
from numpy.typing import NDArray

from live.simulator.attention import EPISODE_S, Episode, Fixation
from live.simulator.body import Body
from live.simulator.campus import Campus
from live.simulator.crowd import Crowd
from live.simulator.head import TURN_LEAD_S, TURN_S, Wearer
from live.simulator.palette import Palette
from live.simulator.pose import HeadPose
from live.simulator.renderer import Renderer
from live.simulator.route import Route

FRAME_RATES = (5.0, 10.0, 15.0, 20.0, 25.0, 30.0)
ASPECTS = (1.0, 4 / 3, 16 / 9)
SACCADE_S = 0.06
KEPT_EPISODES = 4


class SimulatedWalk:
    """An endless walk, seen by an ideal pinhole camera with square pixels and a central principal point.

    The seed chooses `fps`, the horizontal `fov_deg` and `aspect` (width over height) unless they are given.
    Giving them leaves the campus, its light and its people as they were.
    """

    def __init__(
        self,
        seed: int,
        *,
        fps: float | None = None,
        fov_deg: float | None = None,
        aspect: float | None = None,
    ) -> None:
        if seed < 0:
            raise ValueError(f"The seed is {seed}; it must be 0 or more.")
        self.seed = seed
        rng = np.random.default_rng(seed)
        # All three are drawn even when given, so that the later draws stay the same.
        drawn = float(rng.choice(FRAME_RATES)), rng.uniform(80, 120), float(rng.choice(ASPECTS))
        self.fps = drawn[0] if fps is None else fps
        self.fov_deg = drawn[1] if fov_deg is None else fov_deg
        self.aspect = drawn[2] if aspect is None else aspect
        if not 0 < self.fps < math.inf:
            raise ValueError(f"fps is {fps}; it must be a positive number.")
        if not 40 <= self.fov_deg <= 130:
            raise ValueError(f"fov_deg is {fov_deg}; it must be from 40 to 130.")
        if not 1 <= self.aspect <= 2.5:
            raise ValueError(f"aspect is {aspect}; width over height must be from 1 to 2.5.")

        palette, route = Palette(rng), Route(rng)
        self._body = Body(rng, route, Wearer(np.random.default_rng([seed, 2])), self.fov_deg, self.aspect)
        self._campus = Campus(rng, route, palette)
        self._crowd = Crowd(rng, route, self._campus.standing_places, self._body.speed_mps)
        self._renderer = Renderer(rng, palette, self._campus, self._crowd)
        self._episodes: dict[int, Episode] = {}
        self._planning = threading.Lock()  # pictures and gaze may be asked for on different threads

    def render(self, time_s: float, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        """The RGB picture, as height x width x 3. A size of another aspect stretches it."""
        if min(size_wh) < 1:
            raise ValueError(f"The size is {size_wh}; width and height must be at least 1.")
        return self._renderer.render(self.pose(time_s), time_s, size_wh)

    def gaze(self, time_s: float) -> tuple[float, float] | None:
        """Fractions of the width and height from the top left, or None during a blink."""
        pose, fixation = self.pose(time_s), self.fixation(time_s)
        with self._planning:
            if any(start_s <= time_s < end_s for start_s, end_s in self._episode(_index(time_s)).blinks_s):
                return None
        point = np.array(pose.locate(fixation.target_m(self._crowd, time_s))).clip(0.01, 0.99)
        share = (time_s - fixation.start_s) / SACCADE_S
        if share < 1:
            before = self.fixation(fixation.start_s - SACCADE_S)
            origin = np.array(pose.locate(before.target_m(self._crowd, time_s))).clip(0.01, 0.99)
            point = origin + (point - origin) * share * share * (3 - 2 * share)
        return float(point[0]), float(point[1])

    def fixation(self, time_s: float) -> Fixation:
        """The fixation in progress at this time."""
        with self._planning:
            return self._episode(_index(time_s)).fixation(time_s)

    def pose(self, time_s: float) -> HeadPose:
        """The head's position and rotation."""
        # Near a boundary, turns from both episodes are under way.
        first, last = _index(time_s + TURN_LEAD_S - TURN_S), _index(time_s + TURN_LEAD_S)
        with self._planning:
            turned_deg = sum(self._episode(index).turned_deg(time_s) for index in range(first, last + 1))
        return self._body.pose(time_s, turned_deg)

    def _episode(self, index: int) -> Episode:
        episode = self._episodes.get(index)
        if episode is None:
            rng = np.random.default_rng([self.seed, 1, index % 2**64])
            episode = Episode(rng, index, self._body, self._crowd, self._campus.sights)
            self._episodes[index] = episode
            if len(self._episodes) > KEPT_EPISODES:
                del self._episodes[next(iter(self._episodes))]  # the oldest
        return episode


def _index(time_s: float) -> int:
    if not math.isfinite(time_s):
        raise ValueError(f"The time is {time_s}; it must be a finite number of seconds.")
    return math.floor(time_s / EPISODE_S)
