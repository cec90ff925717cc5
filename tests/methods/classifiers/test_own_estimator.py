import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import microsql
from microsql.errors import DataError, SettingError
from microsql.methods.builder import build_pipeline
from microsql.methods.classifiers.own_estimator import OwnEstimator
from microsql.methods.core.subsets import Training
from microsql.methods.naming import index_methods_by_name, resolve_all
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split
from tests.methods.solver_inputs import build_training, draw_cohort
from tests.support import simulate_dataset, store

X, Y, ROWS = simulate_dataset((8, 8, 8), 20).values, np.repeat([0, 1, 2], 8), np.arange(24)
SPLITS = [Split(ROWS[fold != ROWS % 2], ROWS[fold::2], fold) for fold in (0, 1)]


def compute_scores(estimator, splits=SPLITS, x=X):
    data = Training.from_arrays(x, Y, 3, groups=ROWS // 4)
    return fit_splits(resolve_all({"own": estimator}, {}), data, splits)["own"].scores


@pytest.mark.parametrize(
    ("estimator", "response"),
    [
        (make_pipeline(StandardScaler(copy=False), LogisticRegression()), "predict_proba"),
        (RidgeClassifier(), "decision_function"),
    ],
)
def test_scores_are_scikit_learns_own_on_the_same_folds(estimator, response):
    x = X.copy()
    expected = cross_val_predict(estimator, X, Y, cv=[s[:2] for s in SPLITS], method=response)
    assert_allclose(compute_scores(estimator, x=x), expected[np.r_[ROWS[::2], ROWS[1::2]]])
    assert_allclose(x, X)


def test_regressor_predicts_a_continuous_outcome():
    x, outcome = draw_cohort("continuous", 40, 20)
    data, (train, test) = build_training(x, outcome), np.split(np.arange(40), [30])
    method = build_pipeline(resolve_all([LinearRegression()], {})["LinearRegression"], data)
    expected = LinearRegression().fit(x[train], outcome.values[train]).predict(x[test])
    result = fit_splits({0: method}, data, [Split(train, test, 0)])[0]
    assert_allclose(result.predictions.value, expected)


def test_unseeded_estimator_repeats():
    assert_allclose(*(compute_scores(make_pipeline(RandomForestClassifier(3))) for _ in range(2)))


def test_class_that_training_lacks_is_never_called():
    assert set(compute_scores(GaussianNB(), [Split(ROWS[8:], ROWS, 0)]).argmax(axis=1)) == {1, 2}


def test_search_with_group_folds_is_given_the_groups():
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1.0]}, cv=GroupKFold(2))
    assert_allclose(compute_scores(search), compute_scores(RidgeClassifier()))


def test_estimator_error_names_the_estimator():
    with pytest.raises(DataError, match=r"MultinomialNB\(\) failed .* Negative values"):
        compute_scores(MultinomialNB())


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (StandardScaler(), "StandardScaler is none"),
        ([GaussianNB], r"Give GaussianNB\(\)"),
        (3, "int is none"),
        ({"": GaussianNB()}, "name is a line"),
        ({"auto": GaussianNB()}, "another name"),
    ],
)
def test_non_estimator_is_rejected(methods, message):
    with pytest.raises(SettingError, match=message):
        resolve_all(methods, {})


def test_estimators_without_names_take_their_classes():
    assert list(index_methods_by_name(RandomForestClassifier())) == ["RandomForestClassifier"]
    given = ["Auto", GaussianNB(), make_pipeline(StandardScaler(), GaussianNB())]
    assert list(index_methods_by_name(given)) == ["auto", "GaussianNB", "GaussianNB_2"]


def test_change_that_no_repr_shows_makes_another_method():
    def make_selecting_estimator(count):
        keep = FunctionTransformer(lambda x: x[:, :count])
        return OwnEstimator.from_estimator(make_pipeline(keep, GaussianNB()))

    assert make_selecting_estimator(3) == make_selecting_estimator(3) != make_selecting_estimator(4)


def test_class_that_a_notebook_defines_again_is_the_same_method_until_it_changes():
    def define_estimator(answer):
        cell = {"__name__": "__main__", "Base": GaussianNB}
        exec(f"class Mine(Base):\n    def predict(self, x): return {answer}", cell)
        return OwnEstimator.from_estimator(cell["Mine"]())

    assert define_estimator(0) == define_estimator(0) != define_estimator(1)


def test_classifier_is_evaluated_reported_and_reused_but_not_trained(tmp_path):
    warehouse = microsql.open(tmp_path / "w.duckdb")
    store(warehouse, "d", simulate_dataset(shift=3))
    settings = {"folds": 3, "repeats": 1, "permutations": 3, "curve_tests": 0}

    def run(estimator):
        return warehouse.run("evaluate", methods={"My NB": estimator}, settings=settings).run_id

    assert run(GaussianNB()) == (run_id := run(GaussianNB()))
    answer = warehouse.sql("from evaluation").row(0, named=True)
    assert (answer["method"], answer["p_value"]) == ("My NB", 0.25)
    assert "GaussianNB()" in warehouse.report(run_id).read_text(encoding="utf-8")
    for method in (GaussianNB(), None):
        with pytest.raises(SettingError, match="no pickles"):
            warehouse.train("d", name="m", method=method)
