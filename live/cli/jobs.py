"""`--jobs`: further processes, which each play a folder's recordings as the main one does."""

import contextlib
import logging
import os
import subprocess
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from ecn.children import Logged, forward_messages, link_to_parent, sending_faults, start_child
from ecn.environment import usable_cores, usable_memory_bytes
from ecn.errors import EcnError
from ecn.terminal import log
from engines.selection import needs_one_core
from live.cli.options import PlayOptions, ReadOptions
from live.cli.play import Player
from live.outputs.summary import Summary
from live.pipeline.settings import RunSettings
from live.sources.contract import StoredRecording

MAX_JOBS = 256
_BYTES_PER_MODEL = 10**9  # about twice what a job with the starter takes
_JOBS_ON_A_GPU = 4  # each has a CUDA context in the GPU's memory
_speaker = ContextVar("speaker", default="")


def how_many_jobs(wanted: int | None, player: Player, options: PlayOptions, settings: RunSettings) -> int:
    """By default, several only where that is sure to give the same results, and sooner."""
    takes_them_in_turn = {"The window": player.windowed, "--wearer": options.wearer, "--publish": options.publish}
    if reason := next((name for name, is_used in takes_them_in_turn.items() if is_used), None):
        if wanted and wanted > 1:
            raise EcnError(f"{reason} takes one recording at a time. Leave out --jobs, or run --headless without it.")
        return 1
    if wanted:
        return wanted
    predictors = player.predictors
    if settings.speed is not None or not all(map(needs_one_core, predictors)):
        return 1
    jobs = max(min(usable_cores(), usable_memory_bytes() // _BYTES_PER_MODEL) // len(predictors), 1)
    return jobs if all(each.engine.device == "CPU" for each in predictors) else min(jobs, _JOBS_ON_A_GPU)


@contextlib.contextmanager
def naming_messages(name: str) -> Iterator[None]:
    """What this thread logs meanwhile starts with `name`, since several recordings speak at once."""
    log.addFilter(_add_name)
    token = _speaker.set(name)
    try:
        yield
    finally:
        _speaker.reset(token)


def _add_name(record: logging.LogRecord) -> bool:
    if name := _speaker.get():
        record.msg, record.args = f"{name}: {record.getMessage()}", ()
    return True


def _what_runs(player: Player) -> list[tuple[str, str]]:
    """Each model's hash and engine. A job that a full GPU has sent to the CPU would give other results."""
    return [(each.model.sha256, str(each.engine)) for each in player.predictors]


class Job(contextlib.AbstractContextManager["Job"]):
    """One thread plays through it. Any thread, or a signal handler, may stop it."""

    def __init__(self, options: PlayOptions, settings: RunSettings, reading: ReadOptions) -> None:
        chatter = None if options.verbose else subprocess.DEVNULL
        self._process, self._link = start_child(__name__, stdin=subprocess.PIPE, stdout=chatter, stderr=chatter)
        self._link.send((options, settings, reading))
        self.is_ready = self._is_stopped = self._is_dead = False

    @property
    def can_play(self) -> bool:
        return not (self._is_stopped or self._is_dead)

    def wait_until_ready(self, main: Player) -> None:
        try:
            if (running := self._answer()) and running != _what_runs(main):
                raise EcnError("It got another model or engine.")
            self.is_ready = True
        except EcnError as error:
            self._is_dead = True
            log.warning("One job could not start, so the others do its share. %s", error)

    def play(self, source: StoredRecording, out: Path | None) -> Summary | None:
        with contextlib.suppress(ConnectionError):  # the answer reports the death
            self._link.send((source, out))
        summary: Summary | None = self._answer()
        return summary

    def stop(self) -> None:
        """A recording that is playing ends in good order."""
        self._is_stopped = True
        self._process.terminate()

    def __exit__(self, *exception: object) -> None:
        with self._process, self._link:
            self._process.kill()

    def _answer(self) -> Any:
        try:
            while isinstance(answer := self._link.recv(), Logged):
                log.log(answer.level, "%s", answer.text)
        except (EOFError, OSError) as error:
            if self._is_stopped:
                return None
            self._is_dead = True
            raise EcnError("The job's process died. If memory is short, give fewer --jobs.") from error
        if isinstance(answer, EcnError):
            raise answer
        return answer


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    link = link_to_parent()
    with contextlib.suppress(EOFError, ConnectionError), Player(*link.recv()) as player:
        player.shows_progress = False
        with sending_faults(link):
            player.load_models()
            forward_messages(link)  # only now, since the main process has said all there is about the models
            link.send(_what_runs(player))
            while not player.interruption:
                source, out = link.recv()
                with sending_faults(link):
                    link.send(player.play_one_of_many(source, out))


def _exit_with_parent() -> None:
    """Its lock on the results' folder dies with it, so nothing more may be written there."""
    os.read(0, 1)
    os._exit(1)
