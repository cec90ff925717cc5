from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from microsql.analyses.listed_genes import restrict_to_lists
from microsql.methods.preparation.prepare import Prepare
from tests.support import simulate_dataset


def test_listed_counts_are_scaled_by_the_depth_of_all_genes_and_keep_their_signal():
    dataset, rng = simulate_dataset(n_features=600), np.random.default_rng(0)
    levels = np.tile(rng.uniform(1e3, 1e4, 600), (30, 1))
    levels[dataset.codes == 1, :3] *= 2
    counts = replace(dataset, values=(levels * rng.uniform(1, 9, (30, 1))).round())
    panel = restrict_to_lists(counts, {"a": ("g0", "g1", "g2")}, Prepare()).values
    assert_allclose(panel / panel[0], levels[:, :3] / levels[0, :3], rtol=0.02)
