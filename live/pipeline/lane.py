"""A model's lane through the pipeline: its predictor, then its adaptation to the wearer."""

import functools
import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TypeVar

from msgspec import Struct

from ecn.arrays import Array, Image, Point
from ecn.heatmap import peak_point
from engines import Prediction, Predictor
from live.media.events import SourceInfo
from live.pipeline.adaptation.adapter import Adapted, Adapter
from live.pipeline.wearer import KeptLearning, Wearer

Value = TypeVar("Value")


class Answer(Struct, frozen=True):
    #: After adaptation, and before.
    shown: Prediction
    network: Prediction
    adapted: Adapted | None
    #: On `time.monotonic_ns`.
    done_ns: int


class Question:
    """One frame, put to one lane."""

    def __init__(self, work: Future[tuple[Prediction, int]], finish: Callable[[Prediction, int], Answer]) -> None:
        self._work, self._finish = work, finish

    def is_ready(self, patience_s: float = 0) -> bool:
        return self._work.done() or bool(patience_s and wait([self._work], patience_s).done)

    @functools.cached_property
    def answer(self) -> Answer:
        """Waits for it. Adaptation runs here, so all of it stays on the pipeline's thread."""
        return self._finish(*self._work.result())


class Lane:
    def __init__(self, predictor: Predictor, adapts: bool, on_a_thread: bool) -> None:
        self.model = predictor.model
        self.adapter: Adapter | None = None
        #: How long the last prediction took.
        self.took_ns = 0
        self._fastest_ns = math.inf
        self._predictor, self._adapts = predictor, adapts
        self._thread = ThreadPoolExecutor(1, self.model.name) if on_a_thread else None
        self._question: Question | None = None
        self._newest: Answer | None = None
        self.reset()

    @property
    def is_busy(self) -> bool:
        return self._question is not None and not self._question.is_ready()

    @property
    def newest(self) -> Answer | None:
        """The last answer since the start or a seek."""
        if self._question and self._question.is_ready():
            self._newest = self._question.answer
        return self._newest

    def adapt_to(self, wearer: Wearer, source: SourceInfo) -> None:
        """Go on from what was learned about this wearer, if the source has gaze to learn from."""
        if self._adapts and source.gaze_source:
            kept = wearer.learned.get(self.model.sha256)
            can_rewind = source.span_ns is not None
            self.adapter = Adapter(self.model.card.sigma_px, kept.learning() if kept else None, can_rewind)

    def keep_learning_in(self, wearer: Wearer) -> None:
        if self.adapter:
            wearer.learned[self.model.sha256] = KeptLearning.of(self.adapter.fullest)

    def reset(self) -> None:
        self._question = self._newest = None
        self._begin(self._predictor.reset)

    def remember(self, view_rgb: Image, time_ns: int) -> None:
        self._begin(lambda: self._predictor.remember(view_rgb, time_ns))

    def warm_up(self, within_ns: int) -> None:
        """Only where it can be done before the frame comes. Several models keep the cores busy as it is."""
        if self._fastest_ns < within_ns and self._thread is None:
            self._predictor.warm_up()

    def ask(self, view_rgb: Image, lit: Array, time_ns: int, find_gaze: Callable[[], Point | None] | None) -> Question:
        """`find_gaze` gives the frame's label later on. It is None for a frame that must teach nothing."""
        self._newest, adapter = self._question.answer if self._question else None, self.adapter

        def predict() -> tuple[Prediction, int]:
            began_ns = time.monotonic_ns()
            network = self._predictor.predict(view_rgb, time_ns)
            self.took_ns = time.monotonic_ns() - began_ns
            self._fastest_ns = min(self._fastest_ns, self.took_ns)
            return network, began_ns + self.took_ns

        def finish(network: Prediction, done_ns: int) -> Answer:
            if adapter is None:
                return Answer(network, network, None, done_ns)
            adapted = adapter.adapt(network.heatmap, lit, time_ns)
            if find_gaze:
                adapter.observe(adapted, find_gaze)
            shown = replace(network, heatmap=adapted.heatmap, view_xy=peak_point(adapted.heatmap))
            return Answer(shown, network, adapted, done_ns)

        self._question = Question(self._begin(predict), finish)
        return self._question

    def _begin(self, work: Callable[[], Value]) -> Future[Value]:
        if self._thread:
            return self._thread.submit(work)
        (done := Future[Value]()).set_result(work())
        return done
