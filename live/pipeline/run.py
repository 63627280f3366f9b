"""The loop: take the source's messages, predict the newest frame, and score it once its gaze is known."""

import dataclasses
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import Any

from msgspec.structs import replace

from ecn.arrays import Image, Point
from ecn.errors import EcnError
from ecn.terminal import log
from engines import Predictor
from live.media.events import Dropped, GazeSamples, Notice, Skipped, SourceInfo, State
from live.pipeline.coverage import Coverage
from live.pipeline.frames import FrameProcessor
from live.pipeline.models import Models
from live.pipeline.result import MODEL, Result, Tally, Visitor
from live.pipeline.settings import RunSettings
from live.pipeline.status import OtherModel, Status
from live.pipeline.waiting import Pending, Waiting
from live.pipeline.wearer import wearing
from live.transport.client import SourceClient
from live.transport.messages import Coming, Cue, Ended, EyesReady, Pace, SceneReady, Seek, Start

_ORDERS_EVERY_S, _ANSWERS_EVERY_S = 0.02, 0.004


class Run:
    """One source, played. One thread takes its `results`; any thread may read its `status` and give it orders."""

    def __init__(self, client: SourceClient, predictor: Predictor, settings: RunSettings, *others: Predictor) -> None:
        self._client, self._models, self._settings = client, Models([predictor, *others]), settings
        pace, visitor = Pace(settings.speed, paused=False), Visitor(1, settings.wearer)
        self._status = Status(predictor.model, predictor.engine, settings, client.is_live, pace, settings.loop, visitor)
        self._updating = threading.Lock()
        named = list(self._models.predictors.items())[1:]
        self._update(others={name: OtherModel(each.model, each.engine) for name, each in named})
        self._orders: deque[Callable[[], None]] = deque()
        self._waiting = Waiting()
        self._coverage, self._visitor_coverage = Coverage(), Coverage()
        self._newest: Pending | None = None
        self._eyes: Image | None = None
        self._seeks_under_way = 0
        self._start_ns: int | None = None
        self._first_frame_s: float | None = None

    @property
    def status(self) -> Status:
        return self._status

    def stop(self) -> None:
        """It takes no lock, so a signal handler may call it."""
        self._orders.append(lambda: self._update(stopped=True))

    def set_pace(self, speed: float | None, paused: bool) -> None:
        self._update(pace=(pace := Pace(speed, paused)))
        self._orders.append(lambda: self._client.send(pace))

    def set_looping(self, looping: bool) -> None:
        self._update(looping=looping)

    def step(self) -> None:
        self._orders.append(lambda: self._client.send(Cue.STEP))

    def seek(self, time_ns: int) -> None:
        self._orders.append(lambda: self._seek_now(time_ns))

    def correct_offset(self, source_xy: Point) -> None:
        """The wearer is looking at this point now."""

        def order() -> None:
            self.notify(self._frames.correct_offset(source_xy))
            self._change_visitor()

        self._orders.append(order)

    def next_visitor(self) -> None:
        def order() -> None:
            self._frames.next_visitor()
            self._visitor_coverage = Coverage()
            self._update(visitor_tally=Tally(), is_learning=False)
            self._change_visitor()

        self._orders.append(order)

    def notify(self, text: str) -> None:
        self._update(notices=(*self._status.notices[-99:], text))
        log.warning("%s", text)

    def results(
        self, predicted: Callable[[Result], None] | None = None, previewed: Callable[[Image], None] | None = None
    ) -> Generator[Result, None, None]:
        """Each frame, once scored. `predicted` gets it at once, and `previewed` gets the bare picture after a seek."""
        self._predicted, self._previewed = predicted or (lambda result: None), previewed or (lambda picture: None)
        with wearing(self._settings.wearer) as self._wearer:
            self._frames = FrameProcessor(self._models, self._settings, self._wearer)
            try:
                yield from self._loop()
            finally:
                self._update(has_gaps=self._coverage.has_gaps(self._start_ns))
                self._frames.save_wearer()
        if skipped := self._status.tally.skipped:
            if not self._status.tally.frames:
                raise EcnError(f"None of the {skipped} frames can be decoded. Copy the recording again.")
            self.notify(f"Damaged frames skipped: {skipped}.")

    def _loop(self) -> Iterator[Result]:
        error = None
        while not error and self._goes_on():
            awaits_models = self._waiting and self._status.others
            messages = self._client.receive(_ANSWERS_EVERY_S if awaits_models else _ORDERS_EVERY_S)
            newest = next((m for m in reversed(messages) if isinstance(m, SceneReady)), None)
            for message in messages:
                if isinstance(message, SceneReady):
                    self._take_scene(message, is_newest=message is newest)
                elif isinstance(message, Coming):
                    if newest is None:
                        self._frames.lanes[MODEL].warm_up(message.in_ns)
                elif isinstance(message, Ended):
                    error = error or message.error
                    if not self._seeks_under_way:
                        self._update(at_end=True, reached_end=True)
                else:
                    self._take_note(message)
                yield from self._scored()
            yield from self._scored()
        yield from self._scored(is_over=True)
        while self._waiting:
            time.sleep(_ANSWERS_EVERY_S)
            self._carry_out_orders()
            yield from self._scored(is_over=True)
        if error:
            raise EcnError(error)

    def _update(self, **changes: Any) -> None:
        with self._updating:
            self._status = replace(self._status, **changes)

    def _carry_out_orders(self) -> None:
        while self._orders:
            self._orders.popleft()()

    def _goes_on(self) -> bool:
        """Carries out the waiting orders, and starts a loop again."""
        self._carry_out_orders()
        status, seconds, began_s = self._status, self._settings.seconds, self._first_frame_s
        # A live clock can jump and a loop's goes round, so their length is taken on ours.
        is_timed = status.is_live or status.looping
        if status.stopped or (is_timed and seconds and began_s and time.monotonic() - began_s >= seconds):
            return False
        if status.at_end and status.looping and status.tally.frames and not status.pace.paused:
            self._seek_now(0 if self._start_ns is None else self._coverage.first_from(self._start_ns))
        return not self._status.at_end or (self._settings.hold_at_end and status.tally.frames > 0)

    def _change_visitor(self) -> None:
        """A frame that stays on screen is shown again, with its gaze where it now lies."""
        self._update(visitor=self._frames.visitor)
        if self._newest and (self._status.pace.paused or self._status.at_end):
            again = dataclasses.replace(self._newest.result, repeat=True, repeat_for_visitor=True)
            self._waiting.append(replace(self._newest, result=again))

    def _seek_now(self, time_ns: int) -> None:
        self._seeks_under_way += 1
        self._update(at_end=False)
        self._client.send(Seek(time_ns))

    def _take_note(self, message: object) -> None:
        tally = self._status.tally
        match message:
            case SourceInfo():
                self._begin(message)
            case State(name, detail):
                self._update(state=message)
                log.info("%s", f"{name.capitalize()}. {detail}".strip())
            case GazeSamples():
                self._frames.gaze.add(message)
            case EyesReady(ticket):
                if arrays := self._client.eye_ring.read(ticket):
                    self._eyes = arrays[0]
            case Dropped(count, time_ns) if time_ns is None or not self._coverage.visit(time_ns):
                self._update(tally=replace(tally, dropped=tally.dropped + count))
            case Skipped(count, time_ns) if time_ns is None or not self._coverage.visit(time_ns):
                self._update(tally=replace(tally, skipped=tally.skipped + count))
            case Seek():
                self._seeks_under_way -= 1
                self._coverage.seek()
                self._visitor_coverage.seek()
                self._newest = None
                for lane in self._frames.lanes.values():
                    lane.reset()
            case Notice(text):
                self.notify(text)

    def _begin(self, source: SourceInfo) -> None:
        self._start_ns, view = self._settings.start_ns(source), self._frames.begin(source)
        self._update(source=source, view=view, visitor=self._frames.visitor, adapts=bool(self._frames.adapter))
        if source.cut_short:
            self.notify(source.cut_short)
        if source.gaze_kind and (kinds := self._wearer.offsets_rad) and source.gaze_kind not in kinds:
            self.notify(
                f"{self._wearer.name}'s correction is for other gaze ({', '.join(kinds)}), so it is not applied."
            )
        self._mark_trained(self._models.that_saw_source(source))
        if source.gaze_source is None:
            log.warning("No scores. %s", source.no_gaze_reason)
        settings, keys = self._settings, self._models.list_their_frames and not self._client.is_live
        self._client.send(
            Start(view, settings.speed, settings.seconds, settings.pictures, keys, self._start_ns, settings.indices)
        )

    def _mark_trained(self, names: set[str]) -> None:
        if names:
            status = self._status
            others = {name: replace(each, was_trained_on=True) for name, each in status.others.items() if name in names}
            self._update(was_trained_on=status.was_trained_on or MODEL in names, others={**status.others, **others})

    def _take_scene(self, ready: SceneReady, is_newest: bool) -> None:
        times = ready.times
        if not times.paced:  # it was made early, and its wait for its turn is no latency
            waited_ns = time.monotonic_ns() - times.sent_ns
            times = replace(times, due_ns=times.due_ns + waited_ns, decoded_ns=times.decoded_ns + waited_ns)
        self._mark_trained(self._models.that_saw_frame(ready.keys))
        wanted = (is_newest or not times.paced) and not self._seeks_under_way
        arrays = self._client.scene_ring.read(ready.ticket) if wanted else None
        if not times.paced:
            self._client.send(Cue.TAKEN)
        if arrays is None:
            if not self._seeks_under_way:
                self._take_note(Dropped(time_ns=times.time_ns))
        elif ready.purpose == "preview":
            self._previewed(arrays[-1])
        elif ready.purpose == "remember":
            self._coverage.pass_over(times.time_ns)
            for lane in self._frames.lanes.values():
                lane.remember(arrays[0], times.time_ns)
        else:
            self._first_frame_s = self._first_frame_s or time.monotonic()
            self._newest = self._frames.predict(
                times,
                arrays[0],
                arrays[1] if arrays[1:] else None,
                eyes=self._eyes,
                repeat=self._coverage.visit(times.time_ns),
                repeat_for_visitor=self._visitor_coverage.visit(times.time_ns),
            )
            self._waiting.append(self._newest)
            self._predicted(self._newest.result)

    def _scored(self, is_over: bool = False) -> Iterator[Result]:
        for_gaze = self._client.is_live and self._settings.wait_for_gaze and not is_over
        for pending in self._waiting.due(not self._status.stopped, self._frames.gaze if for_gaze else None):
            result = self._frames.score(pending, self._client.is_live)
            status, adapter = self._status, self._frames.adapter
            self._update(
                tally=status.tally if result.repeat else status.tally.plus(result),
                visitor_tally=status.visitor_tally if result.repeat_for_visitor else status.visitor_tally.plus(result),
                frames_predicted=status.frames_predicted + 1,
                is_learning=bool(adapter and adapter.is_learning),
            )
            yield result
