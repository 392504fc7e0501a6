import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import psgnet
from benchmarks import shipped
from benchmarks.bench import Bench
from benchmarks.quickshift_pp import quickshift_pp


@pytest.mark.parametrize("seed", range(5))
def test_quickshift_pp_follows_its_definition(seed):
    random, k, beta = np.random.default_rng(seed), 8, 0.4
    points = random.normal(size=(150, 2)) + random.choice([0, 4], (150, 2))
    distances = cdist(points, points)
    radii = np.sort(distances)[:, k - 1]
    density, labels = radii**-2, np.full(150, -1)
    for point in np.argsort(-density, kind="stable"):
        dense = density >= (1 - beta) * density[point]
        components = connected_components((distances <= np.minimum.outer(radii, radii)) & np.outer(dense, dense))[1]
        if (labels[components == components[point]] < 0).all():
            labels[components == components[point]] = point
    order = np.argsort(-density, kind="stable")
    for rank, point in enumerate(order):
        if labels[point] < 0:
            labels[point] = labels[order[distances[point, order[:rank]].argmin()]]
    assert len(set(labels)) >= 4
    assert adjusted_rand_score(labels, quickshift_pp(points, k, beta)) == 1


def test_a_section_scores_the_folder_that_it_is_given(scenes, tmp_path):
    (row,) = shipped.measure(Bench(tmp_path, scenes, video=None, minutes=None, steps=1, rgb_only=False))
    assert (row["Data"], row["mIoU"]) == ("val", f"{psgnet.evaluate(scenes / 'val')['miou']:.3f}")
