"""A source process: its rings, its link, and keeping it for another recording.

A source has its own process because the Aria libraries hold the GIL for seconds and abort on some faults.
"""

import contextlib
import signal
import subprocess

from ecn.children import start_child
from live.transport.messages import EYE_ENTRY_BYTES, SCENE_ENTRY_BYTES, Cue
from live.transport.ring import Ring

GRACE_S = 1.0


class SourceProcess:
    def __init__(self, verbose: bool) -> None:
        """The libraries' log chatter is shown only if `verbose`."""
        self.scene_ring, self.eye_ring = Ring(SCENE_ENTRY_BYTES), Ring(EYE_ENTRY_BYTES)
        rings, chatter = (self.scene_ring.descriptor, self.eye_ring.descriptor), 2 if verbose else subprocess.DEVNULL
        self._child, self.link = start_child("live.transport.server", *rings, stdout=chatter, stderr=chatter)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def cause_of_death(self) -> str:
        status = self._child.wait()
        return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"

    def put_recording_away(self) -> bool:
        """True if it is then ready for another."""
        with contextlib.suppress(EOFError, OSError):
            self.link.send(Cue.NEXT)
            while self.link.poll(GRACE_S):
                if self.link.recv() is Cue.NEXT:
                    return True
        return False

    def close(self, grace_s: float = GRACE_S) -> None:
        try:
            self.link.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(grace_s)
        finally:
            self._child.kill()
            self._child.wait()
            self.scene_ring.close()
            self.eye_ring.close()


class SpareProcess(contextlib.AbstractContextManager["SpareProcess"]):
    """Holds a process from one recording to the next, since starting one takes longer than a short recording."""

    _process: SourceProcess | None = None

    def take(self) -> SourceProcess | None:
        if self._process and not self._process.is_alive:
            self.__exit__()
        process, self._process = self._process, None
        return process

    def keep(self, process: SourceProcess) -> None:
        self.__exit__()
        self._process = process

    def __exit__(self, *exception: object) -> None:
        if self._process:
            self._process.close(grace_s=0)
            self._process = None
