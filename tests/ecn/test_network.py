import json

import numpy as np
import pytest
import safetensors.torch
import torch

from ecn import EcnError
from ecn.checkpoint import BACKBONES, PARAMETERS, ModelCard, find_model
from ecn.heatmap import centre_prior
from ecn.network import build_network, load_network, save_network
from engines.probe import probe_frames
from tests.helpers.networks import clip_heatmap, lively_network


def test_the_listed_parameter_counts_are_the_networks_own():
    assert {name: sum(p.numel() for p in build_network(name).parameters()) for name in BACKBONES} == PARAMETERS


@pytest.mark.parametrize(("backbone", "published"), [("none", 6.1e6), ("slow", 42.5e6), ("x3d", 12.8e6)])
def test_parameter_counts_are_within_a_tenth_of_the_papers(backbone, published):
    assert PARAMETERS[backbone] == pytest.approx(published, rel=0.1)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_an_untrained_model_is_the_centre_prior_and_says_so(backbone):
    model = find_model(f"untrained:{backbone}")
    np.testing.assert_allclose(clip_heatmap(load_network(model), probe_frames(16)), centre_prior(), rtol=1e-4)
    assert "untrained" in model.label


def test_the_trunk_stays_frozen_in_training():
    network = build_network("stream").train()
    before = {name: tensor.clone() for name, tensor in network.trunk.state_dict().items()}
    network(torch.from_numpy(probe_frames(16)[None])).sum().backward()
    assert all(torch.equal(tensor, before[name]) for name, tensor in network.trunk.state_dict().items())
    assert all(p.grad is None for p in network.trunk.parameters())
    assert network.last_layer.weight.grad.abs().sum() > 0


def test_a_checkpoint_comes_back_whole(tmp_path):
    network, clip = lively_network("stream"), probe_frames(16)
    card = ModelCard("stream", 100.0, 22.4, "a test's boxes", "a trunk", "0" * 64)
    save_network(network, card, tmp_path / "model.safetensors")
    model = find_model(tmp_path)
    assert model.card == card
    assert np.array_equal(clip_heatmap(load_network(model), clip), clip_heatmap(network, clip))


def test_only_an_untrained_model_may_have_a_random_trunk():
    with pytest.raises(EcnError, match="needs published weights"):
        ModelCard("x3d", trained_on="walks")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("missing", "There is no model"),
        ("truncated", "damaged"),
        ("foreign", "not an ECN checkpoint"),
        ("newer", "Upgrade ECN"),
        ("lost tensor", "does not hold the weights"),
        ("nan", "not numbers"),
        ("huge", "over 1 GiB"),
    ],
)
def test_a_bad_checkpoint_is_named(tmp_path, lively_checkpoint, damage, message):
    path = tmp_path / "bad.safetensors"
    tensors, metadata = (
        safetensors.torch.load_file(lively_checkpoint("stream")),
        ModelCard("stream").to_metadata(),
    )
    if damage == "foreign":
        metadata = None
    elif damage == "newer":
        metadata = {"ecn": json.dumps({"format_version": 99})}
    elif damage == "lost tensor":
        del tensors["last_layer.bias"]
    elif damage == "nan":
        tensors["last_layer.bias"][0] = torch.nan
    if damage != "missing":
        safetensors.torch.save_file(tensors, path, metadata)
    if size := {"truncated": 100_000, "huge": 2 << 30}.get(damage):
        with path.open("r+b") as file:
            file.truncate(size)
    with pytest.raises(EcnError, match=message) as raised:
        load_network(find_model(path))
    assert str(path) in str(raised.value)
