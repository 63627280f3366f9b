"""One camera's frames, between the SDK's thread and ours. The newest wins, and the rest are counted."""

import functools
import re
import threading
from collections.abc import Callable

import cv2
from msgspec import Struct

from ecn.arrays import Image
from live.glasses.cadence import Cadence
from live.media.decoding import picture_size, shrink
from live.media.hevc import LiveHevc

_MAX_PACKETS = 64
_SLICE_START = re.compile(rb"\x00\x00\x01([\x00-\x3f])")


class Arrival(Struct, frozen=True):
    time_ns: int
    due_ns: int
    #: Good until the next frame is taken. Raises `DamagedFrameError`.
    decode: Callable[[], Image]


class FrameQueue:
    """Holds RGB pixels, or H.265 packets. A packet is kept for as long as a newer one needs it."""

    def __init__(self, grey: bool = False) -> None:
        self.received = 0
        self._lock = threading.Lock()
        self._decoder = functools.cache(lambda: LiveHevc(grey))
        self._waiting: list[tuple[int, int, Image | bytes]] = []
        self._in_sync = False
        self._dropped = 0
        self._cadence = Cadence()

    def put(self, time_ns: int, due_ns: int, data: Image | bytes) -> None:
        stands_alone = not isinstance(data, bytes) or is_keyframe(data)
        with self._lock:
            self.received += 1
            self._cadence.add(time_ns, stands_alone)
            if not isinstance(data, bytes):  # Gen 2 leaves frames out on purpose. Gen 1 never does
                self._dropped += self._cadence.missing()
            follows_on = not self._cadence.may_hide_a_run() and len(self._waiting) < _MAX_PACKETS
            self._in_sync = stands_alone or (self._in_sync and follows_on)
            if stands_alone:
                self._dropped += len(self._waiting)
                self._waiting = []
            if self._in_sync:
                self._waiting.append((time_ns, due_ns, data))
            else:
                self._dropped += 1

    def take(self) -> tuple[Arrival | None, int]:
        """The newest frame since the last call, and how many were lost or passed over."""
        with self._lock:
            waiting, self._waiting = self._waiting, []
            dropped, self._dropped = self._dropped, 0
        arrivals = [Arrival(time_ns, due_ns, self._decoding(data)) for time_ns, due_ns, data in waiting]
        return (arrivals.pop(), dropped + len(arrivals)) if arrivals else (None, dropped)

    def _decoding(self, data: Image | bytes) -> Callable[[], Image]:
        if isinstance(data, bytes):
            return self._decoder().add(data, is_keyframe(data))
        return functools.partial(_picture, data)


def is_keyframe(packet: bytes) -> bool:
    """Whether the packet's first slice is a random access point: NAL unit types 16 to 23."""
    start = _SLICE_START.search(packet)
    return start is not None and 16 <= start[1][0] >> 1 <= 23


def _picture(rgb: Image) -> Image:
    # Halving is several times faster than any other shrink, and gives the size that replay's JPEG decoder does.
    wanted_width = picture_size((rgb.shape[1], rgb.shape[0]))[0]
    while rgb.shape[1] / 2 >= 0.95 * wanted_width:
        rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(shrink(rgb), cv2.COLOR_RGB2BGRA)
