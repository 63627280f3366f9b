"""Playing a recording in the source process: on time, paused, stepped or sought."""

import contextlib
import itertools
import statistics
import time
from collections import deque
from collections.abc import Callable

from ecn.environment import usable_cores
from ecn.history import SPAN_NS
from live.media.ahead import decoding_ahead
from live.media.events import DamagedFrameError, Dropped, GazeSamples, Notice, SceneFrame, Skipped
from live.sources.contract import Reader
from live.transport.messages import LEAD_NS, Coming, Cue, Ended, Pace, Purpose, Seek
from live.transport.pacer import Pacer
from live.transport.ring import SLOTS
from live.transport.sender import Sender

_MAX_DECODERS = 3  # more would outrun any model


class _SoughtError(Exception):
    """Unwinds whatever was under way when a seek arrived."""

    def __init__(self, seek: Seek) -> None:
        self.seek = seek


class _DoneError(Exception):
    """Likewise, when the recording is no longer wanted."""


class Playback:
    def __init__(self, reader: Reader, sender: Sender) -> None:
        self._reader, self._sender, self._link = reader, sender, sender.link
        sender.announce(reader.info)
        self._pace = Pace(sender.start.speed, paused=False)
        self._pacer: Pacer | None = None
        self._decode_times_ns = deque([0], maxlen=5)
        self._untaken = self._steps = 0
        self._first_ns = sender.start.from_ns

    def run(self) -> None:
        """Runs until the main process closes the link, or moves on to another recording."""
        seek = None
        while True:
            try:
                self._play(seek)
                self._link.send(Ended())
                self._wait_while(lambda: True)
            except _SoughtError as sought:
                seek = sought.seek
            except _DoneError:
                return

    def _play(self, seek: Seek | None) -> None:
        self._restart_clock()
        target_ns = self._sender.start.from_ns
        if seek is None and target_ns is not None:
            for event in itertools.takewhile(lambda event: not isinstance(event, SceneFrame), self._reader.events()):
                if isinstance(event, GazeSamples | Notice):  # a gaze file comes only from the beginning
                    self._sender.send_other(event)
        elif seek is not None:
            self._link.send(seek)
            self._wait_while(lambda: False)  # of a drag's many seeks, only the last is worth decoding for
            self._steps = 1
            target_ns = self._preview(seek.time_ns)
        seconds, index, last_ns = self._sender.start.seconds, -1, None
        if target_ns is None and self._reader.info.span_ns:
            last_ns = self._reader.info.span_ns[0]
        events = self._reader.events(None if target_ns is None else target_ns - SPAN_NS)
        for event in decoding_ahead(events, min(usable_cores(), _MAX_DECODERS), lambda: self._pace.speed is None):
            if not isinstance(event, SceneFrame):
                if target_ns is None or not isinstance(event, Skipped):
                    self._sender.send_other(event)
                continue
            self._first_ns = event.time_ns if self._first_ns is None else self._first_ns
            if seconds is not None and event.time_ns - self._first_ns >= seconds * 1e9:
                return
            if target_ns is not None and event.time_ns < target_ns:
                self._send_unpredicted(event, "remember")
                continue
            target_ns = None
            if self._sender.start.indices:
                # Counting is free, but fails after a seek, or over a gap that may hide lost frames.
                follows = last_ns is not None and event.time_ns - last_ns < 1.5 * self._reader.info.period_ns
                index = index + 1 if follows else self._reader.frame_index(event.time_ns)
                last_ns = event.time_ns
            try:
                self._deliver(event, index if self._sender.start.indices else None)
            except DamagedFrameError:
                self._link.send(Skipped(time_ns=event.time_ns))

    def _preview(self, time_ns: int) -> int:
        """Show the picture at once, since the heatmap must wait for its history. Returns that frame's time."""
        for event in self._reader.events(time_ns):
            if isinstance(event, SceneFrame):
                self._send_unpredicted(event, "preview")
                return event.time_ns
        return time_ns

    def _send_unpredicted(self, frame: SceneFrame, purpose: Purpose) -> None:
        with contextlib.suppress(DamagedFrameError):
            pixels = frame.decode()
            self._wait_while(lambda: self._untaken >= SLOTS)
            pictures = self._sender.pictures(pixels) if purpose == "preview" else []
            self._sender.send_scene(frame.time_ns, pixels, pictures, None, purpose)
            self._untaken += 1

    def _deliver(self, frame: SceneFrame, index: int | None) -> None:
        began_ns = time.monotonic_ns()
        ready_by_ns = began_ns + round(statistics.median(self._decode_times_ns))
        if self._pacer and self._pacer.is_running and self._drop_if_late(self._pacer, frame, ready_by_ns):
            return
        pixels = frame.decode()
        pictures = self._sender.pictures(pixels)
        self._decode_times_ns.append(time.monotonic_ns() - began_ns)
        due_ns = self._wait_for_turn(frame)
        if self._pacer:
            if self._drop_if_late(self._pacer, frame, time.monotonic_ns()):
                return
            self._pacer.delivered()
        self._sender.send_scene(frame.time_ns, pixels, pictures, due_ns, index=index)
        self._untaken += due_ns is None
        self._steps = max(self._steps - 1, 0)

    def _wait_for_turn(self, frame: SceneFrame) -> int | None:
        """Returns when the frame was due, or None if it is unpaced."""
        is_announced = False
        while True:
            self._wait_while(lambda: self._pace.paused and not self._steps)
            # Paced frames overwrite the ring freely, so they must not start while others are still in it.
            self._wait_while(lambda: self._untaken >= (1 if self._pacer else SLOTS))
            if self._pacer is None:
                if self._steps or not self._pace.paused:
                    return None
                continue
            now_ns = time.monotonic_ns()
            due_ns = self._pacer.due_ns(frame.time_ns, now_ns)
            left_s = (due_ns - now_ns) / 1e9
            if left_s < 0.002:  # `poll` rounds up to whole milliseconds
                time.sleep(max(left_s, 0))
                return due_ns
            if not is_announced and due_ns - now_ns <= LEAD_NS:
                self._link.send(Coming(due_ns - now_ns))
                is_announced = True
            self._link.poll(left_s - (0.001 if is_announced else LEAD_NS / 1e9))

    def _drop_if_late(self, pacer: Pacer, frame: SceneFrame, ready_ns: int) -> bool:
        if ready_ns - pacer.due_ns(frame.time_ns, ready_ns) <= pacer.tolerance_ns:
            return False
        self._link.send(Dropped(time_ns=frame.time_ns))
        if pacer.dropped(time.monotonic_ns()):
            self._link.send(Notice(f"Decoding cannot keep up, so playback slows to {pacer.speed:.2g}x."))
        return True

    def _wait_while(self, condition: Callable[[], bool]) -> None:
        """Obeys every message that has come. The main process's death ends the wait too."""
        while condition() or self._link.poll():
            match self._link.recv():
                case Cue.TAKEN:
                    self._untaken -= 1
                case Cue.STEP:
                    self._steps += 1
                case Pace() as pace:
                    self._pace = pace
                    self._restart_clock()
                case Seek() as seek:
                    raise _SoughtError(seek)
                case Cue.NEXT:
                    raise _DoneError

    def _restart_clock(self) -> None:
        speed = None if self._pace.paused else self._pace.speed
        self._pacer = None if speed is None else Pacer(speed, self._reader.info.period_ns)
