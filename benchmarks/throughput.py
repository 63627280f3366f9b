"""Whole commands, each beside its peer. The two take turns, and each figure is a median.

python -m benchmarks.throughput replay RECORDING    a VRS file or a video, beside decoding alone
python -m benchmarks.throughput prepare GEN1.vrs    beside a plain projectaria-tools loop
python -m benchmarks.throughput decode GEN2.vrs     beside projectaria-tools' decoding
python -m benchmarks.throughput folder FOLDER       one job, and the default
python -m benchmarks.throughput eval MODEL DATASET  the default, beside two named engines
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from projectaria_tools.core import calibration

from ecn.environment import usable_cores
from ecn.tuning import tune_for_frames
from live.media.events import SceneFrame
from live.sources import find_source
from tests.helpers.cli import ecn, outputs, rows
from tests.helpers.shared import provider

TURNS = 5


def medians(*contenders):
    """Each is called with a new folder, and gives one figure or several."""

    def turn(contender):
        with tempfile.TemporaryDirectory() as scratch:
            return contender(Path(scratch))

    turns = [list(map(turn, contenders)) for _ in range(TURNS)]
    return [np.median(figures, axis=0) for figures in zip(*turns, strict=True)]


def seconds_of(*arguments):
    began = time.perf_counter()
    ecn(*arguments)
    return time.perf_counter() - began


def per_second(frames):
    began = time.perf_counter()
    return sum(1 for _ in frames) / (time.perf_counter() - began)


def aria_frames(path):
    data = provider(path)
    stream = data.get_stream_id_from_label("camera-rgb")
    return (data.get_image_data_by_index(stream, n)[0].to_numpy_array() for n in range(data.get_num_data(stream)))


def video_frames(path):
    """A thread for each core is quicker than FFmpeg's own choice. Nothing is converted to RGB."""
    codec = (container := av.open(path)).streams.video[0].codec_context
    codec.thread_type, codec.thread_count = "AUTO", usable_cores()
    return container.decode(video=0)


def report(name, ours, theirs):
    print(f"{name}: {ours:.0f} fps against {theirs:.0f}, {ours / theirs:.2f}x")


def replay(path):
    def ours(out):
        seconds = seconds_of("replay", path, "--headless", "--speed", "max", "--out", out)
        summary, _ = outputs(out)
        return summary["fps"], summary["frames"] / seconds

    frames = aria_frames if path.endswith(".vrs") else video_frames
    (playing, whole), bare = medians(ours, lambda _: per_second(frames(path)))
    report("first frame to last", playing, bare)
    report("the whole command", whole, bare)


def prepare(path):
    lens = provider(path).get_device_calibration().get_camera_calib("camera-rgb")
    pinhole = calibration.get_linear_camera_calibration(224, 224, 78.4)

    def ours(out):
        seconds = seconds_of("prepare", path, "--keep-faces", "--out", out)  # as the plain loop does
        return len(list(out.rglob("*.jpg"))) / seconds

    def plain(out):
        views = (np.rot90(calibration.distort_by_calibration(each, pinhole, lens), -1) for each in aria_frames(path))
        return per_second(cv2.imwrite(str(out / f"{n}.jpg"), view) for n, view in zip(range(600), views, strict=False))

    report("the whole command", *medians(ours, plain))


def decode(path):
    def ours(_):
        events = find_source(path).open().events()
        return per_second(event.decode() for event in events if isinstance(event, SceneFrame))

    report("decoding", *medians(ours, lambda _: per_second(aria_frames(path))))


def folder(path):
    def with_options(*options):
        def each_s(out):
            return seconds_of("replay", path, "--headless", "--out", out, *options) / len(rows(out, "results.csv"))

        return each_s

    one, default = medians(with_options("--jobs", "1"), with_options())
    print(f"The whole command, for each recording: {default:.3f} s; with one job, {one:.3f} s")


def evaluate(model, dataset):
    def with_options(*options):
        def seconds_and_scores(out):
            seconds = seconds_of("eval", model, dataset, "--split", "all", "--keep-faces", "--out", out, *options)
            *_, scores = json.loads((out / "report.json").read_text())["scores"].values()
            return seconds, *scores.values()

        return seconds_and_scores

    engines = ("openvino", "torch")
    default, *others = medians(with_options(), *(with_options("--engine", engine) for engine in engines))
    for engine, other in zip(engines, others, strict=True):
        apart = np.abs(default - other)[1:].max()
        print(f"{default[0]:.1f} s against {other[0]:.1f} for {engine}: {default[0] / other[0]:.2f}x")
        print(f"  The mean scores differ by at most {apart:.0e}.")


if __name__ == "__main__":
    tune_for_frames()  # the plain loops' best case
    {"replay": replay, "prepare": prepare, "decode": decode, "folder": folder, "eval": evaluate}[sys.argv[1]](
        *sys.argv[2:]
    )
