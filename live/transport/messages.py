"""What the main process and the source process tell each other. Pixels go through the rings instead."""

from enum import Enum
from typing import Literal

from msgspec import Struct

from ecn.view import VIEW_SIZE, View
from live.media.decoding import MAX_PICTURE_BYTES
from live.transport.ring import Ticket

SCENE_ENTRY_BYTES = VIEW_SIZE * VIEW_SIZE * 3 + MAX_PICTURE_BYTES
EYE_ENTRY_BYTES = MAX_PICTURE_BYTES // 4
#: How long before a recording's frame is due it is announced.
LEAD_NS = 6_000_000

Purpose = Literal["predict", "preview", "remember"]


class Cue(Enum):
    TAKEN = "an unpaced frame has left the ring"
    STEP = "deliver one frame, although paused"
    STOP = "stop the live source's device"
    NEXT = "close the recording, echo this, and wait for another"


class Start(Struct, frozen=True):
    """The answer to `SourceInfo`."""

    view: View
    #: None runs as fast as frames are taken, and drops none.
    speed: float | None
    seconds: float | None
    #: Whether anyone will look at the scene and the eyes.
    pictures: bool
    #: Whether to send each frame's keys, for a model that lists the frames it has seen.
    keys: bool = False
    #: Begin at the first frame from this time on, after its history.
    from_ns: int | None = None
    #: Whether to find each frame's index, which can mean reading a video through.
    indices: bool = False


class Pace(Struct, frozen=True):
    speed: float | None
    paused: bool


class Seek(Struct, frozen=True):
    """Go to the last frame at or before this time. Echoed back once all frames from before it have been sent."""

    time_ns: int


class FrameTimes(Struct, frozen=True):
    #: On the device's clock.
    time_ns: int
    # On the host's monotonic clock.
    due_ns: int
    decoded_ns: int
    sent_ns: int
    #: Unpaced frames must all be taken; of paced ones, only the newest is.
    paced: bool
    #: Counted from the source's first frame.
    index: int | None = None


class Coming(Struct, frozen=True):
    """A paced frame will be ready in about this long, so the model may warm up."""

    in_ns: int


class SceneReady(Struct, frozen=True):
    ticket: Ticket  # the view, then the upright picture if one is wanted
    times: FrameTimes
    #: After a seek come the target's picture, then the 2 s of history before it, then the target itself.
    purpose: Purpose
    keys: tuple[int, ...] = ()


class EyesReady(Struct, frozen=True):
    ticket: Ticket


class Ended(Struct, frozen=True):
    """Without an error, a recording can still be sought in."""

    error: str | None = None
