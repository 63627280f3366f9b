"""Gen 2's H.265. A live stream is decoded packet by packet, for the least delay; a recording is decoded ahead."""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from ecn.arrays import Image
from live.media.decoding import Converter
from live.media.events import DamagedFrameError

if TYPE_CHECKING:
    import av

# H.265 has no checksum, and FFmpeg decodes damage without complaint. Zeroed bytes, at least, are illegal in it.
_ZEROED = re.compile(rb"\x00\x00\x00\x00[\x02-\xff]")
_FRAMES_AHEAD = 3


class _Codec:
    def __init__(self, grey: bool, frame_threads: int = 1) -> None:
        import av

        self._context = av.CodecContext.create("hevc", "r")
        self._context.thread_type = "FRAME" if frame_threads > 1 else "SLICE"
        self._context.thread_count = frame_threads if frame_threads > 1 else 0
        self._context.options = {"err_detect": "explode"}
        self._convert = Converter(grey)

    def feed(self, content: bytes | None, number: int = 0) -> list["av.VideoFrame"]:
        """Returns the frames that are ready, each with its packet's number as `pts`. None asks for the rest."""
        import av

        packet = None
        if content is not None:
            if _ZEROED.search(content):
                raise DamagedFrameError
            # A copy. Freeing borrowed bytes takes the GIL, which deadlocks a decoder that is closed in mid-frame.
            packet = av.Packet(len(content))
            packet.update(content)
            packet.pts = number
        try:
            return self._context.decode(packet)
        except av.FFmpegError as error:
            raise DamagedFrameError from error

    def picture(self, frame: "av.VideoFrame") -> Image:
        return self._convert(frame, (frame.width, frame.height))


class LiveHevc:
    """Holds packets, and decodes them only when a picture is wanted. A keyframe discards those before it.

    The decoder refuses a packet that builds on a lost one. It cannot tell when a whole run from one keyframe to the
    next is lost, since frames are numbered from their keyframe.
    """

    def __init__(self, grey: bool = False) -> None:
        self._codec = _Codec(grey)
        self._waiting: list[bytes] | None = None
        self._fed = 0

    def add(self, packet: bytes, is_keyframe: bool) -> Callable[[], Image]:
        """Returns the function that decodes this packet. It is good until the next packet is added."""
        if is_keyframe:
            self._waiting = []
        if self._waiting is not None:
            self._waiting.append(packet)
        return functools.cache(self._decode)

    def _decode(self) -> Image:
        packets, self._waiting = self._waiting, None  # after damage, nothing is right until the next keyframe
        frames = []
        for packet in packets or ():
            self._fed += 1
            frames = self._codec.feed(packet, self._fed)
        if not frames or frames[-1].pts != self._fed:  # an earlier picture would be shown with this packet's time
            raise DamagedFrameError
        picture = self._codec.picture(frames[-1])
        self._waiting = []
        return picture


class RecordedHevc:
    """Decodes any frame of a recording, and meanwhile the next few on other cores."""

    _ready: dict[int, "av.VideoFrame"]
    _damaged: set[int]
    _first: int
    _fed: int
    _wanted: int

    def __init__(self, packet: Callable[[int], bytes], count: int, grey: bool = False) -> None:
        """`packet` reads one by its index, or raises `DamagedFrameError`."""
        self._packet, self._count, self._grey = packet, count, grey
        self._start_at(0)

    def decode(self, index: int, keyframe: int) -> Image:
        """`keyframe` is the index of the one that this frame builds on."""
        if index <= self._wanted or keyframe > self._fed:
            self._start_at(keyframe)
        self._feed_until(index)
        # Errors come back a few packets late, so after damage each keyframe gets a fresh decoder.
        if self._damaged and self._first != keyframe:
            self._start_at(keyframe)
            self._feed_until(index)
        if index not in self._ready or not self._damaged.isdisjoint(range(keyframe, index + 1)):
            raise DamagedFrameError
        return self._codec.picture(self._ready[index])

    def _feed_until(self, index: int) -> None:
        self._wanted = index
        while self._fed <= self._count and max(self._ready, default=-1) < index:
            try:
                content = self._packet(self._fed) if self._fed < self._count else None
                self._ready |= {frame.pts or 0: frame for frame in self._codec.feed(content, self._fed)}
            except DamagedFrameError:
                self._damaged.add(self._fed)
            self._fed += 1
            self._ready = {number: frame for number, frame in self._ready.items() if number >= index}

    def _start_at(self, keyframe: int) -> None:
        self._codec = _Codec(self._grey, 1 if self._grey else _FRAMES_AHEAD)
        self._ready, self._damaged = {}, set()
        self._first = self._fed = keyframe
        self._wanted = -1
