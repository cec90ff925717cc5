import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from microsql.methods.core.notation import parse_steps
from microsql.methods.core.subsets import Training
from microsql.methods.preparation import impute


def transform(name, x, test):
    [step] = parse_steps(name)
    x = np.array(x, dtype=float)
    return step.apply(
        step.fit(Training.from_arrays(x, np.arange(len(x)) % 2, 2)), np.array(test, dtype=float)
    )


def test_standardize_uses_the_training_scale_and_silences_constants():
    assert_allclose(transform("standardize", [[1, 0.1], [3, 0.1], [5, 0.1]], [[7, 9]]), [[2, 0]])


def test_impute_uses_training_medians_and_silences_unseen_genes():
    x = [[1, np.nan, 1], [np.nan, np.nan, 2], [4, np.nan, 9]]
    assert_array_equal(transform("impute", x, [[np.nan, 5, np.nan]]), [[2.5, 0, 2]])


def test_a_large_matrix_is_imputed_as_it_is_read(monkeypatch):
    x = np.random.default_rng(0).normal(size=(12, 9))
    x[x > 1] = np.nan
    training = Training.from_arrays(x, np.arange(12) % 2, 2).take(np.arange(2, 12))
    expected = np.where(np.isnan(x), np.nanmedian(x[2:], axis=0), x)[2:]
    monkeypatch.setattr(impute, "MAX_COPIED_CELL_COUNT", 0)
    output = impute.Impute().transform_training(training)
    rows, genes = np.array([7, 1]), np.array([8, 0, 3])
    assert output.source.is_complete
    assert_allclose(output.take(rows).columns(genes), expected[rows][:, genes])
    assert "values" not in output.source._shared
    assert_allclose(output.x, expected)


def test_memberships_have_the_three_shapes():
    x, test = np.random.default_rng(0).gamma(2, size=(31, 1)), np.linspace(-1, 9, 200)
    low, q1, q2, high = np.percentile(x, [0, 33, 66, 100])
    expected = [
        np.interp(test, [(low + q1) / 2, q2], [1, 0]),
        np.interp(test, [q1, (q1 + q2) / 2, q2], [0, 1, 0]),
        np.interp(test, [q1, (q2 + high) / 2], [0, 1]),
    ]
    assert_allclose(transform("fuzzify", x, test[:, None]).T, expected, atol=1e-12)


def test_an_edge_of_no_width_is_a_step():
    x = np.array([[-2, 0, 0, 0, 0, 0, 2]]).T
    assert_array_equal(transform("fuzzify", x, [[-2], [0], [2]]), np.eye(3))
