"""Timing the command that users run, from outside. Start-up and memory show only in a fresh process."""

import contextlib
import csv
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from ecn.children import python_command
from ecn.errors import EcnError
from ecn.stored import read_stored
from live.bench.record import WARM_UP_FRAMES, Latency, WholeRun
from live.outputs.frames_csv import FRAMES_FILE
from live.outputs.summary import SUMMARY_FILE, Summary

_WATCH_START_S, _WATCH_MEMORY_S = 0.01, 0.2


def whole_run(arguments: Sequence[str], seconds: float, paced: bool) -> WholeRun:
    """`arguments` are those of `ecn`, as far as the source, the model and the engine."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as messages:
        out = Path(scratch, "run")
        options = ["--headless", "--speed", "1" if paced else "max", "--seconds", str(seconds), "--out", str(out)]
        command = python_command("ecn_cli", *arguments, *options)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages) as process:
            try:
                start_up_s, memory_bytes = _watch(process, out / FRAMES_FILE)
            finally:
                process.terminate()
        if process.returncode or not _has_a_row(out / FRAMES_FILE):
            messages.seek(0)
            last_words = messages.read().strip().rpartition("\n")[2].removeprefix("Error: ")
            raise EcnError(f"The timed run of ecn {arguments[0]} failed. {last_words}")
        summary = read_stored(out / SUMMARY_FILE, Summary, "Run the benchmark again.")
        with (out / FRAMES_FILE).open(newline="") as file:
            latencies_ms = [float(row["latency_ms"]) for row in csv.DictReader(file)]
    latency = Latency.of(latencies_ms[WARM_UP_FRAMES:] or latencies_ms)
    counts = summary.frames, summary.dropped, summary.fps
    return WholeRun(*counts, latency, round(start_up_s, 2), round(memory_bytes / 1e6))


def _watch(process: "subprocess.Popen[bytes]", frames_file: Path) -> tuple[float, int]:
    """Wait for the process to end. Returns the seconds until its first result, and its peak memory."""
    began_s, parent = time.monotonic(), psutil.Process(process.pid)
    while process.poll() is None and not _has_a_row(frames_file):
        time.sleep(_WATCH_START_S)
    start_up_s, peak_bytes = time.monotonic() - began_s, 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = parent, *parent.children(recursive=True)
            peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in family))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_WATCH_MEMORY_S)
    return start_up_s, peak_bytes


def _has_a_row(frames_file: Path) -> bool:
    return frames_file.exists() and frames_file.read_bytes().count(b"\n") > 1
