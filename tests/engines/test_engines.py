import json
import subprocess
import sys

import numpy as np
import pytest

from ecn import EcnError
from ecn.checkpoint import BACKBONES, find_model
from ecn.heatmap import centre_prior, peak_point
from engines import open_predictor, selection
from engines.cache import cache_folder, cached_engine
from engines.openvino import OpenVinoBackend, import_openvino
from engines.probe import cc_without_prior, disagreement
from tests.helpers.clips import FRAMES, expected_heatmap, stream_at_30_fps
from tests.helpers.networks import STEP_NS


@pytest.mark.parametrize("engine", ["torch", "openvino"])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_streaming_equals_the_clip_computation(lively_checkpoint, backbone, engine):
    expected = expected_heatmap(lively_checkpoint(backbone))
    with open_predictor(lively_checkpoint(backbone), engine, precision="f32") as predictor:
        found = stream_at_30_fps(predictor, FRAMES)
        assert cc_without_prior(found.heatmap, expected) >= 0.99999
        assert found.view_xy == pytest.approx(peak_point(expected), abs=0.5)
        np.testing.assert_allclose(found.heatmap, expected, atol=2e-3 * expected.max())
        assert (found.heatmap.dtype, found.heatmap.shape, found.history_full) == (
            np.float32,
            (224, 224),
            True,
        )
        if backbone != "none":
            swapped = FRAMES.copy()
            swapped[[45, 65]] = FRAMES[[65, 45]]
            assert cc_without_prior(stream_at_30_fps(predictor, swapped).heatmap, expected) < 0.999


def test_the_prior_cannot_hide_a_wrong_heatmap():
    prior, random = centre_prior(), np.random.default_rng(0)
    first, second = (prior + 1e-3 * prior.max() * random.random(prior.shape, np.float32) for _ in range(2))
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] > 0.9999
    assert "CC" in disagreement([first / first.sum()], [second / second.sum()])
    assert disagreement([prior], [prior]) is None


class Miscomputing(OpenVinoBackend):
    """Real OpenVINO, offered in two precisions, that looks at the history backwards in some of them."""

    def __init__(self, *wrong_in):
        super().__init__()
        self.precisions, self.fingerprint, self._wrong_in = ("bf16", "f32"), repr(wrong_in), wrong_in

    def load(self, build, precision):
        engine = super().load(build, "f32")
        engine.precision, run = precision, engine.run
        if precision in self._wrong_in:
            engine.run = lambda frame, slots: run(frame, np.append(slots[-2::-1], slots[-1]))
        return engine


def test_a_precision_that_fails_the_check_gives_way_and_says_so(lively_checkpoint):
    for _ in ("checked", "remembered"):
        engine, notes = cached_engine(find_model(lively_checkpoint("stream")), Miscomputing("bf16"))
        assert engine.precision == "f32"
        assert "In bf16 this model failed the first-load check" in notes[0]


def test_an_engine_that_fails_the_check_is_never_used(lively_checkpoint):
    with pytest.raises(EcnError, match="failed its first-load check"):
        cached_engine(find_model(lively_checkpoint("stream")), Miscomputing("bf16", "f32"))


def test_a_damaged_cache_entry_is_rebuilt(lively_checkpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("ECN_CACHE_DIR", str(tmp_path))
    path = lively_checkpoint("stream")
    with open_predictor(path, "openvino") as predictor:
        before = predictor.predict(FRAMES[0], 0).heatmap
    for manifest in cache_folder().glob("engines/openvino-*/manifest.json"):
        if json.loads(manifest.read_text())["model"]["sha256"] == find_model(path).sha256:
            weights = manifest.with_name("decode.bin")
            weights.write_bytes(bytes(weights.stat().st_size))
    with open_predictor(path, "openvino") as predictor:
        assert np.array_equal(predictor.predict(FRAMES[0], 0).heatmap, before)


def test_a_passing_fault_while_loading_names_its_cause_and_keeps_the_cached_engine(lively_checkpoint, monkeypatch):
    open_predictor(lively_checkpoint("stream"), "openvino").close()

    def out_of_memory(*arguments):
        raise RuntimeError("Exception from src/core.cpp:1:\nFailed to allocate 9 bytes\n")

    with monkeypatch.context() as patch:
        patch.setattr(import_openvino().Core, "compile_model", out_of_memory)
        patch.setattr("engines.cache.write_build", lambda *_: pytest.fail("it was built again"))
        with pytest.raises(EcnError, match=r"cannot load .* \(Failed to allocate 9 bytes\)"):
            open_predictor(lively_checkpoint("stream"), "openvino")
    monkeypatch.setattr("engines.cache.write_build", lambda *_: pytest.fail("it was built again"))
    open_predictor(lively_checkpoint("stream"), "openvino").close()


def test_a_cached_run_imports_no_torch_qt_or_telemetry():
    open_predictor(engine="openvino").close()
    script = (
        "import sys, ecn_cli, engines; engines.open_predictor(engine='openvino');"
        "print([m for m in ('torch', 'PySide6', 'openvino_telemetry') if sys.modules.get(m)])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_auto_says_why_it_passed_over_a_gpu(monkeypatch):
    monkeypatch.setattr(selection, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with open_predictor() as predictor:
        assert predictor.engine.name == "openvino"
        assert predictor.engine.notes[0].startswith("Passed over tensorrt on the GPU: ")
        assert any("Passed over torch" in note and "cannot use the GPU" in note for note in predictor.engine.notes)


def test_an_unwritable_cache_names_the_cure(lively_checkpoint, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ECN_CACHE_DIR", str(tmp_path / "file/cache"))
    with pytest.raises(EcnError, match="Set ECN_CACHE_DIR"):
        open_predictor(lively_checkpoint("stream"), "openvino")


def test_a_heatmap_is_the_callers_to_keep(lively_checkpoint):
    with open_predictor(lively_checkpoint("stream"), "openvino") as predictor:
        first = predictor.predict(FRAMES[0], 0).heatmap
        assert not np.array_equal(first, predictor.predict(FRAMES[30], STEP_NS).heatmap)


def test_misuse_is_explained():
    with pytest.raises(EcnError, match="no engine 'cuda'"):
        open_predictor(engine="cuda")
    with open_predictor() as predictor:
        with pytest.raises(EcnError, match=r"View\.render"):
            predictor.predict(np.zeros((480, 640, 3), np.uint8), 0)
        with pytest.raises(EcnError, match="whole nanoseconds"):
            predictor.predict(FRAMES[0], 0.5)
    with pytest.raises(EcnError, match="closed"):
        predictor.predict(FRAMES[0], 0)
