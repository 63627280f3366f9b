import json
import shutil

import pytest
import safetensors.torch
import torch

from ecn import EcnError
from ecn.checkpoint import BACKBONES, find_model
from ecn.network import load_network
from tests.helpers.bare import without_extras
from tests.helpers.cli import ecn, finish, refusal, replay, start, wait_until
from tests.helpers.networks import lively_network
from tests.helpers.shared import ROOT, skip_outside_ci
from train.evaluation.report import EvalRequest, run_evaluation
from train.fitting.fit import fit
from train.fitting.trunks import starting_network
from train.settings import TrainSettings, load_settings

FINE_TUNE = ("--init", "starter", "--batch-size", "2", "--device", "cpu")


def record(folder):
    return json.loads((folder / "training.json").read_text())


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Weights files with the structure of their publishers' own, but random values."""
    folder = tmp_path_factory.mktemp("published")

    def write(backbone):
        import timm
        from pytorchvideo.models import hub

        path = folder / f"{backbone}.{'safetensors' if backbone == 'stream' else 'pyth'}"
        if backbone in ("none", "saliency"):  # one has no trunk, and the other takes the starter's
            return None
        if path.exists():
            return str(path)
        trunk = lively_network(backbone).trunk.state_dict()
        if backbone == "stream":
            safetensors.torch.save_file(timm.create_model("mobilenetv3_small_100").state_dict() | trunk, path)
        else:
            whole = (hub.x3d_m if backbone == "x3d" else hub.slow_r50)()
            whole.blocks.load_state_dict(whole.blocks.state_dict() | trunk)
            torch.save({"model_state": whole.state_dict()}, path)
        return str(path)

    return write


def test_the_download_goes_through_train_build_eval_and_replay(egocampus, tmp_path):
    run, build = tmp_path / "my run", tmp_path / "my run/portable"
    trained = ecn("train", egocampus, "--out", run, "--epochs", "4", "--protocol", "paper", *FINE_TUNE)
    assert trained.stdout.startswith("6 EgoCampus walks")
    assert f"ecn demo --model '{run}/model.safetensors'" in trained.stdout
    assert "Feature cache:" in trained.stderr
    assert any((run / "logs").glob("events.out.tfevents.*"))
    card = find_model(run).card
    assert (card.view_fov_deg, card.sigma_px) == (pytest.approx(110.4, abs=0.1), 22.4)
    assert card.trained_on.endswith("then 3 EgoCampus walks")

    ecn("eval", run, build, egocampus, "--split", "val", "--protocol", "paper", "--out", tmp_path / "eval")
    report = json.loads((tmp_path / "eval/report.json").read_text())
    best = max(record(run)["validation_cc"])
    assert report["scores"]["my run"]["cc"] == pytest.approx(best, abs=1e-3)
    assert report["scores"]["my run (2)"]["cc"] == pytest.approx(best, abs=1e-2)

    colleague = without_extras(tmp_path) | {"ECN_CACHE_DIR": str(tmp_path / "cache")}
    ecn("demo", "--headless", "--speed", "max", "--seconds", "1", "--model", run, env=colleague)
    summary, _ = replay(egocampus / "egocampus/Path11/Subject3/reverse", tmp_path / "replay", "--model", build)
    assert (summary["frames"], summary["scored"], summary["adapted"]) == (94, 89, False)
    with pytest.raises(EcnError, match="already exists"):
        fit(egocampus, run, TrainSettings())


