import numpy as np
import pytest
from scipy.stats import contingency, pearsonr

from microsql.arrays import encode_one_hot
from microsql.data.samples import Samples
from microsql.inference.association import measure_association
from microsql.outcomes.continuous import ContinuousOutcome

Y = np.arange(120) % 2


def test_r_squared_of_a_category_is_cramers_v_squared_less_its_null_mean():
    levels = Y + np.random.default_rng(0).integers(0, 3, 120)
    expected = contingency.association(contingency.crosstab(Y, levels).count) ** 2
    found = measure_association(encode_one_hot(levels), Samples.from_classes(Y, 2), 999)
    assert found.r_squared == pytest.approx((expected - 3 / 119) / (1 - 3 / 119), abs=0.003)


def test_p_value_of_a_number_is_that_of_the_correlation():
    values, noise = np.random.default_rng(0).normal(size=(2, 120))
    outcome = ContinuousOutcome(0.1 * values + noise)
    found = measure_association(values[:, None], Samples(outcome), 1999)
    assert found.p_value == pytest.approx(pearsonr(values, outcome.values).pvalue, abs=0.03)


@pytest.mark.parametrize("role", ["groups", "batches"])
def test_variable_that_the_design_determines_is_not_associated(role):
    codes = np.arange(120) % 20
    found = measure_association(
        encode_one_hot(codes), Samples.from_classes(Y, 2, **{role: codes}), 99
    )
    assert (found.p_value, round(found.r_squared, 3)) == (1, 0)
