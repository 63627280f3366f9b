"""The TensorRT engine, its cache and its refusals, with a stand-in in place of the GPU."""

import gc
import json
import re
import shutil
import sys
import types

import numpy as np
import pytest
import torch

from ecn import EcnError
from ecn.checkpoint import file_sha256
from engines import open_predictor, selection
from engines.cache import cache_folder
from engines.gpu import Gpu
from engines.probe import cc_without_prior
from engines.tensorrt import backend, library
from engines.tensorrt.engine import LoadedPlan
from engines.tensorrt.library import TENSORRT, import_tensorrt
from live.cli.build import build
from tests.helpers import tensorrt
from tests.helpers.cli import refusal
from tests.helpers.clips import FRAMES, expected_heatmap, stream_at_30_fps
from tests.helpers.networks import STEP_NS
from tests.helpers.own_models import write_onnx

RTX_2080 = Gpu("GeForce RTX 2080", 75, "13.0")


@pytest.fixture
def model(lively_checkpoint, monkeypatch, tmp_path):
    """A `stream` checkpoint, on a pretended RTX 4090 with an empty cache."""
    monkeypatch.setenv("ECN_CACHE_DIR", str(tmp_path / "cache"))
    tensorrt.pretend(monkeypatch)
    return lively_checkpoint("stream")


@pytest.fixture
def built(model, tmp_path):
    build(tmp_path / "built", str(model), gpu="rtx40")
    return tmp_path / "built"


def cached_folders():
    return sorted(cache_folder().glob("engines/tensorrt-*"))


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    manifest["files"] = {name: file_sha256(folder / name) for name in manifest["files"]}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def cut_short(folder):
    (folder / "decode.plan").write_bytes((folder / "decode.plan").read_bytes()[:100_000])


def cut_short_before_hashing(folder):
    cut_short(folder)
    edit_manifest(folder, lambda manifest: None)


def for_another_gpu(folder):
    edit_manifest(folder, lambda manifest: manifest["details"].update(compute_capabilities=[120]))


def from_another_version(folder):
    edit_manifest(folder, lambda manifest: manifest["details"].update(version="1.0.0.21"))


def from_another_model(folder):
    shutil.copy(folder / "encode.plan", folder / "decode.plan")


def from_an_unknown_library(folder):
    edit_manifest(folder, lambda manifest: manifest["details"].update(library="other"))


FAULTS = {
    from_an_unknown_library: "does not describe its plans",
    cut_short: r"decode\.plan is missing, cut short or from another build",
    for_another_gpu: r"is for SM120, but this machine has GeForce RTX 4090 \(SM89\)\. Build it again",
    from_another_version: r"built with TensorRT-RTX 1\.0\.0\.21, but this machine has TensorRT-RTX 1\.",
    from_another_model: r"decode\.plan is missing, cut short or from another build",
}


@pytest.mark.parametrize("stand_in", tensorrt.STAND_INS, ids=lambda stand_in: stand_in.__name__)
def test_every_name_the_runner_can_use_is_a_real_one(stand_in):
    """All other names come from the real module, even in these tests."""
    names = {name for name in vars(stand_in) if not name.startswith("_")}
    assert names
    assert names <= set(dir(getattr(tensorrt.real_module(), stand_in.__name__)))


def test_binding_history_and_reset(model):
    expected = expected_heatmap(model)
    with open_predictor(model) as predictor:
        assert (predictor.engine.name, predictor.engine.precision, predictor.engine.notes) == ("tensorrt", "f16", ())
        alone = predictor.predict(FRAMES[0], 0).heatmap
        assert cc_without_prior(stream_at_30_fps(predictor, FRAMES).heatmap, expected) >= 0.999
        predictor.reset()
        assert np.array_equal(predictor.predict(FRAMES[0], 18 * STEP_NS).heatmap, alone)
        predictor.remember(FRAMES[40], 19 * STEP_NS)
        assert cc_without_prior(predictor.predict(FRAMES[0], 20 * STEP_NS).heatmap, alone) < 0.999


def test_the_default_model_passes_the_check_in_half(model):
    """Trained weights have ranges that random ones lack."""
    with open_predictor(engine="tensorrt") as predictor:
        assert (predictor.engine.precision, predictor.engine.notes) == ("f16", ())


def test_a_frame_that_is_its_own_token(model, lively_checkpoint):
    with open_predictor(lively_checkpoint("none"), "tensorrt") as predictor:
        found = stream_at_30_fps(predictor, FRAMES).heatmap
    assert cc_without_prior(found, expected_heatmap(lively_checkpoint("none"))) >= 0.999


