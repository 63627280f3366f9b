"""With no extra installed, the starter runs, and whatever needs an extra names it."""

import json
import shutil

import pytest

from ecn.checkpoint import STARTER
from tests.helpers.bare import without_extras
from tests.helpers.cli import ecn, refusal
from tests.test_formats import CHECKPOINT, WALKS
from train.evaluation.report import EvalRequest, run_evaluation
from train.settings import TrainSettings

TRAIN = 'pip install ".[train]"'


@pytest.fixture
def light(tmp_path):
    return {"env": without_extras(tmp_path) | {"ECN_CACHE_DIR": str(tmp_path / "cache")}, "cwd": tmp_path}


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (("train", WALKS, "--out", "out"), TRAIN),
        (("build", "--engine", "onnx", "--out", "out"), TRAIN),
        (("demo", "--headless", "--engine", "torch"), TRAIN),
        (("demo", "--headless", "--model", "untrained"), TRAIN),
        (("demo", "--headless", "--model", CHECKPOINT), "Copy the portable folder"),
        (("bench", "--backbone", "x3d"), TRAIN),
        (("demo", "--headless", "--publish", "lsl"), 'pip install ".[lsl]"'),
    ],
)
def test_what_needs_an_extra_names_it(light, tmp_path, arguments, cure):
    assert cure in refusal(*arguments, **light)
    assert not (tmp_path / "out").exists()


def test_the_eye_model_names_its_extra(light, sample, tmp_path):
    (tmp_path / "eye.pth").write_bytes(b"weights")
    assert TRAIN in refusal("replay", sample("gen1-no-gaze"), "--headless", "--eye-weights", "eye.pth", **light)


def test_the_doctor_passes_and_names_the_extra(light):
    said = ecn("doctor", **light).stdout
    assert "it runs, on openvino" in said
    assert TRAIN in said


def test_the_benchmark_says_what_it_left_out(light):
    said = " ".join(ecn("bench", "--seconds", "0.1", **light).stdout.split())
    assert "PyTorch eager was not timed: It needs the train extra" in said
    assert "The peer was not timed: Exporting it needs the train extra" in said


def test_eval_needs_no_pytorch_and_gives_its_scores(light, tmp_path):
    walks = shutil.copytree(WALKS, tmp_path / "walks")
    ecn("eval", STARTER, walks, "--split", "all", "--out", "default", **light)
    run_evaluation(walks, EvalRequest([STARTER], [], "all", "torch", False, TrainSettings()), tmp_path / "torch")
    default, torch = (json.loads((tmp_path / name / "report.json").read_text()) for name in ("default", "torch"))
    assert default["methods"][STARTER]["engine"] == "openvino f32 on CPU"
    assert default["scores"][STARTER] == pytest.approx(torch["scores"][STARTER], abs=1e-3)
