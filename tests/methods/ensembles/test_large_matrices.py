"""Matrices that are worked through a block of genes at a time."""

import weakref

import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose

from microsql import blocks
from microsql.methods.core.subsets import Training
from microsql.methods.ensembles.tree_wavelet import BAND_NUMBERS, BANDS, GENES_AT_ONCE, WaveletSum
from microsql.methods.preparation.minmax import MinMax
from microsql.methods.resolve import resolve
from tests.methods.ensemble_support import make_training_set, make_trial


@pytest.mark.parametrize("p", [2 * GENES_AT_ONCE, 2 * GENES_AT_ONCE + 1, GENES_AT_ONCE + 999])
def test_sub_bands_in_stretches_are_those_of_the_whole_row(p):
    x = np.random.default_rng(0).normal(size=(4, p))
    step = WaveletSum(tuple(name for name in BAND_NUMBERS if name.startswith("all")))
    fit = step.layout(Training.from_arrays(x, np.arange(4) % 2, 2))
    grams = np.concatenate([grams for _, grams in step.iter_grams(fit, x)])
    for gram, number in zip(grams, fit["bands"], strict=True):
        band = BANDS[number]
        half = pywt.wavedec(x, band.family, "symmetric", band.level)[band.is_detail]
        assert_allclose(gram, half @ half.T, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["gi_150", "mr_150", "ffacsa2_150", "svmrfe_150", "rs_half", "liu2"]
)
def test_size_of_a_block_changes_no_score(name, monkeypatch):
    def compute_scores():
        training, new = make_training_set((9, 8), 300), make_training_set((2, 2), 300, seed=1).x
        training.x[0, ::7] = new[1, 3] = np.nan
        method = resolve(name, {"random_subspace": {"members": 3}})
        return method.fit_and_score(make_trial(training, new))[1]

    whole = compute_scores()
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 500)
    assert_allclose(compute_scores(), whole, atol=1e-9)


def test_folds_scaled_matrix_is_freed_without_the_garbage_collector():
    training = make_training_set()
    scaled = weakref.ref(MinMax().transform_training(training).x)
    del training
    assert scaled() is None
