"""The main process's end of a source."""

import contextlib
import time

from ecn.children import Logged
from ecn.errors import EcnError
from ecn.terminal import log
from live.media.events import SourceInfo
from live.sources.contract import LiveSource, Source
from live.transport.messages import Cue, Ended
from live.transport.process import GRACE_S, SourceProcess, SpareProcess

_STOP_DEVICE_S = 30.0  # a start cannot be interrupted, and takes about 15 s
_MAY_STILL_STREAM = "The glasses may still be streaming: stop them with `aria streaming stop` (Gen 2: `aria_gen2`)."


class SourceClient(contextlib.AbstractContextManager["SourceClient"]):
    def __init__(self, source: Source, verbose: bool = False, spare: SpareProcess | None = None) -> None:
        """Starts a process, unless `spare` has one. A recording that ends well leaves its process there."""
        process = (spare and spare.take()) or SourceProcess(verbose)
        self._process, self._spare, self._link = process, spare, process.link
        self.scene_ring, self.eye_ring = process.scene_ring, process.eye_ring
        self.is_live = isinstance(source, LiveSource)
        self._unread: list[object] = []
        self._ended = self._failed = False
        self.send(source)

    def wait_until_open(self, timeout_s: float | None = None) -> bool:
        """Raise now if the source cannot be opened, before anything slow or lasting is done. False on a time-out."""
        while not self.is_live and self.info is None:
            self._unread += (arrivals := self._arrivals(timeout_s))
            if ended := next((message for message in arrivals if isinstance(message, Ended)), None):
                raise EcnError(ended.error)
            if not arrivals and timeout_s is not None:
                return False
        return True

    @property
    def info(self) -> SourceInfo | None:
        """What a recording says of itself, once it is open and until it is played."""
        return next((message for message in self._unread if isinstance(message, SourceInfo)), None)

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` reports the death
            self._link.send(message)

    def receive(self, timeout_s: float) -> list[object]:
        """Every message so far, waiting up to `timeout_s` for the first. The process's death is an `Ended`."""
        messages, self._unread = self._unread, []
        return messages + self._arrivals(0 if messages else timeout_s)

    def close(self, grace_s: float = GRACE_S) -> None:
        ended_well = self._ended and not (self._failed or self.is_live)
        if self._spare and ended_well and self._process.put_recording_away():
            self._spare.keep(self._process)
            return
        try:
            if self.is_live and not self._ended:
                self._stop_device()
        finally:
            self._process.close(grace_s)

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stop_device(self) -> None:
        self.send(Cue.STOP)
        deadline = time.monotonic() + _STOP_DEVICE_S
        while not self._ended and time.monotonic() < deadline:
            for message in self._arrivals(0.1):
                if isinstance(message, Ended) and message.error:
                    log.warning("%s", message.error)
        if not self._ended:
            log.warning("%s", _MAY_STILL_STREAM)

    def _arrivals(self, timeout_s: float | None) -> list[object]:
        messages: list[object] = []
        try:
            while self._link.poll(0 if messages else timeout_s):
                message = self._link.recv()
                if isinstance(message, Logged):
                    log.log(message.level, "%s", message.text)
                else:
                    messages.append(message)
        except (EOFError, OSError):
            cure = _MAY_STILL_STREAM if self.is_live else "Run again with --verbose to see its output."
            messages.append(Ended(f"The source process died ({self._process.cause_of_death()}). {cure}"))
        endings = [message for message in messages if isinstance(message, Ended)]
        self._ended |= bool(endings)
        self._failed |= any(ending.error for ending in endings)
        return messages
