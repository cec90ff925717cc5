import numpy as np
import pytest

from microsql.data.scale import infer_scale

random = np.random.default_rng(0)
NOISE = random.normal(size=(5, 2000))
COUNTS = random.poisson(np.exp(2 + 2.5 * NOISE)).astype(float)
ABUNDANCE = 1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True)
EXAMPLES = {
    "counts": (COUNTS, "counts"),
    "filtered counts": (random.poisson(np.exp(6 + NOISE)) + 3.0, "counts"),
    "estimated counts": (COUNTS * np.where(random.random(2000) < 0.5, 1, 0.937), "counts"),
    "abundances": (ABUNDANCE, "linear"),
    "whole intensities, a third negative": (np.rint(np.exp(5 + 1.5 * NOISE) - 80), "linear"),
    "floored intensities": (np.maximum(20, np.rint(np.exp(5 + 1.5 * NOISE))), "linear"),
    "ratios": (np.exp(0.6 * NOISE), "linear"),
    "logged counts": (np.log2(COUNTS + 1), "log"),
    "logged abundances": (np.log10(ABUNDANCE + 1), "log"),
    "logged intensities": (4 + np.exp(0.5 * NOISE + 0.7), "log"),
    "z-scores with gaps": (np.where(NOISE > 2, np.nan, NOISE), "log"),
    "three levels": (np.digitize(NOISE, [-1, 1]).astype(float), "log"),
    "proportions": (1 / (1 + np.exp(3 * NOISE)), "log"),
    "nothing": (np.full((2, 3), np.nan), "log"),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_matrix_and_each_of_its_samples_show_the_same_scale(name):
    values, scale = EXAMPLES[name]
    assert {infer_scale(part) for part in (values, *values)} == {scale}
