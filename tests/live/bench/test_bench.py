"""`ecn bench`: what it reports and how it counts. How fast anything is belongs to the benchmark itself."""

import itertools
import json

import numpy as np
import pytest
from matplotlib.image import imread

from ecn.checkpoint import find_model
from ecn.network import load_network
from engines.predictor import EngineInfo
from live.bench import race
from live.bench.contenders import Contender, model_to_time
from live.bench.record import STAGES
from tests.helpers.bare import without_optional_libraries
from tests.helpers.cli import ecn, refusal
from tests.helpers.clips import FRAMES
from tests.helpers.networks import clip_heatmap
from tests.helpers.videos import write_video


def bench(folder, *arguments, **options):
    done = ecn("bench", *arguments, "--seconds", "0.3", "--json", folder / "bench.json", **options)
    return json.loads((folder / "bench.json").read_text()), done.stdout


def test_the_default_run_reports_everything(tmp_path):
    report, table = bench(tmp_path, "--engine", "openvino", "--plot", tmp_path / "bench.png")
    (model,) = report["models"]
    ours, eager, peer = model["predict"]
    assert [one["role"] for one in model["predict"]] == ["engine", "eager", "peer"]
    assert peer["precision"] == ours["precision"]
    for speed, baseline in ((ours["speed_over_peer"], peer), (ours["speed_over_eager"], eager)):
        assert speed == pytest.approx(baseline["latency_ms"]["p50"] / ours["latency_ms"]["p50"], abs=1e-3)
    for one_pass in (model["engines"][0]["paced"], model["engines"][0]["back_to_back"]):
        stages, run = one_pass["stages_ms"], one_pass["whole_run"]
        assert tuple(stages) == STAGES
        assert 0 < stages["predict"]["p50"] < stages["total"]["p50"] <= stages["total"]["p99"] <= stages["total"]["max"]
        assert run["frames"] + run["dropped"] == 9
        assert run["start_up_s"] > 0
        assert run["memory_mb"] > 50
    for words in (report["machine"]["cpu"], "OpenVINO 20", "simulated walk", "vs peer"):
        assert words in table
    assert imread(tmp_path / "bench.png")[..., :3].std() > 0.05


def test_it_runs_without_qt_openvino_or_aria(tmp_path):
    video = write_video(tmp_path / "short.mp4", count=6)
    report, table = bench(tmp_path, video, env=without_optional_libraries(tmp_path) | {"CUDA_VISIBLE_DEVICES": ""})
    (model,) = report["models"]
    assert [(one["role"], one["speed_over_peer"]) for one in model["predict"]] == [("eager", None)]
    assert list(model["engines"][0]["paced"]["stages_ms"]) == ["decode", "view", "predict", "adapt", "total"]
    for left_out in ("openvino", "The peer", "Drawing", "Scoring"):
        assert f"{left_out} was not timed" in table


def test_an_untrained_model_is_timed_with_a_last_layer_that_counts():
    network = load_network(find_model(model_to_time("untrained:stream")))
    assert network.last_layer.weight.half().all()
    assert not np.array_equal(clip_heatmap(network, FRAMES[:16]), clip_heatmap(network, FRAMES[-16:]))


def test_contenders_take_turns_and_their_first_step_is_not_counted(monkeypatch):
    now_s, order = [0.0], []

    def contender(role, cost_s):
        def step():
            now_s[0] += cost_s if order[-1:] == [role] else 100
            order.append(role)

        return Contender(role, EngineInfo("openvino", "f32", "CPU", ()), role, step)

    monkeypatch.setattr(race.time, "perf_counter", lambda: now_s[0])
    ours, peer = race.race([contender("engine", 0.002), contender("peer", 0.05)], seconds=1)
    assert (ours.latency_ms.max, peer.latency_ms.max, ours.speed_over_peer) == pytest.approx((2, 50, 25))
    assert ours.speed_over_eager is None
    assert sum(a != b for a, b in itertools.pairwise(order)) > 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--seconds", "0"), "Give a number above 0"),
        (("--plot", "plot.txt"), "End its name in .png"),
        (("--json", "."), "Name a file in a writable folder"),
        (("--backbone", "vit"), "There is no backbone 'vit'"),
        (("missing.vrs",), "missing.vrs"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    assert message in refusal("bench", *arguments)