def test_a_users_onnx_file_is_built_once_and_must_agree_with_openvino(model, tmp_path, monkeypatch):
    path = write_onnx(tmp_path / "red.onnx")
    found, expected = (open_predictor(path, engine) for engine in ("auto", "openvino"))
    assert (found.engine.name, len(cached_folders())) == ("tensorrt", 1)
    np.testing.assert_allclose(*(each.predict(FRAMES[0], 0).heatmap for each in (found, expected)), rtol=1e-5)
    monkeypatch.setattr(backend, "build_plan", None)
    launch = LoadedPlan.__call__
    monkeypatch.setattr(LoadedPlan, "__call__", lambda plan, clip: launch(plan, clip).flip(1))
    with pytest.raises(EcnError, match="failed its first-load check"):
        open_predictor(path, "tensorrt")
    passed_over = open_predictor(write_onnx(tmp_path / "open.onnx", (1, "frames", 224, 224, 3))).engine
    assert (passed_over.name, "leaves sizes open" in passed_over.notes[0]) == ("openvino", True)


def test_a_second_load_reuses_the_plans_and_their_kernels(model):
    plans = []
    for _ in range(2):
        open_predictor(model, "tensorrt").close()
        plans.append({path: path.read_bytes() for path in cache_folder().glob("engines/*/*.plan")})
    assert plans[0] == plans[1]
    assert [path.read_bytes() for path in cache_folder().glob("tensorrt/*-kernels-*")] == [b"kk"] * 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # TensorRT-RTX, standing in, deprecates timing caches
def test_plain_tensorrt_builds_for_its_own_gpu_with_a_timing_cache(model, monkeypatch):
    tensorrt.pretend(monkeypatch, Gpu("Orin", 87, "12.6"), TENSORRT, "10.3.0")
    open_predictor(model, "tensorrt").close()
    details = json.loads((cached_folders()[0] / "manifest.json").read_text())["details"]
    assert (details["library"], details["compute_capabilities"]) == ("tensorrt", [87])
    assert [path.name for path in cache_folder().glob("tensorrt/*")] == ["tensorrt-10.3.0-timing-sm87.cache"]


def test_a_faulty_cached_plan_is_rebuilt(model):
    with open_predictor(model, "tensorrt") as predictor:
        before = predictor.predict(FRAMES[0], 0).heatmap
    (folder,) = cached_folders()
    for fault in (*FAULTS, lambda _: edit_manifest(folder, lambda manifest: manifest["model"].update(sha256="0"))):
        fault(folder)
        (folder / "stale").touch()
        with open_predictor(model, "tensorrt") as predictor:
            assert np.array_equal(predictor.predict(FRAMES[0], 0).heatmap, before)
        assert not (folder / "stale").exists()


def test_a_plan_that_does_not_load_is_kept_and_the_cause_is_shown(model):
    open_predictor(model, "tensorrt").close()
    (folder,) = cached_folders()
    cut_short_before_hashing(folder)
    with pytest.raises(EcnError, match=r"could not load .*decode\.plan \(Serialization assertion failed\)"):
        open_predictor(model, "tensorrt")
    assert cached_folders() == [folder]


def test_tensorrts_objects_are_freed_newest_first(model, monkeypatch):
    """The runtime cache must outlive the context, and the bindings do not see to that."""
    predictor, freed = open_predictor(model, "tensorrt"), []
    gc.collect()
    for stand_in in tensorrt.STAND_INS:
        monkeypatch.setattr(stand_in, "__del__", lambda self: freed.append(type(self).__name__), raising=False)
    plan = LoadedPlan(tensorrt.library(), cached_folders()[0] / "decode.plan", torch.device("cpu"))
    del plan
    assert freed == ["IExecutionContext", "IRuntimeCache", "IRuntimeConfig", "ICudaEngine", "Runtime"]
    predictor.close()


def failing_builds(monkeypatch, fails):
    """`fails` gives the reason that TensorRT logs, by precision. Returns the precisions of the builds begun."""
    pretended, begun = selection.import_tensorrt(), []
    module = pretended.trt

    def graphs(network, precision):
        begun.append(precision)
        return tensorrt.graphs(network, precision)

    def build_or_fail(*arguments, real=module.Builder.build_serialized_network):
        if begun[-1] not in fails:
            return real(*arguments)
        return pretended.logger.log(module.ILogger.Severity.ERROR, fails[begun[-1]])

    monkeypatch.setattr("engines.tensorrt.export.tensorrt_graphs", graphs)
    monkeypatch.setattr(module.Builder, "build_serialized_network", build_or_fail)
    return begun


def test_a_build_that_fails_in_half_gives_way_and_is_not_repeated(model, monkeypatch):
    fails = {"f16": "Slice has incorrect fill value type"}
    begun = failing_builds(monkeypatch, fails)
    for _ in range(2):
        with open_predictor(model) as predictor:
            assert (predictor.engine.name, predictor.engine.precision) == ("tensorrt", "f32")
            assert "In f16 this model failed" in predictor.engine.notes[0]
            assert fails["f16"] in predictor.engine.notes[0]
    assert begun == ["f16", "f32"]
    fails.clear()
    for precision in ("fp16", "auto"):
        with open_predictor(model, precision=precision) as predictor:
            assert (predictor.engine.precision, predictor.engine.notes) == ("f16", ())


