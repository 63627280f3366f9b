"""Making sure that a gaze file's times belong to the recording."""

from pathlib import Path

import numpy as np

from ecn.arrays import Array
from ecn.errors import EcnError
from live.gaze.track import PAIRING_NS

# Eye trackers run at 5 to 2000 Hz. A time in the wrong unit puts the rate far outside that.
_SHORTEST_STEP_NS = 400_000
_LONGEST_STEP_NS = 450_000_000
_FAST_STEP_NS = 2_000_000
# A tracker and its camera start and stop a few seconds apart.
OVERHANG_NS = 5_000_000_000
# Gen 1's cameras share a trigger: real eye frames come 0.08 to 0.1 ms after a scene frame.
TRIGGER_SLACK_NS = 200_000


def check_times(path: object, times: Array, ns_per_unit: float, unit: str, span_ns: tuple[int, int]) -> Array:
    """Sorted times as integer nanoseconds, if they are in the right unit and overlap the recording."""
    times_ns, (first_ns, last_ns) = times * ns_per_unit, span_ns
    steps_ns = np.diff(times_ns)
    if len(steps_ns) >= 2:
        if np.mean(steps_ns == 0) > 0.55:
            raise EcnError(f"Most times in {path} repeat, so they have been rounded. Export them in full.")
        step_ns = float(np.median(steps_ns[steps_ns > 0]))
        sparse = times_ns[-1] <= last_ns + _LONGEST_STEP_NS
        # Minutes, read as seconds, look like a fast tracker that covers a sliver of the recording.
        squeezed = step_ns < _FAST_STEP_NS and 30 * np.ptp(times_ns) < last_ns - first_ns
        if step_ns < _SHORTEST_STEP_NS or squeezed or (step_ns > _LONGEST_STEP_NS and not sparse):
            raise EcnError(
                f"Read as {unit}, the samples in {path} are {step_ns / 1e9:.3g} s apart, so its times "
                f"must be in another unit. Convert them to {unit}."
            )
    overlaps = np.any((times_ns >= first_ns - PAIRING_NS) & (times_ns <= last_ns + PAIRING_NS))
    if not overlaps or np.abs(times_ns).max() >= 1 << 62:
        raise EcnError(
            f"The times in {path} ({times_ns[0] / 1e9:.2f} to {times_ns[-1] / 1e9:.2f} s) do not fit the "
            f"recording, which runs from {first_ns / 1e9:.2f} to {last_ns / 1e9:.2f} s. "
            "Give this recording's own gaze file, on its clock."
        )
    return np.asarray(times_ns.round(), np.int64)


def check_length(path: Path, times_ns: Array, span_ns: tuple[int, int]) -> None:
    """Most videos start near 0 s, so any gaze file overlaps them. Only its length can tell that it is another's."""
    first_ns, last_ns = span_ns
    steps_ns = np.diff(np.unique(times_ns))
    if not len(steps_ns) or first_ns > OVERHANG_NS:  # a later start is a clip that has kept its recording's clock
        return
    outside = np.count_nonzero((times_ns < first_ns) | (times_ns > last_ns))
    if outside * np.median(steps_ns) > max(OVERHANG_NS, (last_ns - first_ns) / 2):
        raise EcnError(
            f"The times in {path} run from {times_ns[0] / 1e9:.1f} to {times_ns[-1] / 1e9:.1f} s, but the video ends "
            f"at {last_ns / 1e9:.1f} s. Give this video's own gaze, in seconds; for a clip, cut the gaze to match."
        )


def check_on_eye_frames(path: Path, times_ns: Array, eye_clocks_ns: list[Array], scene_ns: Array) -> None:
    """Clocks of different recordings overlap, but gaze falls exactly on its own eye frames.

    Gen 2 may keep only some of them, and its own tracker's samples mark others. So there may be several clocks.
    Where a dataset has removed the eye frames, the scene frames tell when they were.
    """
    if not eye_clocks_ns:
        if not coincide(times_ns, scene_ns, TRIGGER_SLACK_NS):
            raise EcnError(
                f"The recording has no eye frames, and the times in {path} do not fall on its other frames. "
                "If the file does belong to it, name it with --gaze."
            )
    elif not any(coincide(times_ns, clock, 2_000) for clock in eye_clocks_ns):  # a gaze file has whole microseconds
        raise EcnError(
            f"The times in {path} do not fall on this recording's eye frames, so it belongs to another "
            "recording. Name the right file with --gaze."
        )


def coincide(a_ns: Array, b_ns: Array, slack_ns: int) -> bool:
    return max(_share_on(a_ns, b_ns, slack_ns), _share_on(b_ns, a_ns, slack_ns)) >= 0.5


def _share_on(times_ns: Array, ticks_ns: Array, slack_ns: int) -> float:
    """Of the times while the ticks last, the share that fall on one."""
    during = times_ns[(times_ns >= ticks_ns[0] - slack_ns) & (times_ns <= ticks_ns[-1] + slack_ns)]
    on_a_tick = np.searchsorted(ticks_ns, during + slack_ns) > np.searchsorted(ticks_ns, during - slack_ns)
    return float(on_a_tick.mean()) if len(during) else 0
