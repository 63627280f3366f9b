"""Timing each stage of the pipeline, one after the other on one thread."""

import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from ecn.arrays import Image
from ecn.errors import EcnError
from engines import Predictor
from live.bench.record import STAGES, WARM_UP_FRAMES, Latency
from live.gaze.track import GazeTrack
from live.media.decoding import render_view, upright
from live.media.events import DamagedFrameError, GazeSamples, SceneFrame
from live.pipeline.frames import FrameProcessor
from live.pipeline.models import Models
from live.pipeline.result import MODEL, Result
from live.pipeline.settings import RunSettings
from live.pipeline.wearer import Wearer
from live.sources.contract import Reader
from live.transport.messages import LEAD_NS, FrameTimes

_LEAST_FRAMES = 10
Draw = Callable[[Result], object]


def decoded_frames(reader: Reader, gaze: GazeTrack) -> Iterator[tuple[int, Image]]:
    """Times and pictures without end: a recording starts again. Its gaze goes into `gaze`."""
    while True:
        decoded_any = False
        for event in reader.events():
            if isinstance(event, GazeSamples):
                gaze.add(event)
            elif isinstance(event, SceneFrame):
                with contextlib.suppress(DamagedFrameError):
                    yield event.time_ns, event.decode()
                    decoded_any = True
        if not decoded_any:
            raise EcnError(f"No frame of {reader.info.name} can be decoded. Copy the recording again.")


def time_stages(
    reader: Reader, predictor: Predictor, draw: Draw | None, seconds: float, paced: bool
) -> dict[str, Latency]:
    """Paced, each decoded frame waits until it is due, as in a replay, so the later stages start from idle."""
    processor = FrameProcessor(Models([predictor]), RunSettings(), Wearer())
    view, lane = processor.begin(reader.info), processor.lanes[MODEL]
    frames, period_s = decoded_frames(reader, processor.gaze), reader.info.period_ns / 1e9
    times_ms: dict[str, list[float]] = defaultdict(list)
    due_s = began_s = time.perf_counter()
    for index in itertools.count(-WARM_UP_FRAMES):
        if index == 0:
            times_ms.clear()
            began_s = time.perf_counter()
        if index >= _LEAST_FRAMES and time.perf_counter() - began_s >= seconds:
            break
        watch = _Stopwatch()
        time_ns, pixels = next(frames)
        picture = upright(view, pixels) if draw else None
        watch.lap("decode")
        if paced:
            due_s = max(due_s + period_s, time.perf_counter())
            if due_s - time.perf_counter() > LEAD_NS / 1e9:
                watch.rest_until(due_s - LEAD_NS / 1e9)
                lane.warm_up(LEAD_NS)
            watch.rest_until(due_s)
        view_rgb = render_view(view, pixels)
        watch.lap("view")
        now_ns = time.monotonic_ns()
        pending = processor.predict(FrameTimes(time_ns, now_ns, now_ns, now_ns, paced), view_rgb, picture)
        watch.lap("adapt")
        watch.laps_ms["predict"] = lane.took_ns / 1e6
        watch.laps_ms["adapt"] -= lane.took_ns / 1e6
        if (result := processor.score(pending, is_live=False)).scores:
            watch.lap("score")
        if draw:
            draw(result)
            watch.lap("draw")
        for stage, lap_ms in (*watch.laps_ms.items(), ("total", sum(watch.laps_ms.values()))):
            times_ms[stage].append(lap_ms)
    return {stage: Latency.of(times_ms[stage]) for stage in STAGES if stage in times_ms}


class _Stopwatch:
    def __init__(self) -> None:
        self.laps_ms: dict[str, float] = {}
        self._last_s = time.perf_counter()

    def lap(self, stage: str) -> None:
        began_s, self._last_s = self._last_s, time.perf_counter()
        self.laps_ms[stage] = (self._last_s - began_s) * 1e3

    def rest_until(self, due_s: float) -> None:
        time.sleep(max(due_s - time.perf_counter(), 0))
        self._last_s = time.perf_counter()