@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_learns_a_tiny_set(egocampus, published, tmp_path, backbone):
    from train.data.dataset import open_dataset
    from train.data.samples import FrameReader, choose_samples, of_split
    from train.fitting.task import correlation, ground_truth

    # Validating on a copy of the training walk makes the saved epoch the one that fits it best.
    for path in ("Path2", "Path3"):
        shutil.copytree(egocampus / "egocampus/Path2/Subject1", tmp_path / f"data/{path}/Subject1")
    loss = "kl" if backbone in ("none", "slow") else "mse"
    settings = TrainSettings(backbone, None, published(backbone), 32, 2, 0.01, loss, device="cpu")
    start_network, _ = starting_network(settings)
    with pytest.MonkeyPatch.context() as patch:  # so many checkpoints of a large model take longer than its training
        patch.setattr("train.fitting.run_folder.WholeCheckpoints.save_checkpoint", lambda *arguments, **options: None)
        network = load_network(find_model(fit(tmp_path / "data", tmp_path / "run", settings)))
    (samples,) = of_split(choose_samples(open_dataset(tmp_path / "data")), "val")
    with torch.no_grad():
        maps = network(torch.from_numpy(FrameReader().frames(samples.walk, samples.clips)))
    truth = ground_truth(torch.from_numpy(samples.gaze_xy), 13.44)
    assert correlation(network.readout.prior.expand_as(maps), truth).mean() < 0.3
    assert correlation(maps, truth).mean() > 0.7
    assert float(correlation(maps, truth).mean()) == pytest.approx(
        max(record(tmp_path / "run")["validation_cc"]), abs=5e-3
    )
    for name, tensor in start_network.trunk.state_dict().items():
        assert torch.equal(tensor, network.trunk.state_dict()[name])


def test_kinetics_weights_of_the_published_structure_land_in_the_trunk(published):
    network, card = starting_network(TrainSettings("x3d", backbone_weights=published("x3d")))
    saved = torch.load(published("x3d"), weights_only=True)["model_state"]
    assert all(torch.equal(tensor, saved[f"blocks.{name}"]) for name, tensor in network.trunk.state_dict().items())
    assert (card.trunk_name, len(card.trunk_sha256)) == ("x3d.pyth", 64)


def test_missing_wrong_or_unsafe_trunk_weights_are_an_error(published, tmp_path):
    torch.save({"model_state": {}, "extra": TrainSettings()}, tmp_path / "code.pyth")
    for settings, message in (
        (TrainSettings("x3d"), "X3D_M.pyth and give it with --backbone-weights"),
        (TrainSettings("x3d", backbone_weights=published("stream")), "does not hold the x3d trunk"),
        (TrainSettings("x3d", backbone_weights=str(tmp_path / "code.pyth")), "holds more than weights"),
        (TrainSettings(init="untrained"), "random trunk"),
    ):
        with pytest.raises(EcnError, match=message):
            starting_network(settings)


def test_the_downloaded_trunk_is_the_one_that_a_stream_model_of_format_1_holds(monkeypatch):
    monkeypatch.delenv("ECN_OFFLINE")
    try:
        network, card = starting_network(TrainSettings("stream"))
    except EcnError as error:
        skip_outside_ci(str(error))
    stored = find_model(ROOT / "tests/formats/1/stream.safetensors")
    assert stored.card.trunk_sha256 == card.trunk_sha256
    for name, tensor in load_network(stored).trunk.state_dict().items():
        assert torch.equal(tensor, network.trunk.state_dict()[name])


@pytest.mark.parametrize(("rate", "is_better"), [(1e-8, False), (0.01, True)])
def test_it_scores_the_model_that_it_started_from(egocampus, tmp_path, capsys, rate, is_better):
    fit(egocampus, tmp_path, TrainSettings(init="starter", epochs=2, batch_size=2, learning_rate=rate, device="cpu"))
    said = " ".join(capsys.readouterr().out.split())
    report = run_evaluation(egocampus, EvalRequest(["starter"], [], "val", None, False, TrainSettings()), None)
    assert record(tmp_path)["start_cc"] == pytest.approx(report["scores"]["starter"]["cc"], abs=3e-3)
    assert f"{record(tmp_path)['start_cc']:.4f} for starter before this run" in said
    assert ("did no better" in said) != is_better


def test_training_is_the_same_without_the_cache(egocampus, tmp_path):
    for cache in (True, False):
        fit(egocampus, tmp_path / str(cache), TrainSettings(init="starter", epochs=1, cache=cache, device="cpu"))
    assert record(tmp_path / "True")["validation_cc"] == pytest.approx(
        record(tmp_path / "False")["validation_cc"], abs=5e-3
    )
    assert not (tmp_path / "False/features").exists()


