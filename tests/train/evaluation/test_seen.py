"""A model's own walks are never called a test, and a report says what its scores rest on."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

from ecn import EcnError
from ecn.checkpoint import Cameras, ModelCard, find_model
from ecn.environment import ecn_version
from ecn.files import owning
from engines import open_predictor
from engines.build import find_build
from live.pipeline.run import Run
from live.pipeline.settings import RunSettings
from live.sources import find_source
from live.sources.simulated import SimulatedSource
from live.transport.client import SourceClient
from tests.helpers.datasets import FORMAT_1, as_format_1, prepare, recording, remuxed
from train.data.jobs import Job
from train.evaluation.report import EvalRequest, run_evaluation
from train.fitting.fit import fit
from train.fitting.task import TrainingTask
from train.settings import TrainSettings

FIRST_STARTER = FORMAT_1 / "stream.safetensors"


def train(dataset, out, init=FIRST_STARTER, epochs=1):
    return fit(dataset, out, TrainSettings(init=str(init), epochs=epochs, stride=5, device="cpu", workers=0))


def evaluate(dataset, *models, split="test", out=None, maps=(), stride=5):
    request = EvalRequest(list(map(str, models)), list(maps), split, "torch", False, TrainSettings(stride=stride))
    return run_evaluation(dataset, request, out)


def walk_name(dataset, path_number):
    return next(dataset.glob(f"Path{path_number}/*/forward")).relative_to(dataset).as_posix()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """0 and 3 train, 1 validates and 2 tests."""
    folder = tmp_path_factory.mktemp("seen")
    videos = [recording(folder / f"{seed}.mp4", seed) for seed in range(4)]
    prepare(folder / "walks", *videos)
    return videos, folder / "walks", train(folder / "walks", folder / "mine")


def test_the_card_and_the_records_say_what_made_them(trained):
    _, dataset, model = trained
    card, cameras = find_model(model).card, {"min_fov_deg": 90, "max_fov_deg": 90, "approximate_angles": True}
    assert card.trained_on == "500 simulated walks, then 2 recorded walks"
    assert (card.ecn_version, card.cameras) == (ecn_version(), Cameras(**cameras))
    report = evaluate(dataset, model)
    assert (report["methods"]["mine"]["walks_seen"], report["left_out_as_seen"]) == (0, {})
    for record in (report, json.loads(model.with_name("training.json").read_text())):
        assert (record["ecn_version"], record["cameras"]) == (ecn_version(), cameras)


def test_scores_on_its_own_walks_and_guessed_angles_are_marked_everywhere(trained, tmp_path, capsys):
    report = evaluate(trained[1], trained[2], split="all", out=tmp_path)
    assert [walk["seen_by"] for walk in report["walks"].values()] == [["mine"], ["mine"], [], ["mine"]]
    markdown = (tmp_path / "report.md").read_text().replace("\\", "")
    latex = (tmp_path / "report.tex").read_text().replace(r"\textasciitilde{}", "~")
    for text in (" ".join(capsys.readouterr().out.split()), markdown, latex):
        for mark in ("mine*", "mine was trained or validated on 3 of these walks", "~Error"):
            assert mark in text
    assert [row.endswith("* |") for row in markdown.splitlines() if row.startswith("| Path")] == [1, 1, 0, 1]


def test_its_walks_are_no_test_in_another_dataset_even_after_a_fine_tune(trained, tmp_path):
    videos, _, model = trained
    fresh = [recording(tmp_path / f"{seed}.mp4", seed) for seed in range(10, 22)]
    prepare(other := tmp_path / "other", *fresh[:2], remuxed(videos[0], tmp_path / "copy.mkv"), view_fov=111)
    tuned = train(other, tmp_path / "tuned", model)
    with pytest.raises(EcnError, match="tuned learned from every walk in the test split"):
        evaluate(other, tuned)
    prepare(other, *fresh[2:])
    report = evaluate(other, tuned)
    assert list(report["walks"]) == [walk_name(other, 13)]
    assert report["left_out_as_seen"] == {walk_name(other, 3): ["tuned"]}


def test_the_end_of_a_walk_split_by_time_is_still_a_test(tmp_path):
    prepare(tmp_path / "walks", recording(tmp_path / "a.mp4", 0, 32))
    model = train(tmp_path / "walks", tmp_path / "mine")
    seen = [
        evaluate(tmp_path / "walks", model, split=split)["methods"]["mine"]["walks_seen"] for split in ("val", "test")
    ]
    assert seen == [1, 0]


def is_marked(source, model):
    with SourceClient(source) as client, open_predictor(model, "torch") as predictor:
        run = Run(client, predictor, RunSettings(None))
        assert list(run.results())
        return run.status.was_trained_on


def test_a_replay_knows_its_walks_and_their_recordings(trained, tmp_path):
    videos, dataset, model = trained
    cut = find_source(recording(tmp_path / "cut.mp4", 3, 3, first=2), fov_deg=70)
    sources = [cut, find_source(dataset / walk_name(dataset, 1)), find_source(videos[2])]
    assert [is_marked(source, model) for source in sources] == [True, True, False]


def test_a_replay_knows_the_recording_of_a_format_1_walk(trained, tmp_path):
    as_format_1(dataset := shutil.copytree(trained[1], tmp_path / "walks"))
    assert is_marked(find_source(trained[0][0]), train(dataset, tmp_path / "mine"))


def test_the_first_starter_and_its_heirs_know_its_seeds(trained, tmp_path):
    sources = [SimulatedSource(seed, 4, None, None, 96, 1) for seed in (1499, 1500, 999)]
    prepare(tmp_path, *map(Job.simulated, sources))
    report = evaluate(tmp_path, FIRST_STARTER, trained[2], split="all")
    assert [walk["seen_by"] for walk in report["walks"].values()] == [["stream", "mine"], [], []]
    assert report["methods"]["mine"]["unlisted_walks"] == "500 simulated walks"
    assert find_build(FORMAT_1 / "onnx-build").model.card.saw_simulated("simulated walk 1000")
    assert ModelCard("none", trained_on="photographs").unlisted_walks is None


def flat_maps(dataset, folder, value):
    (folder / walk_name(dataset, 3)).mkdir(parents=True)
    np.save(folder / walk_name(dataset, 3) / "0.npy", np.full((8, 8), value))
    return [folder]


def test_maps_that_are_all_zero_are_refused(trained, tmp_path):
    with pytest.raises(EcnError, match=r"0\.npy is all zero"):
        evaluate(trained[1], maps=flat_maps(trained[1], tmp_path, 0))


def test_a_control_character_in_a_name_breaks_no_table(trained, tmp_path):
    evaluate(trained[1], out=tmp_path, maps=flat_maps(trained[1], tmp_path / "a\n\n\x1b\u2028$_$b", 1))
    markdown, latex = ((tmp_path / name).read_text() for name in ("report.md", "report.tex"))
    assert (markdown + latex).replace("\n", "").isprintable()
    assert r"| a\\n\\n\\x1b\\u2028\$\_\$b | " in markdown


@pytest.mark.parametrize("is_killed", [False, True])
def test_eval_runs_again_after_a_full_disk_or_a_kill(trained, tmp_path, monkeypatch, is_killed):
    write_bytes, out = Path.write_bytes, tmp_path / "out"

    def fills_up(path, content):
        if "report.tex" in path.name:
            shutil.copytree(out, tmp_path / "as a kill leaves it")
            raise OSError(28, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fills_up)
        with pytest.raises(EcnError, match="No space left"):
            evaluate(trained[1], out=out)
    assert not out.exists()
    evaluate(trained[1], out=(again := tmp_path / "as a kill leaves it" if is_killed else out))
    assert len(list(again.iterdir())) == 8


def test_an_output_has_one_owner(trained, tmp_path):
    for command in (lambda: train(trained[1], tmp_path), lambda: evaluate(trained[1], out=tmp_path)):
        with owning(tmp_path), pytest.raises(EcnError, match="Another ECN is writing"):
            command()
    assert not list(tmp_path.iterdir())


def test_a_terminated_run_fails_and_resumes_even_from_a_format_1_record(trained, tmp_path, monkeypatch):
    def terminate(task):
        if task.current_epoch == 1:
            signal.raise_signal(signal.SIGTERM)

    handler = signal.getsignal(signal.SIGTERM)
    with monkeypatch.context() as patch:
        patch.setattr(TrainingTask, "on_train_epoch_start", terminate)
        with pytest.raises(EcnError, match="Run the same command again"):
            train(trained[1], tmp_path / "stopped", epochs=3)
    signal.signal(signal.SIGTERM, handler)
    assert torch.load(tmp_path / "stopped/resume.ckpt", weights_only=True)["epoch"] < 2
    recipe = json.loads((tmp_path / "stopped/training.json").read_text())["recipe"]
    del recipe["starting model"]
    (tmp_path / "stopped/training.json").write_text(json.dumps({"format_version": 1, "recipe": recipe}))
    resumed, whole = (train(trained[1], tmp_path / name, epochs=3) for name in ("stopped", "whole"))
    assert resumed.read_bytes() == whole.read_bytes()
