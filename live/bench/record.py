"""What a benchmark found. `--json` writes these records as they are."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from ecn.stored import Stored
from live.bench.machine import Machine

#: Frames left out at the start of a measurement.
WARM_UP_FRAMES = 5
STAGES = ("decode", "view", "predict", "adapt", "score", "draw", "total")
Role = Literal["engine", "eager", "peer"]


class Latency(Struct):
    """In milliseconds."""

    count: int
    p50: float
    p95: float
    p99: float
    max: float

    @classmethod
    def of(cls, values_ms: Sequence[float]) -> "Latency":
        return cls(len(values_ms), *(round(float(value), 4) for value in np.percentile(values_ms, (50, 95, 99, 100))))


class Timed(Struct):
    """One contender in the race: a whole `predict`, or the peer's trunk."""

    role: Role
    engine: str
    precision: str
    device: str
    label: str
    latency_ms: Latency
    #: The baseline's median over this one's, so above 1 is faster. None where there is no such baseline.
    speed_over_peer: float | None
    speed_over_eager: float | None


class WholeRun(Struct):
    """A headless `ecn demo` or `ecn replay`, in a process of its own."""

    frames: int
    dropped: int
    fps: float | None
    #: From the decoded frame to its result. Unpaced frames also wait their turn.
    latency_ms: Latency
    #: From starting the command to its first result, with the engine cached.
    start_up_s: float
    #: The most that it and its source process held together.
    memory_mb: float


class Pass(Struct):
    stages_ms: dict[str, Latency]
    whole_run: WholeRun


class EngineReport(Struct):
    engine: str
    label: str
    back_to_back: Pass
    paced: Pass


class ModelReport(Struct):
    label: str
    backbone: str
    sha256: str
    predict: list[Timed]
    engines: list[EngineReport]


class Input(Struct):
    name: str
    simulated: bool
    size_wh: tuple[int, int]
    fps: float


class Report(Stored, kw_only=True):
    format_version: int = 2
    machine: Machine
    source: Input
    seconds: float
    models: list[ModelReport]
    #: What was left out, and why.
    notes: list[str]
