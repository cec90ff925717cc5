import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from microsql import MicrosqlError
from microsql.methods.core.subsets import Training
from microsql.methods.resolve import resolve
from tests.support import simulate_dataset, store


def evaluate_expression(warehouse, expression, *parameters):
    return warehouse.sql(f"select {expression} as v", parameters).to_dicts()[0]["v"]


@pytest.mark.parametrize("notation", ["knn", "ann", "svmls", "standardize+welch(3)+lda"])
def test_classify_agrees_with_the_library(warehouse, notation):
    data, method = simulate_dataset((9, 9, 9), 15, shift=0.7), resolve(notation)
    x, y, test = data.values[::2], data.codes[::2], data.values[1::2]
    model = method.fit(Training.from_arrays(x, y, 3))
    expected = [data.classes[k] for k in method.decide(model, method.score(model, test))]
    arguments = notation, x.tolist(), list(data.labels[::2]), test.tolist()
    assert evaluate_expression(warehouse, "classify(?, ?, ?, ?)", *arguments) == expected


def test_classify_fits_each_row_by_itself(warehouse):
    rows = warehouse.sql(
        """select classify('knn(1)', x, y, t) as v from (values
            ([[0], [9]], ['z', 'a'], [[1], [8]]),
            (null, ['z', 'a'], [[1]]),
            ([[0], [9]], ['b', 'z'], [[8], [1]]),
            ([[0, 0], [5, 5], [9, 9]], ['c', 'b', 'a'], [[5, 4]]),
            ([[0], [9]], ['b', 'z'], [])
        ) rows(x, y, t)"""
    )
    assert rows["v"].to_list() == [["z", "a"], None, ["z", "b"], ["b"], []]


def test_welch_t_matches_scipy_on_the_warehouses_tables(warehouse):
    data = simulate_dataset()
    store(warehouse, "a", data)
    ours = warehouse.sql(
        """select feature, unnest(welch_t(
            list(value) filter (class = 'c0'), list(value) filter (class = 'c1')))
        from expression join samples using (dataset, sample)
        group by feature order by feature[2:]::int"""
    )
    test = stats.ttest_ind(data.values[:15], data.values[15:], equal_var=False)
    expected = np.transpose([test.statistic, test.df, test.pvalue, -np.log(test.pvalue)])
    assert ours.drop("feature").to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("n", [30, 1500])
def test_score_auc_matches_scikit_learn(warehouse, n):
    rng = np.random.default_rng(0)
    truth = rng.random(n) < 0.4
    scores = np.round(rng.normal(size=n) + truth)
    ours = evaluate_expression(
        warehouse, "score_auc(?, ?)", [*scores.tolist(), None], [*truth.tolist(), True]
    )
    assert ours == pytest.approx(roc_auc_score(truth, scores))


def test_fuzzify_keeps_the_indices_of_missing_values(warehouse):
    sets = evaluate_expression(warehouse, "fuzzify([9, null, 1, 5, 5])")
    assert [list(row.values()) for row in sets[:3]] == [[0, 0, 1], [None] * 3, [1, 0, 0]]


def test_roc_curve_spans_zero_to_one(warehouse):
    curve = evaluate_expression(warehouse, "roc_curve([0.7, 0.9], [0.4, 0.6])")
    ends = [[p["false_positive_rate"], p["true_positive_rate"]] for p in (curve[0], curve[-1])]
    assert np.ravel(ends) == pytest.approx([0, 0, 1, 1])
    bins = evaluate_expression(warehouse, "accuracy_distribution([0.45, 0.55])")
    assert sum(b["accuracy"] * b["probability"] for b in bins) == pytest.approx(0.5)


@pytest.mark.parametrize(
    "expression",
    [
        "permutation_auc([], [0.5])",
        "permutation_auc(null, [0.5])",
        "score_auc([1], [true])",
        "welch_t([1], []).t",
        "fuzzify(null)",
    ],
)
def test_undefined_result_is_null(warehouse, expression):
    assert evaluate_expression(warehouse, expression) is None


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("permutation_auc([70], [50])", "between 0 and 1"),
        ("score_auc([1, 2], [true])", "for each score"),
        ("classify('nope', [[1], [2]], ['a', 'b'], [[1]])", "Unknown method 'nope'"),
        ("classify('knn', [[1], [2]], ['a'], [[1]])", "for each training sample"),
        ("classify('knn', [[1], [2]], ['a', 'a'], [[1]])", "two classes"),
        ("classify('knn', [[1], [2]], ['a', 'b'], [[1, 2]])", "equally many"),
        ("classify('knn', [[1], [null]], ['a', 'b'], [[1]])", "missing"),
    ],
)
def test_bad_arguments_are_named(warehouse, expression, message):
    with pytest.raises(MicrosqlError, match=message):
        evaluate_expression(warehouse, expression)
