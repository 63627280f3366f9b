"""The face filter. Every frame that ECN stores passes through it."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

import cv2
import numpy as np

from ecn.arrays import Array, Image
from ecn.view import View
from engines.faces import FaceDetector
from live.faces.heads import are_covered, blur_heads, find_heads, glance_for_heads
from live.faces.motion import Motion, thumbnail
from live.media.decoding import render_view

#: How long a head stays blurred before it is first found, and after it is last found.
_CARRIED_NS = 290_000_000
_MAX_HELD = 40
# Full searches come at least this often, which at 10 fps is every frame. A frame in between that shows nothing new
# gets only a glance, which finds the clear faces. The others are carried.
_SEARCHED_WITHIN_NS = 180_000_000
# A frame shows something new above this `Motion.change`, and starts a new scene below this `Motion.likeness`.
_NEW_CHANGE, _CUT_LIKENESS = 35, 0.6

Item = TypeVar("Item")


@dataclass
class _Frame(Generic[Item]):
    item: Item
    time_ns: int
    picture_bgra: Image
    thumbnail: Image
    #: From the frame before. None at the start of a scene.
    motion: Motion | None
    heads: Array
    #: When each head was found. Only what was found here or earlier is carried on.
    found_ns: Array


class FaceFilter(Generic[Item]):
    """Takes upright pictures in order, each with an item of the caller's, and gives them back a moment later.

    A picture with no face comes back as the same object. One that cannot be checked raises `EcnError`.
    """

    def __init__(self, detector: FaceDetector) -> None:
        self._detector = detector
        self._held: deque[_Frame[Item]] = deque()
        self._searched_ns = -math.inf

    def add(self, item: Item, time_ns: int, picture_bgra: Image) -> list[tuple[Item, Image]]:
        small = thumbnail(picture_bgra)
        motion = self._motion_to(time_ns, picture_bgra, small)
        is_due = not motion or motion.change > _NEW_CHANGE or self._is_time_to_search(time_ns)
        if is_due:
            found = find_heads(self._detector, picture_bgra, is_alone=not motion)
        else:
            found = glance_for_heads(self._detector, picture_bgra)
        ready = [] if motion else self.flush()
        frame = _Frame(item, time_ns, picture_bgra, small, motion, np.empty((0, 4)), np.empty(0, np.int64))
        if motion:
            last = self._held[-1]
            is_recent = last.time_ns - last.found_ns < _CARRIED_NS
            frame.heads, frame.found_ns = motion.forwards(last.heads[is_recent]), last.found_ns[is_recent]
        self._held.append(frame)
        self._take(found, is_due)
        while len(self._held) > _MAX_HELD or time_ns - self._held[0].time_ns >= _CARRIED_NS:
            ready.append(self._release())
        return ready

    def flush(self) -> list[tuple[Item, Image]]:
        """The frames that are still held, at the end."""
        if self._held and self._held[-1].time_ns != self._searched_ns:
            self._take(find_heads(self._detector, self._held[-1].picture_bgra, is_alone=False), is_search=True)
        return [self._release() for _ in range(len(self._held))]

    def _is_time_to_search(self, time_ns: int) -> bool:
        next_ns = 2 * time_ns - self._held[-1].time_ns
        return next_ns - self._searched_ns > _SEARCHED_WITHIN_NS

    def _motion_to(self, time_ns: int, picture_bgra: Image, small: Image) -> Motion | None:
        last = self._held[-1] if self._held else None
        if last is None or time_ns <= last.time_ns or picture_bgra.shape != last.picture_bgra.shape:
            return None
        motion = Motion.between(last.thumbnail, small, (picture_bgra.shape[1], picture_bgra.shape[0]))
        return motion if motion.likeness >= _CUT_LIKENESS else None

    def _take(self, found: Array, is_search: bool) -> None:
        """Heads found in the newest frame replace those carried to it, and are carried back until they are known."""
        later, *earlier = reversed(self._held)
        if is_search:
            self._searched_ns = later.time_ns
        stays = ~are_covered(later.heads, found)
        later.heads = np.concatenate([later.heads[stays], found])
        later.found_ns = np.concatenate([later.found_ns[stays], np.full(len(found), later.time_ns)])
        for frame in earlier:
            assert later.motion is not None
            found = later.motion.backwards(found)
            found = found[~are_covered(found, frame.heads)]
            frame.heads, later = np.concatenate([frame.heads, found]), frame

    def _release(self) -> tuple[Item, Image]:
        frame = self._held.popleft()
        return frame.item, blur_heads(frame.picture_bgra, frame.heads) if len(frame.heads) else frame.picture_bgra


def view_of_upright(view: View, picture_bgra: Image) -> Image:
    """The view of a picture that has come through the filter. Gen 1's is first laid back on its side."""
    turned = cv2.rotate(picture_bgra, cv2.ROTATE_90_COUNTERCLOCKWISE) if view.camera.sideways else picture_bgra
    return render_view(view, turned)
