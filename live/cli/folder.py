"""Replaying a folder of recordings into one table. It resumes, and one bad file does not stop it."""

import contextlib
import itertools
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import msgspec

from ecn.errors import EcnError
from ecn.files import file_sha256, owning
from ecn.metrics import LIT_PIXELS, WHOLE_VIEW, MeanScores, Scores
from ecn.terminal import output
from live.cli.jobs import Job, how_many_jobs, naming_messages
from live.cli.options import PlayOptions, ReadOptions
from live.cli.play import Player
from live.cli.report import print_engines, print_failure, print_scores
from live.cli.resuming import FolderSettings, Inputs, ResultsFolder
from live.outputs.results_csv import write_table
from live.outputs.summary import CUT_SHORT, FAILED, FINISHED, STOPPED, Summary
from live.pipeline.result import CENTRE_PRIOR, MODEL, Tally
from live.pipeline.settings import RunSettings
from live.sources import find_recordings
from live.sources.contract import StoredRecording
from live.transport.client import SourceClient

NOT_PLAYED = "not played"
#: Plays a recording into a folder, here or in another job.
_Play = Callable[[StoredRecording, Path | None], Summary | None]


def replay_folder(
    folder: Path, reading: ReadOptions, options: PlayOptions, settings: RunSettings, jobs: int | None = 1
) -> None:
    """With `jobs` None, as many play at once as the machine allows."""
    paths = {path.relative_to(folder).as_posix(): path for path in find_recordings(folder)}
    with Player(options, settings, reading) as player:
        jobs = how_many_jobs(jobs, player, options, settings)
        with owning(out) if (out := options.out) else contextlib.nullcontext():
            results = _results_folder(out, folder, player, reading, options, settings) if out else None
            run = _FolderRun(paths, player, reading, options, results)
            print_engines(player.predictors)
            try:
                run.play_all(jobs, lambda: Job(options, settings, reading))
            finally:
                if out:
                    write_table(out, run.outcomes)
        _report(run, player, out)


def _results_folder(
    out: Path, folder: Path, player: Player, reading: ReadOptions, options: PlayOptions, settings: RunSettings
) -> ResultsFolder:
    given = asdict(options) | asdict(reading) | {"folder": str(folder.resolve()), "start": settings.start_s}
    given["model"] = " ".join(each.model.sha256 for each in player.predictors)
    given["eye_model"] = reading.eye_weights and file_sha256(reading.eye_weights.expanduser())
    return ResultsFolder(out, msgspec.convert(given, FolderSettings), settings.speed, player.predictors[0].engine)


def _report(run: "_FolderRun", player: Player, out: Path | None) -> None:
    finished = [each for each in run.outcomes.values() if isinstance(each, Summary) and each.ended == FINISHED]
    for scored_over in (WHOLE_VIEW, LIT_PIXELS):  # results in format 1 are never pooled with new ones
        alike = [summary for summary in finished if summary.scored_over == scored_over]
        if (pooled := _pooled(alike)).scored:
            print_scores(pooled, alike)
    if out:
        output.print(f"Saved in {out}")
    player.play_opened()
    if run.is_stopped:
        output.print("Stopped. Run the same command again to go on." if out else "Stopped.")
        sys.exit(128 + (player.interruption or signal.SIGINT))
    if unfinished := len(run.outcomes) - len(finished):
        raise EcnError(
            f"{unfinished} of {len(run.outcomes)} recordings could not be played whole; see above. The others are done."
        )


