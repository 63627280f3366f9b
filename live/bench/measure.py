"""A whole benchmark: every model on every engine, over one source."""

import gc
import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from ecn.arrays import Image
from ecn.errors import EcnError, NotInstalledError
from ecn.terminal import log
from ecn.tuning import tune_for_frames
from ecn.view import View
from engines import Predictor
from engines.selection import ENGINES
from live.bench.contenders import Contender, eager_predictor, model_to_time, open_engines, peer, streaming
from live.bench.machine import this_machine
from live.bench.race import race
from live.bench.record import EngineReport, Input, ModelReport, Pass, Report
from live.bench.stages import Draw, decoded_frames, time_stages
from live.bench.whole_run import whole_run
from live.gaze.track import GazeTrack
from live.media.decoding import render_view
from live.sources import find_source
from live.sources.contract import Reader
from live.sources.simulated import SimulatedSource
from live.transport.client import SourceClient

_VIEWS_IN_THE_RACE = 16


class Benchmark:
    def __init__(
        self, path: Path | None, engines: Sequence[str], precision: str, seconds: float, verbose: bool
    ) -> None:
        """With no `path`, the input is the simulated walk. With no `engines`, all that work here are timed."""
        self._reader = SimulatedSource().open() if path is None else _open_recording(path, verbose)
        self._command = ["demo"] if path is None else ["replay", str(path.expanduser().absolute())]
        self._engines, self._precision, self._seconds = engines, precision, seconds
        self._notes: list[str] = []

    def run(self, models: Sequence[str]) -> Report:
        tune_for_frames()  # as in a run
        reports = [self._model_report(model) for model in [*map(model_to_time, models)]]
        info = self._reader.info
        if info.gaze_source is None:
            self._notes.append(f"Scoring was not timed. {info.no_gaze_reason}")
        source = Input(info.name, info.simulated, info.camera.size_wh, round(1e9 / info.period_ns, 2))
        notes = list(dict.fromkeys(self._notes))
        return Report(machine=this_machine(), source=source, seconds=self._seconds, models=reports, notes=notes)

    def _model_report(self, name: str) -> ModelReport:
        predictors = open_engines(name, self._engines, self._precision, self._notes)
        self._notes += [note for predictor in predictors for note in predictor.engine.notes]
        model, info = predictors[0].model, self._reader.info
        view = View(info.camera, model.card.view_fov_deg)
        pictures = itertools.islice(decoded_frames(self._reader, GazeTrack()), _VIEWS_IN_THE_RACE)
        contenders = self._contenders(predictors, [render_view(view, pixels) for _, pixels in pictures])
        draw = self._drawing(view)
        gc.freeze()  # as in a run
        log.info("Timing %s beside the baselines.", model.label)
        timed = race(contenders, self._seconds)
        engines = [self._engine_report(name, predictor, draw) for predictor in predictors]
        return ModelReport(model.label, model.card.backbone, model.sha256, timed, engines)

    def _contenders(self, predictors: list[Predictor], views: list[Image]) -> list[Contender]:
        model, period_ns = predictors[0].model, self._reader.info.period_ns
        # Without a GPU the torch engine is PyTorch eager.
        contenders = [
            streaming(
                "eager" if (one.engine.name, one.engine.device) == ("torch", "CPU") else "engine", one, views, period_ns
            )
            for one in predictors
        ]
        if model.path is None:
            self._notes.append("PyTorch eager was not timed: it needs an ECN's checkpoint.")
        elif all(contender.role != "eager" for contender in contenders):
            try:
                contenders.append(streaming("eager", eager_predictor(model), views, period_ns))
            except NotInstalledError as error:
                self._notes.append(f"PyTorch eager was not timed: {error}")
        is_exact = predictors[0].engine.precision == "f32" and model.is_an_ecn
        on_openvino = (one.engine.precision for one in predictors if one.engine.name == "openvino")
        try:
            contenders.append(peer(next(on_openvino, "f32" if is_exact else "auto"), views))
        except EcnError as error:
            self._notes.append(f"The peer was not timed: {error}")
        return contenders

    def _drawing(self, view: View) -> Draw | None:
        try:
            from live.viewer.canvas import Canvas
        except ImportError as error:
            self._notes.append(f"Drawing was not timed: Qt does not load ({error}).")
            return None
        return Canvas(view, (1920, 1080)).draw

    def _engine_report(self, model: str, predictor: Predictor, draw: Draw | None) -> EngineReport:
        log.info("Timing the stages and whole runs of %s.", str(predictor.engine))
        engine = predictor.engine.name if predictor.engine.name in ENGINES else "auto"  # a function has none
        command = [*self._command, "--model", model, "--engine", engine, "--precision", self._precision]
        back_to_back, paced = (
            Pass(
                time_stages(self._reader, predictor, draw, self._seconds, paced),
                whole_run(command, self._seconds, paced),
            )
            for paced in (False, True)
        )
        return EngineReport(predictor.engine.name, str(predictor.engine), back_to_back, paced)


def _open_recording(path: Path, verbose: bool) -> Reader:
    source = find_source(path)
    with SourceClient(source, verbose) as client:  # the Aria libraries abort on some files, so try it apart first
        client.wait_until_open()
    kept = {} if verbose else {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:  # they also log straight to the terminal
            for descriptor in kept:
                os.dup2(nowhere.fileno(), descriptor)
        return source.open()
    finally:
        for descriptor, copy in kept.items():
            os.dup2(copy, descriptor)
            os.close(copy)
