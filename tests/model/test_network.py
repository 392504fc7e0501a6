import json

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

import psgnet
from psgnet.config import ConvRNNConfig
from psgnet.model.affinities.similarity import SimilarityAffinity
from psgnet.model.convrnn import ConvRNN
from psgnet.model.grid import Grid
from psgnet.model.network import Network


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("feedback", [True, False])
def test_only_feedback_carries_news_across_the_frame(feedback):
    convrnn = ConvRNN(ConvRNNConfig(widths=(8, 8, 8), passes=3, feedback=feedback), inputs=1).eval()
    image = torch.randn(1, 1, 37, 91, requires_grad=True)
    states = convrnn(image)
    assert [state.shape for state in states] == [(1, 8, 19, 46)] * 3
    assert not torch.equal(states[1], states[2])
    states[-1][0, :, 0, 0].sum().backward()
    assert bool(image.grad[..., -10:].any()) == feedback


def test_the_input_is_rgb_and_its_backward_difference():
    now, before = (torch.full((1, 1, 1, 3), value, dtype=torch.uint8) for value in (51, 102))
    encoded = Network(psgnet.load_config().model).encode(now, before)
    assert encoded.flatten().tolist() == pytest.approx([0.2] * 3 + [-0.2] * 3)


def test_p1_follows_what_is_nearer_than_the_mean():
    features = torch.tensor([[[[0.0], [1.0], [2.5], [8.5]]]])  # the mean is 3
    affinities = SimilarityAffinity()(Grid(features, features[..., 0], features, features, features), None)
    assert sorted(affinities.edges[affinities.strength > 0.5].tolist()) == [[0, 1], [0, 2], [1, 0], [1, 2]]


def test_p2_learns_the_usual_difference(scene):
    network = Network(psgnet.load_config("psgnet-s").model)
    rgb = torch.tensor(scene(0)[0].rgb[None])
    with torch.no_grad():
        grid = network(network.encode(rgb, rgb))
        parts = network.group(grid)[0].nodes
    p2 = network.levels[1].affinity
    optimiser, before = torch.optim.Adam(p2.parameters(), 0.01), p2(grid, parts)
    for _ in range(60):
        optimiser.zero_grad()
        p2(grid, parts).loss.backward()
        optimiser.step()
    assert p2(grid, parts).loss < before.loss / 2
    assert (p2(grid, parts).strength == p2(grid, parts).strength).all()  # the latent is not sampled for scoring


@pytest.mark.parametrize("recipe", ["default", "psgnet-s"])
def test_gradients_reach_the_convrnn_through_every_levels_attributes(scene, recipe):
    network, rgb = Network(psgnet.load_config(recipe).model), torch.tensor(scene(0)[0].rgb[None])
    for stage in network.group(network(network.encode(rgb, rgb))):
        (gradient,) = torch.autograd.grad(
            stage.nodes.attributes[:, 0].sum(), network.convrnn.stem.conv.weight, retain_graph=True
        )
        assert gradient.isfinite().all()
        assert gradient.any()


def test_a_frozen_network_gives_what_its_source_does():
    network, images = Network(psgnet.load_config("psgnet-s").model), torch.rand(2, 32, 32, 6)
    network(images)  # so that each pass has statistics of its own
    expected = network.eval()(images).link_logits
    torch.testing.assert_close(network.frozen(exact=True)(images).link_logits, expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(
        network.frozen()(images).link_logits, expected, atol=0.03 * expected.abs().max().item(), rtol=0
    )


@pytest.mark.parametrize("recipe", ["default", "psgnet-m"])
def test_frames_that_are_parsed_together_have_no_bearing_on_each_other(scene, recipe):
    config, frames = psgnet.load_config(recipe), np.stack([scene(seed)[0].rgb for seed in range(3)])
    model = psgnet.Model(Network(config.model), config, exact=True) if recipe != "default" else psgnet.load(exact=True)
    for together, rgb in zip(model.parse(frames, stills=True).frames(), frames, strict=True):
        alone = model.parse(rgb)
        assert np.mean(together.masks() == alone.masks()) > 0.999
        np.testing.assert_allclose(together.render().rgb, alone.render().rgb, atol=2)


def test_weights_from_a_newer_format_or_cut_short_are_refused(run, tmp_path):
    with safe_open(run / "model.safetensors", "pt") as file:
        header, tensors = json.loads(file.metadata()["psgnet"]), file.get_tensors()
    assert (header["format_version"], header["config"]["model"]["image_size"]) == (1, 64)
    save_file(tensors, tmp_path / "newer", {"psgnet": json.dumps(header | {"format_version": 2})})
    save_file(tensors, tmp_path / "foreign")
    (tmp_path / "short").write_bytes((run / "model.safetensors").read_bytes()[:-100])
    for name, message in {"newer": "format version 2", "foreign": "not psgnet's", "short": "cannot be read"}.items():
        with pytest.raises(psgnet.InputError, match=f"{name}: .*{message}"):
            psgnet.load(tmp_path / name)
