"""Turning what is in the inbox into a source's events."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from ecn.arrays import Image
from ecn.camera import AriaCamera
from ecn.errors import EcnError
from live.gaze.aria import on_device_sample
from live.gaze.eye_model import GAZE_SOURCE, EyeModel, nearest_frames
from live.glasses.frames import Arrival
from live.glasses.gen2 import STOCK_PROFILE
from live.glasses.inbox import Inbox, drain
from live.media.events import DamagedFrameError, Dropped, Event, EyeFrame, Notice, SceneFrame, Skipped, SourceInfo

_NOMINAL_PERIOD_NS = 100_000_000  # both default profiles'; live frames are never paced by it
_SAME_MOMENT_NS = 1_000_000
_FRAMES_WITHOUT_GAZE = 50
_PACKETS_WITHOUT_A_PICTURE = 100  # time for three keyframes of Meta's streaming profile


class Relay:
    def __init__(self, inbox: Inbox, generation: int, depth_m: float, eye_model: EyeModel | None, why_not: str) -> None:
        """`why_not` says why Gen 1 has no eye model."""
        self._inbox, self._generation, self._depth_m = inbox, generation, depth_m
        self._eye_model, self._why_not = eye_model, why_not
        self._gaze_source = GAZE_SOURCE if eye_model else "on-device eye tracking" if generation == 2 else None
        self._camera: AriaCamera | None = None
        #: The calibration and frame size as last looked at, and as last sent on, with the calibration as JSON.
        self._seen: tuple[object, object] = (None, None)
        self._announced: tuple[str, object] | None = None
        self._shown = self._dropped = self._damaged = self._frames_since_gaze = 0
        self._complaint = ""
        #: How many scene frames had been received at the last picture, and when last asked for a sign of life.
        self._pictured_at = self._asked_at = 0
        self._eye_pictures: list[Arrival | None] = [None, None]
        self._eyes: deque[tuple[int, Image]] = deque(maxlen=inbox.eyes.maxlen)
        #: Scene frames whose eye frame may be still to come, and the last eye frame that the model ran on.
        self._unpaired_ns: deque[int] = deque(maxlen=32)
        self._estimated_ns: int | None = None

    def counts(self) -> str:
        inbox = self._inbox
        gaze = f", {inbox.gaze_received} gaze samples" if self._generation == 2 else ""
        return (
            f"Received {inbox.scene.received} scene frames ({self._dropped} dropped, {self._damaged} damaged), "
            f"{inbox.eyes_received} eye frames{gaze}{'' if inbox.calibration else ' and no calibration'}."
        )

    def is_alive(self) -> bool:
        """Whether packets have come since the last call. They count while a keyframe may yet bring a picture."""
        before, self._asked_at = self._asked_at, self._inbox.scene.received
        return bool(self._shown) and before < self._asked_at <= self._pictured_at + _PACKETS_WITHOUT_A_PICTURE

    def events(self) -> Iterator[Event | SourceInfo]:
        """All that has come since the last call. The scene goes first, so that nothing delays it."""
        for complaint in drain(self._inbox.complaints):
            if complaint != self._complaint:
                self._complaint = complaint
                yield Notice(f"The Aria SDK reports: {complaint}")
        yield from self._info_if_changed()
        if self._camera is None:
            return
        for time_ns, pixels in drain(self._inbox.eyes):
            if self._eyes and time_ns <= self._eyes[-1][0]:  # the clock has stepped back
                self._eyes.clear()
            self._eyes.append((time_ns, pixels))
        yield from self._scene()
        for gaze in drain(self._inbox.gaze):
            self._frames_since_gaze = 0
            yield on_device_sample(gaze, self._camera, self._depth_m)
        if self._eye_model:
            yield from self._estimates(self._eye_model, self._camera)

    def _info_if_changed(self) -> Iterator[SourceInfo]:
        if not (self._inbox.scene.received and self._inbox.calibration):
            return
        calibration, frame_wh = self._inbox.calibration, self._inbox.frame_wh
        if calibration is self._seen[0] and frame_wh == self._seen[1]:
            return
        from projectaria_tools.core.calibration import device_calibration_to_json_string

        self._seen = calibration, frame_wh
        # Every new connection brings the calibration again.
        if (described := (device_calibration_to_json_string(calibration), frame_wh)) == self._announced:
            return
        try:
            self._announced, self._camera = described, AriaCamera(calibration, frame_wh)
        except EcnError as error:
            raise EcnError("The glasses' calibration does not fit their frames. Choose another --profile.") from error
        name = f"Aria Gen {self._generation}"
        info = SourceInfo(name, self._camera, _NOMINAL_PERIOD_NS, None, None, self._why_not, has_eyes=True)
        if self._gaze_source:
            info = replace(info, gaze_source=self._gaze_source, depth_m=self._depth_m)
            info = replace(info, gaze_kind="eye model" if self._eye_model else "on-device")
        yield info

    def _scene(self) -> Iterator[Event]:
        arrival, dropped = self._inbox.scene.take()
        if dropped and self._shown:  # until the first frame is shown, nothing is ready to take them
            self._dropped += dropped
            yield Dropped(dropped)
        if arrival is None:
            return
        try:  # decoded now, because a stream has begun only when a frame decodes
            pixels = arrival.decode()
        except DamagedFrameError:
            self._damaged += 1
            yield Skipped()
            return
        self._shown += 1
        self._pictured_at = self._inbox.scene.received
        yield SceneFrame(arrival.time_ns, lambda: pixels, arrival.due_ns)
        yield from self._newest_eyes()
        if self._unpaired_ns and arrival.time_ns <= self._unpaired_ns[-1]:  # the clock has stepped back
            self._unpaired_ns.clear()
        self._unpaired_ns.append(arrival.time_ns)
        self._frames_since_gaze += 1
        if self._frames_since_gaze == _FRAMES_WITHOUT_GAZE and self._gaze_source:
            example = f", such as {STOCK_PROFILE}" if self._generation == 2 else ""
            cure = f"Choose a --profile with eye tracking{example}."
            yield Notice(f"Frames arrive but gaze does not. {cure} {self.counts()}")

    def _newest_eyes(self) -> Iterator[EyeFrame]:
        """The latest eye images. They are sent once per scene frame, since they are drawn no more often."""
        if self._eyes:
            time_ns, pixels = self._eyes[-1]
            yield EyeFrame(time_ns, lambda: pixels)
        videos = zip(self._inbox.eye_videos, self._eye_pictures, strict=True)
        left, right = self._eye_pictures = [video.take()[0] or unshown for video, unshown in videos]
        if left and right:
            self._eye_pictures = [None, None]
            yield EyeFrame(left.time_ns, lambda: np.hstack([left.decode(), right.decode()]))

    def _estimates(self, model: EyeModel, camera: AriaCamera) -> Iterator[Event]:
        while self._eyes and self._unpaired_ns and self._unpaired_ns[0] <= self._eyes[-1][0] + _SAME_MOMENT_NS:
            times_ns = np.array([time_ns for time_ns, _ in self._eyes])
            time_ns, pixels = self._eyes[int(nearest_frames(times_ns, np.array(self._unpaired_ns.popleft())))]
            if time_ns != self._estimated_ns:
                self._estimated_ns, self._frames_since_gaze = time_ns, 0
                yield model.sample(time_ns, pixels, camera, self._depth_m)
