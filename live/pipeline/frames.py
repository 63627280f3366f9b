"""What happens to one frame: a prediction first, and its scores once its gaze is known."""

import functools
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ecn.arrays import Image, Point
from ecn.camera import angle_deg, sensor_rays
from ecn.heatmap import centre_prior, peak_point
from ecn.metrics import ScoredMap, Scores, Truth
from ecn.view import View, is_blank, view_of
from engines import Prediction
from live.gaze.track import GazeTrack, as_point
from live.media.events import SourceInfo
from live.pipeline.adaptation.adapter import Adapter
from live.pipeline.lane import Answer, Lane, Question
from live.pipeline.models import Models
from live.pipeline.result import CENTRE_PRIOR, MODEL, NETWORK, NO_OFFSET, WEARER_PRIOR, Result, Rotation, Visitor
from live.pipeline.settings import RunSettings
from live.pipeline.waiting import Pending
from live.pipeline.wearer import MAX_OFFSET_DEG, Wearer
from live.transport.messages import FrameTimes


class FrameProcessor:
    _view: View

    def __init__(self, models: Models, settings: RunSettings, wearer: Wearer) -> None:
        predictors, self._fov_deg = models.predictors, models.view_fov_deg
        self._others = tuple(predictors)[1:]
        by_default = predictors[MODEL].model.is_starter and not self._others
        adapts = by_default if settings.adapt is None else settings.adapt
        self.lanes = {name: Lane(each, adapts, on_a_thread=bool(self._others)) for name, each in predictors.items()}
        self.gaze, self._sigma_px = GazeTrack(), settings.sigma_px
        self._source: SourceInfo | None = None
        self._now_ns: int | None = None
        self._wearer, self.visitor = wearer, Visitor(1, wearer.name)

    @property
    def adapter(self) -> Adapter | None:
        """The first model's."""
        return self.lanes[MODEL].adapter

    def begin(self, source: SourceInfo) -> View:
        """Called before the first frame, and again if a live source's camera changes."""
        self._source, self._view = source, view_of(source.camera, self._fov_deg)
        self._prior = ScoredMap(centre_prior(), self._view.lit), peak_point(centre_prior())
        if source.gaze_kind in self._wearer.offsets_rad:
            self._set_offset(self._wearer.offsets_rad[source.gaze_kind])
        if self.adapter is None:
            self._adapt_to_the_wearer()
        return self._view

    def predict(self, times: FrameTimes, view_rgb: Image, picture: Image | None, **facts: Any) -> Pending:
        """`facts` are the fields of the result that only the caller knows.

        In a paced run, a model that is still busy drops the frame, and only a quick first model is waited for.
        """
        assert self._source is not None
        self._now_ns, view, blank = times.time_ns, self._view, is_blank(view_rgb, self._view.lit)
        find_gaze = None if blank else functools.partial(self.gaze.label_at, times.time_ns, view)
        questions = {
            name: lane.ask(view_rgb, view.lit, times.time_ns, find_gaze)
            for name, lane in self.lanes.items()
            if not (times.paced and lane.is_busy)
        }
        if self._others:
            self._wait_for(questions, times.paced, self._source.period_ns)
        stale = frozenset(name for name in self.lanes if not (name in questions and questions[name].is_ready()))
        answers = {name: answer for name, lane in self.lanes.items() if (answer := lane.newest)}
        predicted = _predicted(view, answers)
        now_ns = time.monotonic_ns()
        result = Result(
            self._source,
            view,
            self.visitor,
            times.time_ns,
            view_rgb,
            **predicted,
            latency_ms=(now_ns - times.decoded_ns) / 1e6,
            age_ms=(now_ns - times.due_ns) / 1e6,
            due_ns=times.due_ns,
            unix_ns=time.time_ns() - (now_ns - times.due_ns),
            paced=times.paced,
            index=times.index,
            gaze=self.gaze.at(times.time_ns, view),
            picture_bgra=picture,
            blank=blank,
            first_model=self.lanes[MODEL].model.name,
            others=self._others,
            stale=stale,
            **facts,
        )
        return Pending(result, times.decoded_ns, questions)

    def score(self, pending: Pending, is_live: bool) -> Result:
        """Scoring counts in a recording's latency. A wait for live gaze, or for other models, does not."""
        result, answers = pending.result, {name: q.answer for name, q in pending.questions.items() if q.is_ready()}
        is_late = MODEL in result.stale and MODEL in answers
        if result.stale:
            predicted = _predicted(result.view, answers, result.predictions)
            result = replace(result, **predicted, stale=result.stale.difference(answers))
        is_outdated = is_live or result.visitor != self.visitor
        gaze = self.gaze.at(result.time_ns, self._view) if is_outdated else result.gaze
        scores = self._scores(answers, gaze.label_xy) if gaze and gaze.label_xy and not result.blank else {}
        extra_ms = 0.0
        if is_late or not (is_live or self._others):
            done_ns = answers[MODEL].done_ns if is_late else time.monotonic_ns()
            extra_ms = (done_ns - pending.decoded_ns) / 1e6 - result.latency_ms
        return replace(
            result,
            visitor=self.visitor,
            gaze=gaze,
            scores={} if result.stale else scores,
            partial_scores=scores if result.stale else {},
            latency_ms=result.latency_ms + extra_ms,
            age_ms=result.age_ms + extra_ms,
        )

    def correct_offset(self, source_xy: Point) -> str:
        """Turn measured gaze onto a point from now on. Returns what to tell the operator."""
        measured = None if self._now_ns is None else self.gaze.recent_ray(self._now_ns)
        if measured is None:
            return "There is no measured gaze to correct just now. Try again while the wearer holds their gaze."
        wanted = self._view.camera.unproject(np.array(source_xy))
        offset_deg = float(angle_deg(measured, wanted))
        if not offset_deg <= MAX_OFFSET_DEG:
            return f"That point is {offset_deg:.0f}° from measured gaze, too far to be an offset. Try again."
        axis = np.cross(measured, wanted)
        self._set_offset(tuple((axis / (np.linalg.norm(axis) or 1) * np.radians(offset_deg)).tolist()))
        # A walk's labels may be of any kind, and corrected already, so their correction holds for no other source.
        if self._source and (kind := self._source.gaze_kind) and kind != "walk labels":
            self._wearer.offsets_rad[kind] = self.visitor.offset_rad
            self.save_wearer()
        return f"Measured gaze is now corrected by {offset_deg:.1f}°."

    def next_visitor(self) -> None:
        """What was kept under the last wearer's name stays as it is."""
        self.save_wearer()
        self._wearer, self.visitor = Wearer(), Visitor(self.visitor.number + 1)
        self._set_offset(NO_OFFSET)
        self._adapt_to_the_wearer()

    def save_wearer(self) -> None:
        for lane in self.lanes.values():
            lane.keep_learning_in(self._wearer)
        self._wearer.save()

    def _adapt_to_the_wearer(self) -> None:
        for lane in self.lanes.values():
            if self._source:
                lane.adapt_to(self._wearer, self._source)

    def _wait_for(self, questions: dict[str, Question], paced: bool, period_ns: int) -> None:
        first = self.lanes[MODEL]
        for name, question in questions.items():
            if not paced or (name == MODEL and first.newest is None):  # every result needs a point to show
                question.answer  # noqa: B018
            elif name == MODEL and first.took_ns < period_ns / 2:
                question.is_ready(patience_s=period_ns / 2e9)

    def _scores(self, answers: dict[str, Answer], gaze_xy: Point) -> dict[str, Scores]:
        lit = self._view.lit
        maps = {name: (ScoredMap(each.heatmap, lit), each.view_xy) for name, each in _predictions(answers).items()}
        if MODEL in answers and (adapted := answers[MODEL].adapted) and self.adapter:
            baseline, baseline_xy = self.adapter.baseline(adapted)
            maps[WEARER_PRIOR] = ScoredMap(baseline, lit), baseline_xy
        maps[CENTRE_PRIOR], truth = self._prior, Truth(gaze_xy, self._sigma_px, lit)
        errors_deg = self._view.angle_deg([xy for _, xy in maps.values()], gaze_xy).tolist()
        return {name: maps[name][0].score(truth, error_deg) for name, error_deg in zip(maps, errors_deg, strict=True)}

    def _set_offset(self, offset_rad: Rotation) -> None:
        self.visitor = Visitor(self.visitor.number, self.visitor.name, offset_rad)
        self.gaze.correction = cv2.Rodrigues(np.array(offset_rad))[0]


def _predictions(answers: dict[str, Answer]) -> dict[str, Prediction]:
    predictions = {name: answer.shown for name, answer in answers.items()}
    if MODEL in answers and answers[MODEL].adapted:
        predictions[NETWORK] = answers[MODEL].network
    return predictions


def _predicted(view: View, answers: dict[str, Answer], earlier: Mapping[str, Prediction] = {}) -> dict[str, Any]:
    """The fields of a result that come from its predictions."""
    predictions = {**earlier, **_predictions(answers)}
    ray = view.rays(predictions[MODEL].view_xy)
    source_xy = as_point(view.camera.project(ray))
    return {"predictions": predictions, "source_xy": source_xy, "ray": sensor_rays(view.camera, ray)}
