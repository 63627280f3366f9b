"""What a gap in a camera's capture times can mean."""

import statistics
from collections import deque

_OUTAGE_NS = 2_000_000_000  # a longer gap is a stall or a clock jump, not missing frames
# Our own profile's, taken until the stream has shown its own. No stock profile with P-frames is faster or shorter.
_PERIOD_NS, _RUN_PACKETS = 100_000_000, 10
_STEPS_TO_KNOW_THE_PERIOD = 8


class Cadence:
    """A run is a keyframe and the packets that build on it."""

    def __init__(self) -> None:
        self._last_ns: int | None = None
        self._is_outage = True
        self._steps_ns: deque[int] = deque(maxlen=32)
        self._runs: deque[int] = deque(maxlen=3)
        self._run = 0

    def add(self, time_ns: int, is_keyframe: bool) -> None:
        step_ns = 0 if self._last_ns is None else time_ns - self._last_ns
        self._last_ns = time_ns
        self._is_outage = not 0 < step_ns < _OUTAGE_NS
        if self._is_outage:
            self._run = 0  # of unknown length
        else:
            self._steps_ns.append(step_ns)
        if is_keyframe:
            if self._run:
                self._runs.append(self._run)
            self._run = 1
        elif self._run:
            self._run += 1

    def missing(self) -> int:
        """How many frames would have fitted before the newest."""
        return 0 if self._is_outage else self._room(statistics.median_low(self._steps_ns))

    def may_hide_a_run(self) -> bool:
        """Whether the gap before the newest packet has room for a whole run.

        That is the one loss that the decoder cannot see: what follows fits the frames that it has. H.265's frame
        numbers may also wrap, but after no fewer than 16. Any shorter gap is left to the decoder.
        """
        if self._is_outage:
            return True
        period_ns = min(self._steps_ns)
        if len(self._steps_ns) < _STEPS_TO_KNOW_THE_PERIOD:
            period_ns = min(period_ns, _PERIOD_NS)
        return self._room(period_ns) >= min([*self._runs, _RUN_PACKETS])

    def _room(self, period_ns: int) -> int:
        return max(round(self._steps_ns[-1] / period_ns) - 1, 0)
