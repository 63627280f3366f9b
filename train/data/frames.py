"""Making a recording's frames into the views that are stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ecn.arrays import Image
from ecn.identity import picture_key
from ecn.view import View
from engines.faces import FaceDetector
from live.faces.filter import FaceFilter, view_of_upright
from live.media.ahead import decoding_ahead
from live.media.decoding import render_view, upright
from live.media.events import DamagedFrameError, Event, SceneFrame, Skipped
from live.walks.writer import stored_image


@dataclass(frozen=True)
class Rendered:
    time_ns: int
    picture_bgra: Image
    view_rgb: Image
    #: See `WalkWriter.add`, for both.
    source_key: int
    unblurred_key: int | None = None


def rendered(events: Iterator[Event], view: View, threads: int) -> Iterator[Event | Rendered]:
    """The events in order, with each frame rendered. JPEG frames are decoded in parallel."""

    for event in decoding_ahead(events, threads):
        if not isinstance(event, SceneFrame):
            yield event
            continue
        try:
            picture = event.decode()
        except DamagedFrameError:
            yield Skipped()
        else:
            yield Rendered(event.time_ns, picture, render_view(view, picture), picture_key(picture))


def without_faces(events: Iterator[Event | Rendered], view: View, detector: FaceDetector) -> Iterator[Event | Rendered]:
    """The other events wait with the frame that follows them, so that the order holds."""
    faces, before = FaceFilter[tuple[list[Event], Rendered, Image]](detector), list[Event]()

    def released(ready: list[tuple[tuple[list[Event], Rendered, Image], Image]]) -> Iterator[Event | Rendered]:
        for (others, frame, given), picture in ready:
            yield from others
            if picture is not given:
                _, key = stored_image(frame.view_rgb)
                frame = replace(frame, view_rgb=view_of_upright(view, picture), unblurred_key=key)
            yield frame

    for event in events:
        if isinstance(event, Rendered):
            picture = upright(view, event.picture_bgra)
            yield from released(faces.add((before, event, picture), event.time_ns, picture))
            before = []
        else:
            before.append(event)
    yield from released(faces.flush())
    yield from before
