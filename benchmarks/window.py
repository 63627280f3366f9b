"""The real window, on whatever display is set: start-up, seeking, the cost of painting, and drift over a long run.

python -m benchmarks.window start RECORDING
python -m benchmarks.window seek RECORDING
python -m benchmarks.window paint RECORDING
python -m benchmarks.window watch OUT ECN_ARGUMENTS...
"""

import contextlib
import dataclasses
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from ecn.tuning import tune_for_frames
from tests.helpers.cli import finish, rows
from tests.helpers.cli import start as start_ecn

_FIRST_PAINT = """
import os, sys, ecn_cli, live.outputs.summary as outputs
add = outputs.Timings.add
def spy(self, value_ms):
    if __import__("threading").current_thread().name == "MainThread":  # only painting is timed on Qt's thread
        os._exit(0)
    add(self, value_ms)
outputs.Timings.add = spy
ecn_cli.main()
"""


def start(recording):
    first_frame = "-c", _FIRST_PAINT, "replay", recording
    for name, arguments, is_cached in (
        ("--help", ("-m", "ecn_cli", "--help"), True),
        ("first frame", first_frame, True),
        ("first frame, with an empty cache", first_frame, False),
        ("first frame of the demo, with an empty cache", ("-c", _FIRST_PAINT, "demo"), False),
    ):
        seconds = []
        for _ in range(7):
            with tempfile.TemporaryDirectory() as empty:
                env, began = None if is_cached else os.environ | {"ECN_CACHE_DIR": empty}, time.perf_counter()
                subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL, env=env)
                seconds.append(time.perf_counter() - began)
        print(f"{name}: median {np.median(seconds):.2f} s, worst {max(seconds):.2f} s")


@contextlib.contextmanager
def _viewing(recording, speed):
    from PySide6.QtWidgets import QApplication

    from engines import open_predictor
    from live.faces.policy import FacePolicy
    from live.outputs.session import Session
    from live.pipeline.run import Run
    from live.pipeline.settings import RunSettings
    from live.sources import find_source
    from live.transport.client import SourceClient
    from live.viewer.app import Viewer
    from live.viewer.window import Window

    tune_for_frames()  # as the commands do
    app = QApplication([])
    with SourceClient(find_source(recording)) as client, open_predictor() as predictor:
        run = Run(client, predictor, RunSettings(speed, pictures=True, hold_at_end=True))
        viewer = Viewer(session := Session(run), SourceClient, Window(session, FacePolicy().blurred))
        viewer.window.resize(1920, 1080)
        viewer.window.show()
        yield app, run, viewer


def paint(recording):
    """CPU time a frame, so it holds on a busy machine. The cards and bars count too, at their 5 Hz."""
    with _viewing(recording, None) as (app, run, viewer):
        before_end = itertools.takewhile(lambda result: result.time_ns < result.source.span_ns[1], run.results())
        window, results = viewer.window, list(itertools.islice(before_end, 60))
        window.refresh()
        for name in ("dashboard", "booth"):
            window.commands.full_screen.setChecked(name == "booth")
            costs_ms = []
            for _ in range(5):
                began = time.process_time()
                for number in range(60):
                    result = dataclasses.replace(results[number % len(results)], due_ns=time.monotonic_ns())
                    window.scene.show_result(result)
                    window.panel.add(result, is_new=True)
                    if number % 6 == 0:
                        window.refresh()
                    app.processEvents()
                costs_ms.append(1e3 * (time.process_time() - began) / 60)
            print(f"{name}, {window.width()}x{window.height()}: median {np.median(costs_ms):.2f} ms a frame")


def seek(recording):
    def seconds_until(condition, began):
        while not condition():
            app.processEvents()
            time.sleep(0.001)
        app.processEvents()
        return time.perf_counter() - began

    with _viewing(recording, 1.0) as (app, run, viewer):
        viewer.start()
        seconds_until(lambda: run.status.tally.frames > 5 and viewer.window.scene.overlay, 0)
        overlay, times = viewer.window.scene.overlay, []
        for _ in range(20):
            began = time.perf_counter()
            viewer.window.commands.seek(random.randint(*run.status.source.span_ns))
            times.append(
                [seconds_until(lambda: overlay.result is None, began), seconds_until(lambda: overlay.result, began)]
            )
        viewer.finish()
    for name, seconds in zip(("picture", "heatmap"), np.transpose(times), strict=True):
        print(f"{name}: median {1e3 * np.median(seconds):.0f} ms, worst {1e3 * seconds.max():.0f} ms")


def watch(out, *arguments):
    """Memory is the resident memory of every process, summed."""
    process, began, memory_mb = start_ecn(*arguments, "--out", out), time.monotonic(), {}
    main = psutil.Process(process.pid)
    while process.poll() is None and not (Path(out) / "summary.json").exists():
        family = [main, *main.children(recursive=True)]
        memory_mb[round(time.monotonic() - began)] = sum(each.memory_info().rss for each in family) / 1e6
        time.sleep(5)
    finish(process)
    summary = json.loads((Path(out) / "summary.json").read_text())
    print({name: summary[name] for name in ("frames", "dropped", "fps", "painted_fps", "latency_ms", "painted_age_ms")})
    print(f"peak memory {max(memory_mb.values()):.0f} MB")
    times_s, latency_ms = np.array([(int(row["time_ns"]) / 1e9, float(row["latency_ms"])) for row in rows(Path(out))]).T
    times_s -= times_s[0]
    for end_s in sorted({min(180, times_s[-1]), times_s[-1]}):
        minute = latency_ms[(times_s > end_s - 60) & (times_s <= end_s)]
        memory = memory_mb[max(second for second in memory_mb if second <= end_s)]
        p50, p99 = np.percentile(minute, [50, 99])
        print(f"minute to {end_s:.0f} s: p50 {p50:.2f} ms, p99 {p99:.2f} ms, {memory:.0f} MB")


if __name__ == "__main__":
    {"start": start, "seek": seek, "paint": paint, "watch": watch}[sys.argv[1]](*sys.argv[2:])
