"""Where the SDK's threads leave what arrives. Nothing here waits, and nothing grows without bound."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any, TypeVar

from ecn.arrays import Image
from live.glasses.frames import FrameQueue

_Item = TypeVar("_Item")


class Inbox:
    def __init__(self) -> None:
        #: A projectaria-tools `DeviceCalibration`, and the size of the scene frames where the SDK gives it.
        self.calibration: Any = None
        self.frame_wh: tuple[int, int] | None = None
        self.scene = FrameQueue()
        #: Gen 1 sends both eyes as one image. Gen 2 sends a video of each, and its own gaze.
        self.eyes: deque[tuple[int, Image]] = deque(maxlen=32)
        self.eye_videos = FrameQueue(grey=True), FrameQueue(grey=True)
        self.gaze: deque[Any] = deque(maxlen=64)
        self.complaints: deque[str] = deque(maxlen=8)
        self.eyes_received = self.gaze_received = 0
        self._arrived = threading.Event()

    def add_scene(self, time_ns: int, data: Image | bytes, size_wh: tuple[int, int] | None, age_ns: int = 0) -> None:
        self.frame_wh = size_wh
        self.scene.put(time_ns, time.monotonic_ns() - age_ns, data)
        self._arrived.set()

    def add_eyes(self, time_ns: int, pixels: Image) -> None:
        self.eyes.append((time_ns, pixels))
        self.eyes_received += 1
        self._arrived.set()

    def add_eye_packet(self, side: int, time_ns: int, packet: bytes) -> None:
        self.eye_videos[side].put(time_ns, time.monotonic_ns(), packet)
        if side == 0:  # a pair counts as one frame, as in Gen 1
            self.eyes_received += 1

    def add_gaze(self, gaze: Any) -> None:
        self.gaze.append(gaze)
        self.gaze_received += 1
        self._arrived.set()

    def wait(self, timeout_s: float) -> None:
        self._arrived.wait(timeout_s)
        self._arrived.clear()


def drain(queue: deque[_Item]) -> Iterator[_Item]:
    """What is in a queue now. Another thread may go on appending."""
    return (queue.popleft() for _ in range(len(queue)))