def test_a_killed_run_resumes_to_the_same_result(egocampus, tmp_path):
    arguments = "train", egocampus, "--epochs", "25", "--schedule", "cosine", "--engine", "torch", *FINE_TUNE, "--out"
    job = start(*arguments, tmp_path / "killed")
    wait_until((tmp_path / "killed/resume.ckpt").exists)
    job.kill()
    finish(job, -9)
    assert not (tmp_path / "killed/model.safetensors").exists()
    with pytest.raises(EcnError, match="unfinished run with other epochs"):
        fit(egocampus, tmp_path / "killed", TrainSettings(init="starter", epochs=3, batch_size=2, schedule="cosine"))
    resumed = ecn(*arguments, tmp_path / "killed").stdout
    assert "Resuming" in resumed
    assert "Epoch 1 of" not in resumed
    settings = TrainSettings(init="starter", epochs=25, batch_size=2, schedule="cosine", device="cpu")
    fit(egocampus, tmp_path / "whole", settings)
    assert find_model(tmp_path / "killed").sha256 == find_model(tmp_path / "whole").sha256
    assert record(tmp_path / "killed")["validation_cc"] == record(tmp_path / "whole")["validation_cc"]


def test_two_processes_train_under_ddp(egocampus, tmp_path):
    arguments = "--out", tmp_path, "--epochs", "2", "--devices", "2", "--engine", "torch", "--verbose", *FINE_TUNE
    done = ecn("train", egocampus, *arguments, env={"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"})
    assert "Starting with 2 processes" in done.stderr
    assert done.stdout.count("Saved epoch") == done.stdout.count("EgoCampus walks:") == 1
    report = run_evaluation(egocampus, EvalRequest([str(tmp_path)], [], "val", None, False, TrainSettings()), None)
    assert report["scores"][tmp_path.name]["cc"] == pytest.approx(max(record(tmp_path)["validation_cc"]), abs=1e-3)


@pytest.mark.parametrize("arguments", [("--cache", "--workers", "0"), ("--no-cache", "--workers", "1")])
def test_a_corrupt_image_is_named(egocampus, tmp_path, arguments):
    image = shutil.copytree(egocampus, tmp_path / "data") / "egocampus/Path2/Subject1/forward/images/65.jpg"
    image.write_bytes(image.read_bytes()[:900])
    # As a command, because workers are forked, and this process holds Qt, FFmpeg and TensorRT.
    line = refusal("train", tmp_path / "data", "--out", tmp_path / "run", *FINE_TUNE, *arguments)
    assert line.startswith(f"Error: {image} is damaged")
    assert not (tmp_path / "run/model.safetensors").exists()


def test_a_full_disk_is_named_and_leaves_the_last_checkpoint_whole(egocampus, tmp_path, monkeypatch):
    from pathlib import Path

    write_bytes = Path.write_bytes

    def fills_up(path, content):
        if "resume" in path.name and (tmp_path / "resume.ckpt").exists():
            write_bytes(path, content[:1000])
            raise OSError(28, "No space left on device")
        return write_bytes(path, content)

    settings = TrainSettings(init="starter", epochs=3, device="cpu")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fills_up)
        with pytest.raises(EcnError, match=r"Cannot write .*resume\.ckpt: No space left"):
            fit(egocampus, tmp_path, settings)
    assert not list(tmp_path.glob(".*partial"))
    fit(egocampus, tmp_path, settings)
    assert len(record(tmp_path)["validation_cc"]) == 3


def test_the_defaults_are_the_papers_recipe_and_flags_beat_the_file(tmp_path):
    defaults = load_settings(None, {})
    assert (defaults.epochs, defaults.batch_size, defaults.learning_rate, defaults.loss) == (10, 16, 0.002, "mse")
    (tmp_path / "run.toml").write_bytes(b'\xef\xbb\xbfEpochs = 3\r\nbatch-size = 4\r\nloss = "KL"\r\ninit = "old"\r\n')
    expected = TrainSettings(epochs=3, batch_size=8, loss="kl", init=str(tmp_path / "old"))
    assert load_settings(tmp_path / "run.toml", {"batch_size": 8, "seed": None}) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", "Did you mean epochs"),
        ('epochs = "3"', "a whole number, without quotes"),
        ("epochs = 0", "from 1 to"),
        ("learning_rate = 0,002", "not valid TOML"),
        ("[train]\nepochs = 3", "top level"),
        ('backbone = "x4d"', "Choose from none, .*x3d"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(EcnError, match=message):
        load_settings(tmp_path / "run.toml", {})