class _FolderRun:
    def __init__(
        self,
        paths: dict[str, Path],
        player: Player,
        reading: ReadOptions,
        options: PlayOptions,
        results: ResultsFolder | None,
    ) -> None:
        self._paths, self._player, self._results = paths, player, results
        self._reading, self._options = reading, options
        self._names, self._numbers, self._taking = iter(paths), itertools.count(1), threading.Lock()
        self.is_stopped = False
        sources = {}
        for name, path in paths.items():
            with contextlib.suppress(EcnError):  # it is reported in its turn
                sources[name] = reading.source(path)
        #: Each recording's summary, or else how it ended.
        self.outcomes: dict[str, Summary | str] = dict.fromkeys(paths, NOT_PLAYED)
        self.outcomes |= results.still_holding(sources) if results else {}

    def play_all(self, jobs: int, start_job: Callable[[], Job]) -> None:
        """This process is one of the jobs. The others join in as they become ready."""
        further = min(jobs, list(self.outcomes.values()).count(NOT_PLAYED)) - 1
        if further > 0:
            with contextlib.ExitStack() as stack:
                self._play_beside([stack.enter_context(start_job()) for _ in range(further)])
        else:
            while self._take_next(self._player.play_one_of_many):
                pass

    def _play_beside(self, jobs: list[Job]) -> None:
        def stop() -> None:
            self.is_stopped = True
            for job in jobs:
                job.stop()

        def share_with(job: Job) -> None:
            job.wait_until_ready(self._player)
            while job.can_play and self._take_next(job.play, named=True):
                pass

        with self._player.stopping_on_signals(stop), ThreadPoolExecutor(len(jobs)) as threads:
            shares = [threads.submit(share_with, job) for job in jobs]
            try:
                while self._take_next(self._player.play_one_of_many, named=True):
                    pass
            except BaseException:
                stop()
                raise
            for job in jobs:
                if self.is_stopped or not job.is_ready:  # one that is still starting has nothing left to do
                    job.stop()
            for share in shares:
                share.result()

    def _take_next(self, play: _Play, named: bool = False) -> bool:
        """False once there is none left, or the user has stopped the run."""
        with self._taking:
            name = None if self.is_stopped else next(self._names, None)
        if name is None:
            return False
        with naming_messages(name) if named else contextlib.nullcontext():
            goes_on = self._take(name, play)
        if self._player.interruption or not goes_on:
            self.is_stopped = True
        return True

    def _take(self, name: str, play: _Play) -> bool:
        """Play a recording, unless its result still holds. False if it was stopped."""
        held = self.outcomes[name]
        try:
            source = self._reading.source(self._paths[name])
            is_done = isinstance(held, Summary) and (held.gaze_source is not None or not self._has_gaze(source))
            summary = held if isinstance(held, Summary) and is_done else self._play(name, source, play)
        except EcnError as error:
            self.outcomes[name] = FAILED.format(error)
            print_failure(self._heading(name), error)
            return True
        if summary is None:
            return False
        self.outcomes[name] = summary
        output.print(f"{self._heading(name)}: {_in_brief(summary)}{' (done before)' if is_done else ''}")
        return summary.ended != STOPPED

    def _heading(self, name: str) -> str:
        """Recordings are counted as they end."""
        return f"{next(self._numbers)}/{len(self._paths)} {name}"

    def _has_gaze(self, source: StoredRecording) -> bool:
        """A recording can gain gaze with no change to its files, once the eye model can be had."""
        with SourceClient(source, self._options.verbose) as client:
            return client.wait_until_open() and bool(client.info and client.info.gaze_source)

    def _play(self, name: str, source: StoredRecording, play: _Play) -> Summary | None:
        out, inputs = self._options.out, None
        self.outcomes[name] = NOT_PLAYED
        if self._results:
            self._results.clear(name)
            inputs = Inputs.of(source)  # before it is read, so that a change meanwhile is noticed next time
        summary = play(source, out and out / name)
        if self._results and inputs and summary and summary.frames and summary.ended in (FINISHED, CUT_SHORT):
            self._results.seal(name, inputs)
        return summary


def _in_brief(summary: Summary) -> str:
    counts = f"{summary.frames:,} frames, {summary.scored:,} scored"
    counts = counts if summary.ended == FINISHED else f"{summary.ended} after {counts}"
    model, prior = summary.scores[MODEL], summary.scores[CENTRE_PRIOR]
    if not (model and prior):
        return counts
    if summary.was_trained_on:
        counts += ", trained on it"
    return f"{counts}, CC {model['cc']:.3f} (centre prior {prior['cc']:.3f}, sigma {summary.sigma_px:g} px)"


def _pooled(summaries: list[Summary]) -> Tally:
    totals = dict(Tally().scores)
    for summary in summaries:
        for name, means in summary.scores.items():
            if means:
                totals[name] = totals.get(name, MeanScores()).plus(Scores(**means), summary.scored)
    return Tally(scores=totals)
