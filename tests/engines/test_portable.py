"""The build beside a checkpoint: the starter's is in step with it, and no other weights ever run in its name."""

import shutil

import numpy as np
import pytest

from ecn import EcnError
from ecn.checkpoint import STARTER, find_model
from engines import open_predictor
from engines.portable import find_portable, write_portable
from engines.probe import cc_without_prior
from tests.helpers.clips import FRAMES, expected_heatmap, stream_at_30_fps

EXPORT_AGAIN = "The starter's build is out of date. See the recipe in its README."


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(find_model(STARTER).path.parent, tmp_path / "run") / "model.safetensors"


def test_the_starters_build_computes_what_its_checkpoint_does_in_todays_network(monkeypatch):
    starter = find_model(STARTER)
    assert (build := find_portable(starter)), EXPORT_AGAIN
    assert build.model.card == starter.card, EXPORT_AGAIN
    monkeypatch.setattr("engines.selection.cached_engine", lambda *_: pytest.fail("it was exported again"))
    with open_predictor(engine="openvino", precision="f32") as predictor:
        found, expected = stream_at_30_fps(predictor, FRAMES).heatmap, expected_heatmap(starter.path)
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max(), err_msg=EXPORT_AGAIN)


def test_the_build_of_other_weights_is_passed_over_and_then_replaced(copied, lively_checkpoint):
    shutil.copy(lively_checkpoint("stream"), copied)
    assert find_portable(find_model(copied)) is None
    write_portable(find_model(copied))
    assert find_portable(find_model(copied))
    with open_predictor(copied.parent, "openvino", precision="f32") as predictor:
        found = stream_at_30_fps(predictor, FRAMES).heatmap
    assert cc_without_prior(found, expected_heatmap(lively_checkpoint("stream"))) >= 0.99999


def test_a_damaged_build_is_passed_over_and_named(copied, monkeypatch):
    monkeypatch.setattr("engines.portable.log.warning", lambda text, *values: said.append(text % values))
    said = []
    (copied.parent / "portable/decode.onnx").write_bytes(b"")
    assert find_portable(find_model(copied)) is None
    assert "decode.onnx is missing, cut short" in said[0]


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_with_the_users_own_files_is_not_replaced(copied, name):
    (own := copied.parent / "portable" / name).write_text("mine")
    with pytest.raises(EcnError, match="holds something else"):
        write_portable(find_model(copied))
    assert own.read_text() == "mine"
