"""Turning recordings and simulated walks into a dataset, in parallel."""

import functools
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from pathlib import Path

from ecn.environment import usable_cores
from ecn.errors import EcnError
from ecn.files import owning
from ecn.terminal import log_causes, show_messages
from ecn.tuning import tune_for_frames
from live.faces.policy import FacePolicy
from live.walks.pseudonyms import pseudonyms_for, read_key
from live.walks.splits import settle
from train.data.jobs import Job, Outcome, write_walk
from train.data.placing import Shelf

_STAGING = ".preparing"
#: In a worker, `Shelf.made`. It is sent once, not with every job.
_made: dict[str, Path] = {}


def prepare_walks(
    jobs: list[Job], dataset: Path, fov_deg: float, faces: FacePolicy, workers: int | None, verbose: bool
) -> Iterator[Outcome]:
    """Yields each job's outcome in turn. A walk is written out of sight, and enters the dataset whole."""
    subjects = [job.subject for job in jobs if job.subject]
    if subjects:
        faces.detector()  # downloaded once, or refused before anything is written
    with owning(dataset):
        known = dict(zip(subjects, pseudonyms_for(subjects, dataset), strict=True)) if subjects else {}
        pseudonyms = [known[job.subject] if job.subject else None for job in jobs]
        settle(dataset)  # before any walk is replaced
        shelf = Shelf(dataset, read_key() if subjects else {})
        tasks = [
            functools.partial(_attempt, job, pseudonym, dataset / _STAGING / str(number), fov_deg, faces)
            for number, (job, pseudonym) in enumerate(zip(jobs, pseudonyms, strict=True))
        ]
        for outcome, pseudonym in zip(_written(tasks, shelf.made, workers, verbose), pseudonyms, strict=True):
            if outcome.folder and not outcome.placed:
                folder, placed = shelf.place(outcome.folder, pseudonym or outcome.name)
                shutil.rmtree(outcome.folder.parent, ignore_errors=True)
                yield replace(outcome, folder=folder, placed=placed)
            else:
                yield outcome
        shutil.rmtree(dataset / _STAGING, ignore_errors=True)
        settle(dataset)


def _written(
    tasks: Sequence[Callable[[int], Outcome]], made: dict[str, Path], workers: int | None, verbose: bool
) -> Iterator[Outcome]:
    """A task is told how many threads it may use."""
    if not tasks:
        return
    cores = workers or usable_cores()
    workers = min(cores, len(tasks))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (verbose, dict(made)))
    try:
        # In the order given, since that order decides the split.
        futures = [pool.submit(task, cores // workers) for task in tasks]
        for future in futures:
            yield future.result()
    except BrokenProcessPool as error:
        raise EcnError(
            "A worker died while reading a recording. Finished walks are kept; run again with --workers 1, "
            "and it is the first that is not listed."
        ) from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in multiprocessing.active_children():
            worker.kill()


def _attempt(
    job: Job, pseudonym: str | None, staging: Path, fov_deg: float, faces: FacePolicy, threads: int
) -> Outcome:
    try:
        return write_walk(job, pseudonym, staging, _made, fov_deg, faces, threads)
    except Exception as error:
        log_causes(error)  # here, because they do not survive the way back
        return Outcome(job.name, error=str(error) if isinstance(error, EcnError) else f"{job.name}: {error!r}")


def _start_worker(verbose: bool, made: dict[str, Path]) -> None:
    _made.update(made)
    tune_for_frames()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    show_messages(verbose)
    if not verbose:
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
