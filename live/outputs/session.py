"""A session: a run, and the sinks that its results go to."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ecn.files import write_whole
from live.outputs.frames_csv import FRAMES_FILE, FrameLog
from live.outputs.publishing import Publisher, PublishingSink
from live.outputs.recorder import Recorder
from live.outputs.sink import QueuedSink, Sink
from live.outputs.summary import SUMMARY_FILE, Summariser
from live.outputs.trace import Trace
from live.pipeline.result import Result
from live.pipeline.run import Run
from live.pipeline.status import Status

FIGURE_FILES, VIDEO_FILE = ("figure.png", "figure.pdf"), "overlay.mp4"
#: What `--out` holds. A run that got no frame writes none of them, so that the command can be tried again.
OUTPUT_FILES = (FRAMES_FILE, SUMMARY_FILE, *FIGURE_FILES, VIDEO_FILE)
_RECORDER_QUEUE = 64  # six seconds at 10 fps, in which a disk may stall


class _FigureFile(Sink):
    def __init__(self, folder: Path, trace: Trace) -> None:
        self._folder, self._trace = folder, trace

    def close(self, status: Status) -> None:
        if status.tally.frames:
            from live.outputs.figure import run_figure  # matplotlib would delay the first frame

            figure = run_figure(status, self._trace)
            for path in map(self._folder.joinpath, FIGURE_FILES):
                write_whole(path, figure.as_file(path.suffix[1:]))


class Session:
    def __init__(
        self,
        run: Run,
        out: Path | None = None,
        recorder: Recorder | None = None,
        sinks: Sequence[Sink] = (),
        faces_blurred: bool | None = None,
        publishers: Sequence[Publisher] = (),
    ) -> None:
        """`faces_blurred` is for the summary."""
        self.run, self.out, self.recorder = run, out, recorder
        self.trace, self.summariser = Trace(), Summariser(out, faces_blurred)
        recording = [QueuedSink(recorder, "The recording", run.notify, _RECORDER_QUEUE)] if recorder else []
        self._publishing = [PublishingSink(publishers)] if publishers else []
        self._sinks = [*recording, *sinks, self.trace, self.summariser]

    def play(self, display: Sink) -> None:
        """Run to the end, a stop or a fault, and close every sink. No file gets frames that come round again."""
        live = [*self._publishing, display]  # subscribers first, since waking the window can take a while
        sinks, faults = [*live, *self._sinks], list[Exception]()

        def predicted(result: Result) -> None:
            for sink in live if result.repeat else sinks:
                sink.predicted(result)

        try:
            if self.out:
                sinks += [FrameLog(self.out), _FigureFile(self.out, self.trace)]
            with contextlib.closing(self.run.results(predicted, display.previewed)) as results:
                for result in results:
                    for sink in live if result.repeat else sinks:
                        sink.scored(result)
        except Exception as error:
            faults.append(error)
        for sink in sinks:
            try:
                sink.close(replace(self.run.status, failure=str(faults[0]) if faults else None))
            except Exception as error:
                faults.append(error)
        if faults:
            raise faults[0]