@pytest.mark.parametrize(
    ("reason", "builds", "said"),
    [
        ("No tactic", ["f16", "f32"], "To try again, give --engine tensorrt --precision f32"),
        ("Cuda Runtime (out of memory)", ["f16", "f16"], "out of memory"),
    ],
)
def test_only_a_lasting_failure_to_build_is_remembered(model, monkeypatch, reason, builds, said):
    begun = failing_builds(monkeypatch, dict.fromkeys(("f16", "f32"), reason))
    for expected in ("could not build", said):
        with pytest.raises(EcnError, match=expected):
            open_predictor(model, "tensorrt")
    assert begun == builds


def test_a_new_gpu_gets_its_own_plans(model, monkeypatch):
    open_predictor(model, "tensorrt").close()
    tensorrt.pretend(monkeypatch, RTX_2080)
    open_predictor(model, "tensorrt").close()
    manifests = [json.loads((folder / "manifest.json").read_text()) for folder in cached_folders()]
    assert sorted(manifest["details"]["compute_capabilities"] for manifest in manifests) == [[], [75]]


def test_a_named_plan_runs_as_it_is_or_is_refused(built, tmp_path):
    with open_predictor(built / "decode.plan") as predictor:
        assert (predictor.engine.name, predictor.model.card.backbone) == ("tensorrt", "stream")
    with pytest.raises(EcnError, match="runs only on tensorrt"):
        open_predictor(built, "openvino")
    with pytest.raises(EcnError, match="was built in f16"):
        open_predictor(built, precision="fp32")
    for fault, message in FAULTS.items():
        fault(copy := shutil.copytree(built, tmp_path / fault.__name__))
        with pytest.raises(EcnError, match=message):
            open_predictor(copy)
    assert not cached_folders()


def test_a_plan_for_other_machines_builds_beside_a_driver_too_old_to_run_it(model, monkeypatch, tmp_path, capsys):
    tensorrt.pretend(monkeypatch, Gpu("GeForce RTX 4090", 89, "12.8"))
    monkeypatch.setattr(library, "installed_version", {"tensorrt-rtx-cu13-libs": "1.7"}.get)
    build(tmp_path / "built", str(model), gpu="rtx40")
    assert re.search(r"not run: .* needs driver r580", " ".join(capsys.readouterr().out.split()))


def miscompute_in_half(monkeypatch):
    run = tensorrt.Graph.__call__

    def mirrored(graph, values):
        result = run(graph, values)
        return result[..., ::-1] if result.dtype == np.float16 else result

    monkeypatch.setattr(tensorrt.Graph, "__call__", mirrored)


def test_a_plan_that_fails_the_check_is_never_used(model, monkeypatch, tmp_path):
    miscompute_in_half(monkeypatch)
    with pytest.raises(EcnError, match="failed its first-load check"):
        build(tmp_path / "built", str(model))
    with pytest.raises(EcnError, match="failed its first-load check"):
        open_predictor(tmp_path / "built")
    with pytest.raises(EcnError, match=r"failed its first-load check .* Try --precision f32"):
        open_predictor(model, "tensorrt", precision="fp16")
    (cached_folders()[0] / "kept").touch()
    with open_predictor(model, "tensorrt") as predictor:
        assert predictor.engine.precision == "f32"
        assert "In f16 this model failed the first-load check" in predictor.engine.notes[0]
        assert cc_without_prior(stream_at_30_fps(predictor, FRAMES).heatmap, expected_heatmap(model)) >= 0.99999
    assert list(cache_folder().glob("engines/*/kept")), "a plan that failed was built again"


def test_with_no_gpu_tensorrt_says_exactly_that(built, long_vrs):
    for arguments in (("--engine", "tensorrt"), ("--model", built)):
        line = refusal("replay", long_vrs, "--headless", *arguments, env={"CUDA_VISIBLE_DEVICES": ""})
        assert line.startswith("Error: There is no NVIDIA GPU here")
        assert ("--engine openvino" in line, "checkpoint" in line) == (built not in arguments, built in arguments)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (None, r'TensorRT is not installed. .* pip install "\.\[tensorrt\]"'),
        ("8.6.1", "TensorRT 8.6.1 is too old"),
    ],
)
def test_a_missing_or_old_library_names_the_cure(monkeypatch, module, message):
    if module:
        module = types.SimpleNamespace(__version__=module, ILogger=object)
    monkeypatch.setitem(sys.modules, TENSORRT, module)
    monkeypatch.setattr(library, "_imported", library._imported.__wrapped__)
    with pytest.raises(EcnError, match=message):
        import_tensorrt(None, (TENSORRT,))
