from collections import Counter

import numpy as np
import pytest
import torch

import psgnet
from psgnet.data.camera import Camera
from psgnet.data.depth import normals_from_depth
from psgnet.data.discovery import find_clips
from psgnet.export.clip_folder import write_frame
from psgnet.model.affinities.base import Affinities
from psgnet.model.grid import LINK_OFFSETS
from psgnet.teachers.cache import prepare
from psgnet.training.augment import Sample, crop, degrade, paste
from psgnet.training.batches import Batches
from psgnet.training.optimiser import orthogonalise
from psgnet.training.targets import link_targets, pair_targets


def sample_of(frame, ids):
    labels = np.where(ids > 0, ids, -2).astype(np.int16)
    return Sample(frame.rgb, frame.rgb, np.dstack([np.log(frame.depth), frame.normals]), labels, labels)


@pytest.mark.parametrize("seed", range(4))
def test_mirrored_normals_still_fit_the_depth(scene, seed):
    sample = crop(sample_of(*scene(0)), 1.0, np.random.default_rng(seed))
    derived = normals_from_depth(np.exp(sample.geometry[..., 0]), Camera())
    assert np.median(np.abs(derived - sample.geometry[..., 1:]).max(-1)) < 0.01


def test_pasted_objects_get_new_ids_and_no_depth(scene):
    target, donor = sample_of(*scene(0)), sample_of(*scene(1))
    results = [paste(target, donor, np.random.default_rng(seed)) for seed in range(4)]
    assert any((pasted.objects != target.objects).any() for pasted in results)
    for pasted in results:
        new = pasted.objects > target.objects.max()
        assert (np.isnan(pasted.geometry[..., 0]) == new).all()
        assert (pasted.rgb[~new] == target.rgb[~new]).all()
        assert set(map(tuple, pasted.rgb[new])) <= set(map(tuple, donor.rgb[donor.objects > 0]))


def test_link_targets_match_their_definition():
    random = np.random.default_rng(0)
    objects, weights = random.integers(-1, 3, (1, 32, 34), np.int16), random.random((1, 32, 34), np.float32)
    same, weight = link_targets(objects, weights)
    for row, column, link in np.ndindex(same.shape[1:]):
        here = np.array([2 * row, 2 * column])
        a, b = tuple(here), tuple(here + LINK_OFFSETS[link])
        if 0 <= b[0] < 32 and 0 <= b[1] < 34 and objects[0][a] and objects[0][b]:
            assert same[0, row, column, link] == (objects[0][a] == objects[0][b])
            assert weight[0, row, column, link] == max(weights[0][a], weights[0][b])
        else:
            assert weight[0, row, column, link] == 0


def test_a_node_takes_its_commonest_label():
    nodes, labels = np.array([[[0, 0, 0, 1, 2, 3]]]), np.array([[[5, 5, -1, 5, -1, 0]]], np.int16)
    target = pair_targets(nodes, Affinities(np.array([[0, 1], [0, 2], [2, 3]]), None, np.float32([1, 4, 9])), labels)
    assert (target.values.tolist(), target.weights.tolist(), target.counts) == ([1, 0, 0], [1, 2, 0], (3,))


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalising_approaches_the_polar_factor(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    torch.testing.assert_close(u.T @ orthogonalise(matrix) @ v.T, torch.eye(8), atol=0.35, rtol=0)


@pytest.mark.parametrize("seed", range(8))
def test_a_cameras_faults_move_no_edge_and_keep_a_still_still(scene, seed):
    sample = sample_of(*scene(0))
    faulty = degrade(sample, 1.0, np.random.default_rng(seed))
    assert (faulty.rgb == faulty.previous).all()
    assert (faulty.objects == sample.objects).all()
    before, after = (np.diff(each.rgb.sum(-1, int), axis=1) for each in (sample, faulty))
    likeness = [np.corrcoef(before.ravel(), np.roll(after, shift, 1).ravel())[0, 1] for shift in (-1, 0, 1)]
    assert max(likeness[::2]) < likeness[1] < 1


def test_frames_keep_their_own_size_within_a_range_and_each_batch_has_one(scene, tmp_path):
    for name, shape in enumerate([(16, 16), (32, 32), (32, 32), (48, 48), (200, 200)]):
        write_frame(tmp_path / str(name), scene(name, shape)[0], Camera())
    shards = [shard for clip in find_clips(tmp_path) for shard in prepare(clip, (32, 64), True, False, lambda: True)]
    batches = Batches(shards, psgnet.load_config().training, seed=0)
    sides = Counter(batches.make(step, torch.device("cpu")).samples.rgb.shape[1] for step in range(100))
    assert sides == pytest.approx({32: 60, 48: 20, 64: 20}, abs=12)
