"""The predictor: an engine, and the frames it has seen in the last 2 s."""

import contextlib
import operator
from dataclasses import dataclass

import numpy as np

from ecn.arrays import Heatmap, Image, Point
from ecn.checkpoint import Model
from ecn.errors import EcnError
from ecn.heatmap import peak_point
from ecn.history import History
from ecn.view import VIEW_SIZE
from engines.engine import CoolsDown, Engine


@dataclass(frozen=True)
class Prediction:
    heatmap: Heatmap  # 224x224, summing to 1
    view_xy: Point
    history_full: bool


@dataclass(frozen=True)
class EngineInfo:
    name: str
    precision: str
    device: str
    #: Why a faster engine or precision was passed over.
    notes: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name} {self.precision} on {self.device}"


class Predictor(contextlib.AbstractContextManager["Predictor"]):
    """Predicts one stream of frames, from one thread at a time. `open_predictor` makes one."""

    def __init__(self, model: Model, engine: Engine, notes: tuple[str, ...] = ()) -> None:
        self.model, self.engine = model, EngineInfo(engine.name, engine.precision, engine.device, notes)
        self._engine: Engine | None = engine
        self._warm_up = engine.warm_up if isinstance(engine, CoolsDown) else None
        self._history = History()

    def predict(self, view_rgb: Image, time_ns: int) -> Prediction:
        """`view_rgb` comes from `View.render`; `time_ns` is when the frame was captured."""
        engine = self._engine_for(view_rgb)
        heatmap = engine.run(view_rgb, self._history.add(_nanoseconds(time_ns)))
        return Prediction(heatmap, peak_point(heatmap), self._history.is_full)

    def remember(self, view_rgb: Image, time_ns: int) -> None:
        """Add a frame to the history without predicting it."""
        engine = self._engine_for(view_rgb)
        engine.remember(view_rgb, int(self._history.add(_nanoseconds(time_ns))[-1]))

    def warm_up(self) -> None:
        """Call it just before a frame is due. After a rest, a CPU takes up to twice as long. No result changes."""
        if self._warm_up:
            peak_point(self._warm_up())

    def reset(self) -> None:
        """Forget the history."""
        self._history.reset()

    def close(self) -> None:
        self._engine = self._warm_up = None

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _engine_for(self, view_rgb: Image) -> Engine:
        if self._engine is None:
            raise EcnError("This predictor is closed. Use it inside its `with` block, or open another.")
        is_array = isinstance(view_rgb, np.ndarray)
        if not is_array or view_rgb.shape != (VIEW_SIZE, VIEW_SIZE, 3) or view_rgb.dtype != np.uint8:
            found = f"{view_rgb.dtype} {view_rgb.shape}" if is_array else type(view_rgb).__name__
            raise EcnError(
                f"Expected a uint8 array shaped (224, 224, 3), but got {found}. Make it with ecn.View.render."
            )
        return self._engine


def _nanoseconds(time_ns: int) -> int:
    try:
        return operator.index(time_ns)
    except TypeError as error:
        raise EcnError(f"time_ns is {time_ns!r}. Give whole nanoseconds: round(seconds * 1e9).") from error
