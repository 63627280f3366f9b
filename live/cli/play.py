"""Playing sources as the commands do: in the window or headless, with a closing report."""

import contextlib
import functools
import gc
import signal
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ecn.checkpoint import DEFAULT_MODEL
from ecn.errors import EcnError
from ecn.files import check_unused, owning
from ecn.terminal import log
from ecn.tuning import tune_for_frames
from engines import Predictor
from live.cli.options import PlayOptions, ReadOptions
from live.cli.report import ProgressLine, print_closing_report
from live.outputs.blurring import BlurringSink
from live.outputs.publishing import publishing
from live.outputs.recorder import Recorder
from live.outputs.session import OUTPUT_FILES, VIDEO_FILE, Session
from live.outputs.sink import QueuedSink, Sink
from live.outputs.summary import Summary
from live.pipeline.models import opening_models
from live.pipeline.run import Run
from live.pipeline.settings import RunSettings
from live.sources.contract import LiveSource, Source, StoredRecording
from live.transport.client import SourceClient
from live.transport.process import SpareProcess
from live.viewer.display import check_qt_libraries, find_display
from live.walks.pseudonyms import Subject, pseudonyms_for

if TYPE_CHECKING:
    from live.viewer.app import Screen


class Player(contextlib.ExitStack):
    """Holds the models, the publishers and the screen, which last from one source to the next."""

    def __init__(
        self, options: PlayOptions, settings: RunSettings, reading: ReadOptions, record: Path | None = None
    ) -> None:
        super().__init__()
        tune_for_frames()
        self._options, self._settings, self._reading, self._record = options, settings, reading, record
        #: The signal that stopped a run, if one has.
        self.interruption: int | None = None
        self.windowed = not options.headless and find_display()
        if options.video:
            check_qt_libraries()
        self._screen: Screen | None = None
        #: A recording that the user has opened from the window, to be played next.
        self._opened: SourceClient | None = None
        self.shows_progress = True
        self._spare = self.enter_context(SpareProcess())
        self._publishers = self.enter_context(publishing(options.publish or []))  # early, so subscribers can connect

    @functools.cached_property
    def predictors(self) -> list[Predictor]:
        options = self._options
        if not (self.windowed or options.headless):
            log.info("There is no display, so this run is headless.")
        return self.enter_context(opening_models(options.model or [DEFAULT_MODEL], options.engine, options.precision))

    def load_models(self) -> None:
        self.predictors  # noqa: B018 (it is cached)

    def check_before_streaming(self) -> None:
        """What would fail later should not start the glasses."""
        if self._record or self._options.video:
            self._options.faces.detector()
        if self._record and self._settings.wearer:
            pseudonyms_for([Subject(wearer=self._settings.wearer)], self._record)
        self.load_models()

    def play(self, client: SourceClient, out: Path | None, stay_open: bool = False, report: bool = True) -> Session:
        """Play a source, and close its client."""
        with client:
            if (self.windowed or self._options.video) and self._screen is None:
                from live.viewer.app import Screen  # while the source process is starting

                options = self._options
                self._screen = Screen(self.windowed, options.faces.blurred, options.full_screen, options.verbose)
            client.wait_until_open()
            screen = self._screen if self.windowed else None
            holds = stay_open and not client.is_live and screen is not None and screen.can_be_closed
            self._freeze_libraries()
            session = self._session(client, out, holds)
            try:
                with self.stopping_on_signals(session.run.stop):
                    if screen:
                        self._opened = screen.show(session, self.start_other)
                    else:
                        session.play(ProgressLine(session.run) if self.shows_progress else Sink())
            finally:
                if report:
                    print_closing_report(session)
        return session

    def play_one_of_many(self, source: StoredRecording, out: Path | None) -> Summary | None:
        """With no report, and in the source process of the one before."""
        client = SourceClient(source, self._options.verbose, self._spare)
        return self.play(client, out, report=False).summariser.summary

    def play_opened(self) -> None:
        while client := self._opened:
            self._opened, self._settings = None, replace(self._settings, start_s=0)
            if self.interruption:
                client.close()
            else:
                self.play(client, None, stay_open=True)

    def start_other(self, path: Path) -> SourceClient:
        """A recording chosen in the window is read with the same options, but for the first one's gaze and lens."""
        return SourceClient(replace(self._reading, gaze=None, calibration=None).source(path), self._options.verbose)

    def _freeze_libraries(self) -> None:
        """A full collection over the libraries' objects takes several frame periods, so they are left out of it.

        The last run's garbage goes first, or it would be kept for good.
        """
        self.load_models()
        gc.collect()
        gc.freeze()

    @contextlib.contextmanager
    def stopping_on_signals(self, stop: Callable[[], None]) -> Iterator[None]:
        """Ctrl-C, `kill` and a closed terminal end a run in good order."""

        def interrupt(number: int, frame: object) -> None:
            self.interruption = number
            stop()

        before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        for number, handler in before.items():
            if number != signal.SIGHUP or handler != signal.SIG_IGN:  # nohup means it
                signal.signal(number, interrupt)
        try:
            if self.interruption:  # it came while the source was opening
                stop()
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _session(self, client: SourceClient, out: Path | None, hold_at_end: bool) -> Session:
        video = out / VIDEO_FILE if out and self._options.video else None
        record = self._record if client.is_live else None
        detector = self._options.faces.detector(client.info) if video or record else None
        pictures, (first, *others) = bool(self.windowed or video or detector), self.predictors
        settings = replace(self._settings, pictures=pictures, hold_at_end=hold_at_end, indices=bool(out))
        run, sinks = Run(client, first, settings, *others), []
        if video:
            from live.viewer.video import VideoWriter

            writer: Sink = VideoWriter(video, lambda: run.status.model_line)
            if detector:  # one frame is searched while another is encoded
                writer = BlurringSink(QueuedSink(writer, VIDEO_FILE, None), detector)
            sinks.append(QueuedSink(writer, VIDEO_FILE, run.notify))
        recorder = Recorder(record, run.notify, detector) if record else None
        return Session(run, out, recorder, sinks, bool(detector) if video or record else None, self._publishers)


def play(
    source: Source, options: PlayOptions, settings: RunSettings, reading: ReadOptions, record: Path | None = None
) -> None:
    """The window stays open at the end of a recording, unless the run has outputs or a length."""
    with Player(options, settings, reading, record) as player:
        with owning(out) if (out := options.out) else contextlib.nullcontext():
            check_unused(*(out / name for name in OUTPUT_FILES if out))
            if isinstance(source, LiveSource):
                player.check_before_streaming()
            session = player.play(SourceClient(source, options.verbose), out, stay_open=not (out or options.seconds))
        status = session.run.status
        player.play_opened()
    # Ctrl-C is the usual way to end a run that has no end of its own.
    has_an_end = options.seconds or (not status.is_live and (status.source is None or status.source.span_ns))
    if player.interruption and has_an_end and not status.reached_end:
        sys.exit(128 + player.interruption)
    if status.source and status.source.cut_short:
        raise EcnError(f"These results are for part of a recording. {status.source.cut_short}")
