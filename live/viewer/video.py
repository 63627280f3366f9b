"""`--video`: the overlay as MP4, drawn by the code that draws the window. It holds no eye image."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av

from ecn.environment import ecn_version
from ecn.files import writing
from live.media.events import SourceInfo
from live.outputs.sink import Sink
from live.outputs.trace import Clock
from live.pipeline.result import Result
from live.pipeline.status import Status
from live.viewer.canvas import Canvas

_HEIGHT, _MAX_WIDTH = 720, 1920
_TICK = Fraction(1, 90_000)


class VideoWriter(Sink):
    """Too slow for the pipeline's thread: it goes in a `QueuedSink`."""

    def __init__(self, path: Path, model_line: Callable[[], str]) -> None:
        self._path, self._model_line = path, model_line
        self._clock = Clock()
        self._container: av.container.OutputContainer | None = None
        self._canvas: Canvas | None = None

    def scored(self, result: Result) -> None:
        with writing(self._path, (av.FFmpegError, OSError)):
            self._container = self._container or self._open(result.source)
            if self._canvas is None or self._canvas.view is not result.view:
                # A video travels without its summary, so it says what made it.
                simulated = "Simulated walk. " if result.source.simulated else ""
                caption = f"{simulated}ECN {ecn_version()}. Model: {self._model_line()}"
                codec = self._stream.codec_context
                self._canvas = Canvas(result.view, (codec.width, codec.height), caption)
            frame = av.VideoFrame.from_ndarray(self._canvas.draw(result), "bgra")
            frame.pts = round(self._clock.elapsed_ns(result.time_ns, result.source.period_ns) / 1e9 / _TICK)
            frame.time_base = _TICK
            self._container.mux(self._stream.encode(frame))

    def close(self, status: Status) -> None:
        if self._container is not None:
            with writing(self._path, (av.FFmpegError, OSError)), self._container:
                self._container.mux(self._stream.encode())

    def _open(self, info: SourceInfo) -> "av.container.OutputContainer":
        # In fragments, so that the file plays even if the run is killed.
        options = {"movflags": "frag_keyframe+empty_moov", "flush_packets": "1"}
        container = av.open(f"file:{self._path}", "w", options=options)
        rate = max(round(1e9 / info.period_ns), 1)
        tuning = {"preset": "superfast", "crf": "21", "bf": "0", "g": str(2 * rate), "threads": "1"}
        self._stream = stream = container.add_stream("libx264", rate, tuning)
        width, height = info.camera.size_wh
        stream.codec_context.width = min(2 * round(_HEIGHT * width / height / 2), _MAX_WIDTH)  # x264 needs it even
        stream.codec_context.height = _HEIGHT
        stream.codec_context.time_base = _TICK
        return container
