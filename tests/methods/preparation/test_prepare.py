from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from microsql.data.samples import Samples
from microsql.methods.core.subsets import Source, Subset, Training
from microsql.methods.preparation.prepare import Prepare, get_fitted_logarithm
from microsql.resampling.engine import build_trial
from microsql.resampling.splitters.split import Split

RNG = np.random.default_rng(0)
LEVELS = RNG.normal(5, 2, 600) + RNG.normal(0, 0.3, (12, 600))
VALUES = {
    "log": LEVELS,
    "linear": np.exp(LEVELS) + RNG.normal(0, 200, LEVELS.shape),
    "counts": RNG.poisson(np.exp(LEVELS - 2)).astype(float),
}
Y = np.arange(12) % 2


def fit(x, **parameters):
    return Prepare(**parameters).fit(Training.from_arrays(x, Y, 2))


@pytest.mark.parametrize("scale", VALUES)
def test_the_scale_is_recognised_and_readable_from_a_model(scale):
    assert get_fitted_logarithm(fit(VALUES[scale])).scale == scale


def test_logged_values_are_left_alone():
    assert_array_equal(Prepare().apply(fit(LEVELS), LEVELS), LEVELS)


def test_the_scale_can_be_set():
    assert get_fitted_logarithm(fit(VALUES["counts"], scale="log")).scale == "log"


def test_negative_intensities_keep_their_order():
    x = VALUES["linear"]
    prepared = Prepare().apply(fit(x), x)
    assert (x < 0).mean() > 0.2
    assert_array_equal(prepared.argsort(axis=1), x.argsort(axis=1))


def test_a_doubling_is_the_same_step_at_any_level_of_positive_intensities():
    x = np.exp(LEVELS[:, :100])
    low, twice_low, high, twice_high = get_fitted_logarithm(fit(x)).apply(
        np.array([50, 100, 1e4, 2e4])
    )
    assert_allclose([twice_low - low, twice_high - high], np.log(2), rtol=0.01)


@pytest.mark.parametrize("scale", ["counts", "linear"])
def test_depth_or_brightness_makes_no_difference(scale):
    x, model = VALUES[scale], fit(VALUES[scale])
    assert_allclose(Prepare().apply(model, 3 * x), Prepare().apply(model, x))


def test_a_small_panel_keeps_its_totals():
    x = np.exp(LEVELS[:, :1]) + 100
    assert_array_equal(Prepare().apply(fit(x), x).argsort(axis=0), x.argsort(axis=0))


def test_a_missing_value_takes_the_training_mean_and_an_unseen_gene_is_constant():
    x = LEVELS.copy()
    x[0, 0] = x[:, 1] = np.nan
    new = np.vstack([np.full(600, np.nan), LEVELS[0]])
    prepared = Prepare().apply(fit(x), new)
    assert prepared[0, 0] == pytest.approx(LEVELS[1:, 0].mean())
    assert prepared[0, 1] == prepared[1, 1]


@pytest.mark.parametrize("logged", [np.log1p, lambda x: np.log2(x + 1).round(3)])
def test_logged_counts_are_prepared_as_the_counts_are(logged):
    x = VALUES["counts"]
    assert_allclose(
        Prepare().apply(fit(logged(x)), logged(x)), Prepare().apply(fit(x), x), atol=0.01
    )


def test_samples_on_mixed_scales_get_a_common_scale():
    mixed = np.where(Y[:, None], LEVELS, np.exp(LEVELS))
    assert_array_equal(Prepare().apply(fit(mixed), mixed), Prepare().apply(fit(mixed), LEVELS))


def test_a_split_that_shares_its_matrix_gets_what_its_own_samples_choose():
    data = Subset(Source(VALUES["counts"]), Samples.from_classes(Y, 2))
    for first in range(11):
        order = np.argsort(-(data.x > 0).sum(axis=1))
        trial = build_trial(data, Split(order[first:], order[: first + 1], 0))
        alone = Training.from_arrays(trial.training.x, trial.training.y, 2)
        own = Prepare().choose(alone).apply(trial.tested.x)
        assert_allclose(Prepare().fit_and_apply(trial)[1].tested.x, own)


def test_a_fit_without_a_reference_divides_by_the_library_size():
    x, new = VALUES["counts"], fit(VALUES["counts"])
    old = replace(new, arrays={key: new[key] for key in ("normalizes", "mean", "observed")})
    expected = np.arcsinh(x / x.mean(axis=1, keepdims=True) / new.chosen["knee"])
    assert_allclose(Prepare().apply(old, x), expected, atol=1e-12)
