import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from microsql.methods.core.subsets import Training
from microsql.methods.transfer.align import Align, Placement, align_cohort
from microsql.methods.transfer.class_mixture import fit_mixture
from microsql.methods.transfer.ranks import Ranks
from tests.methods.solver_inputs import build_training, draw_cohort


def test_ranks_agree_with_scipy_on_ties_and_missing_values():
    x = np.random.default_rng(0).integers(0, 9, (6, 30)).astype(float)
    x[1, 3] = np.nan
    shares = (rankdata(x, axis=1, nan_policy="omit") - 0.5) / np.isfinite(x).sum(axis=1)[:, None]
    expected = -np.log(1.02 - shares)
    expected[1, 3] = np.nanmean(expected[:, 3])
    assert_allclose(
        Ranks().transform_training(Training.from_arrays(x, np.arange(6) % 2, 2)).x, expected
    )


def test_a_gene_is_ranked_if_one_class_expresses_it():
    y = np.repeat([0, 1], [12, 4])
    x = np.random.default_rng(0).poisson(50, (16, 300)).astype(float)
    x[:, 0], x[y == 0, 1] = 0, 0
    assert Ranks().fit(Training.from_arrays(x, y, 2))["is_ranked"][:3].tolist() == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.88, 0.12), (0.1, 0.25, 0.65)])
def test_shares_are_found_whatever_the_shift_and_with_closer_classes(shares):
    rng = np.random.default_rng(0)
    centres = np.array([[-3.0], [3]] if len(shares) == 2 else [[-4.0, -2], [4, -2], [0, 4]])
    y = np.repeat(np.arange(len(shares)), np.multiply(shares, 200).astype(int))
    found = fit_mixture(0.7 * centres[y] + rng.normal(size=centres[y].shape) + 40, centres)
    assert_allclose(found.proportions, shares, atol=0.04)
    assert_allclose(found.offset_weights @ centres, 0.7 * centres[y].mean(axis=0), atol=0.25)


@pytest.mark.parametrize(
    ("sizes", "placement"), [((0, 60), Placement.ONE_CLASS), ((30, 30), Placement.DOUBTFUL)]
)
def test_one_class_is_told_from_a_shifted_mix_though_the_markers_vary_together(sizes, placement):
    rng = np.random.default_rng(0)
    effects = np.repeat([1.5, -1.5, 0], [60, 60, 280])
    pathway = np.repeat([1.0, 0], [60, 340])

    def cohort(y):
        noise = rng.normal(size=(len(y), 400)) + rng.normal(size=(len(y), 1)) * pathway
        return noise + (y[:, None] - 0.5) * effects

    y = np.arange(120) % 2
    fit = Align().fit(Training.from_arrays(cohort(y), y, 2))
    shift = rng.normal(0, 1, 400) + all(sizes) * 0.8 * effects
    assert align_cohort(fit, cohort(np.repeat([0, 1], sizes)) + shift).placement == placement


def test_alignment_for_survival_undoes_a_shift_of_each_gene():
    x, outcome = draw_cohort("survival")
    shifted = 3 * x + np.random.default_rng(1).normal(size=x.shape[1])
    aligned = align_cohort(Align().fit(build_training(x, outcome)), shifted).x
    np.testing.assert_allclose(aligned, x, atol=1e-6)
