import inspect
import pickle
import runpy

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_regression
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from microsql import estimators
from microsql.errors import SettingError
from microsql.methods.classifiers.kernel_machines import gram_svms
from microsql.methods.classifiers.linear import penalty_path
from microsql.methods.core import registry
from microsql.methods.core.subsets import Training
from microsql.methods.resolve import resolve
from tests.methods.solver_inputs import draw_cohort
from tests.support import ROOT, simulate_dataset

SMALL = {"layouts": 1, "members": 2, "bands": ("all_haar_a1",)}
SMALL_FUSION = {"members": ("standardize+lda", "fisher(2)+knn", "nsc")}


@pytest.fixture
def without_svm_search(monkeypatch):
    """The search, which has its own tests, would be nine tenths of these checks' time."""
    monkeypatch.setattr(gram_svms, "find_best_setting", lambda *arguments: 0)


def build_small_estimator(name):
    estimator = getattr(estimators, name)()
    if name in ("SumRuleClassifier", "VoteClassifier"):
        return estimator.set_params(**SMALL_FUSION)
    if name == "WeightedFusionClassifier":
        return estimator.set_params(members=(*SMALL_FUSION["members"], "knn"))
    return estimator.set_params(
        **{key: SMALL[key] for key in SMALL.keys() & estimator.get_params()}
    )


def draw_classes(sizes=(15, 15), **options):
    dataset = simulate_dataset(sizes, **options)
    return dataset.values, np.array(dataset.labels)


@pytest.mark.usefixtures("without_svm_search")
@pytest.mark.parametrize("name", estimators.__all__)
def test_passes_scikit_learns_checks(name):
    check_estimator(build_small_estimator(name), on_skip=None)


def test_a_calibrated_classifier_passes_them_too():
    check_estimator(estimators.LdaClassifier(probability=True), on_skip=None)


def test_every_step_has_a_documented_class_that_pickles():
    classes = [getattr(estimators, name) for name in estimators.__all__]
    by_step = {cls.step_class: cls for cls in classes if hasattr(cls, "step_class")}
    assert set(registry.get_steps()) - {step.name for step in by_step} == {
        "adjusted",
        "cox",
        "debatch",
        "panel",
    }
    for step, cls in by_step.items():
        assert pickle.loads(pickle.dumps(cls)) is cls
        assert cls.__doc__.startswith(inspect.getdoc(step))
    assert inspect.signature(estimators.KnnClassifier).parameters["k"].default == 4


@pytest.mark.parametrize("sizes", [(15, 15), (10, 10, 10)])
def test_a_pipeline_of_estimators_is_the_method(sizes):
    (x, y), (new, _) = draw_classes(sizes, shift=0.7), draw_classes(sizes, shift=0.7, seed=1)
    steps = [estimators.FisherSelector(10), estimators.StandardizeTransformer()]
    fitted = make_pipeline(*steps, estimators.KnnClassifier(3)).fit(x, y)
    method = resolve("fisher(10)+standardize+knn(3)")
    classes, codes = np.unique(y, return_inverse=True)
    model = method.fit(Training.from_arrays(x, codes, len(classes)))
    expected = classes[method.decide(model, method.score(model, new))]
    assert list(fitted.predict(new)) == list(expected)
    assert list(estimators.MethodClassifier(str(method)).fit(x, y).predict(new)) == list(expected)


def test_a_selector_names_its_genes():
    x, y = draw_classes(shift=4)
    frame = pl.DataFrame(x, [f"g{j}" for j in range(x.shape[1])])
    selector = estimators.FisherSelector(genes=10).set_output(transform="polars").fit(frame, y)
    assert list(selector.get_support(indices=True)) == sorted(selector.selected_) == [*range(10)]
    assert selector.transform(frame).equals(frame[:, :10])


def test_new_features_are_named():
    x, _ = draw_classes(n_features=10)
    assert len(estimators.FuzzifyTransformer().fit(x).get_feature_names_out()) == 30


def test_a_grid_search_finds_the_informative_genes():
    pipeline = make_pipeline(estimators.FisherSelector(), estimators.LdaClassifier())
    search = GridSearchCV(pipeline, {"fisherselector__genes": np.array([1, 8])}, cv=3)
    assert search.fit(*draw_classes((30, 30))).best_params_ == {"fisherselector__genes": 8}


def test_probabilities_on_noise_stay_near_the_prior():
    method = estimators.MethodClassifier("fisher(10)+lda", probability=True)
    new, _ = draw_classes(n_features=500, shift=0, seed=99)
    fits = [
        clone(method).fit(*draw_classes(n_features=500, shift=0, seed=seed)) for seed in range(8)
    ]
    assert np.mean([np.abs(fit.predict_proba(new) - 0.5) for fit in fits]) < 0.1


def test_a_selection_before_auto_can_be_kept_from_making_it_confident():
    after = make_pipeline(estimators.FisherSelector(10), estimators.AutoClassifier())
    inside = estimators.MethodClassifier("prepare+fisher(10)+blend")
    new, _ = draw_classes(n_features=1000, shift=0, seed=99)
    noise = [draw_classes(n_features=1000, shift=0, seed=seed) for seed in range(4)]
    leaky, *nested = (
        np.mean([np.abs(clone(method).fit(*data).predict_proba(new) - 0.5) for data in noise])
        for method in (after, inside, CalibratedClassifierCV(after, ensemble=False))
    )
    assert max(nested) < 0.13 < 0.2 < leaky


def test_the_elastic_net_gives_its_coefficients_as_logistic_regression_does():
    x, y = draw_classes((30, 30), n_features=20, shift=0.5)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    ours = estimators.EnetClassifier().fit(x, y)
    strength = 1 / (len(y) * ours.chosen_["penalty"])
    peer = LogisticRegression(C=strength, l1_ratio=0.5, solver="saga", tol=1e-7, max_iter=9999)
    assert_allclose(ours.coef_, peer.fit(x, y).coef_, atol=1e-3)
    assert_allclose(ours.intercept_, peer.intercept_, atol=1e-3)


def test_the_forest_puts_its_importance_on_the_genes_that_differ():
    importances = estimators.ForestClassifier().fit(*draw_classes(shift=3)).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[:10].min() > importances[10:].max()


def test_the_rule_of_top_scoring_pairs_can_be_applied_by_hand():
    x, y = draw_classes(shift=1)
    frame = pl.DataFrame(x[:, ::-1], [f"g{j}" for j in range(x.shape[1])])
    method = estimators.MethodClassifier("prepare+fisher(30)+tsp").fit(frame, y)
    pairs = [line.removesuffix(": c1, else c0").split(" > ") for line in method.rule_]
    proportion = np.mean([frame[above] > frame[below] for above, below in pairs], axis=0)
    assert list(method.predict(frame)) == list(np.where(proportion > 0.5, "c1", "c0"))


def test_the_stub_has_each_class_with_its_signature_and_docstring():
    declared = runpy.run_path(str(ROOT / "microsql" / "estimators" / "__init__.pyi"))

    def describe_class(cls):
        parameters = inspect.signature(cls).parameters.values()
        return inspect.getdoc(cls), [(own.name, own.kind, own.default) for own in parameters]

    for name in estimators.__all__:
        expected = describe_class(getattr(estimators, name))
        assert name in declared, "Run: python docs/generate.py"
        assert describe_class(declared[name]) == expected, "Run: python docs/generate.py"


def test_probabilities_must_be_asked_for():
    assert hasattr(estimators.AutoClassifier(), "predict_proba")
    plain = estimators.LdaClassifier().fit(*draw_classes())
    assert not hasattr(plain, "predict_proba")
    with pytest.raises(SettingError, match="probability=True"):
        plain.set_params(probability=True).predict_proba(draw_classes()[0])


def test_a_parameter_out_of_range_is_named():
    with pytest.raises(SettingError, match="k of knn cannot be 0"):
        estimators.KnnClassifier(k=0).fit(*draw_classes())


def test_textures_learn_where_there_are_genes_enough():
    """In place of the accuracy check that their `poor_score` tag waives."""
    (x, y), (new, truth) = (
        draw_classes((25, 25), shift=4, n_features=36, seed=seed) for seed in (0, 1)
    )
    textures = [getattr(estimators, f"{name}Classifier")(5) for name in ("Lbp", "Lpq", "Lqp")]
    wavelets = [estimators.WaveletSumClassifier(), estimators.WaveletVoteClassifier()]
    for estimator in textures + wavelets:
        assert estimator.fit(x, y).score(new, truth) > 0.83


def test_the_elastic_net_regressor_is_scikit_learns_on_standardised_data():
    x, outcome = draw_cohort("continuous", n_genes=40)
    x, y = scale(x), scale(outcome.values) + 3
    ours = estimators.EnetRegressor().fit(x, y)
    peer = ElasticNet(ours.chosen_["penalty"], tol=1e-10).fit(x, y)
    assert_allclose(ours.coef_, peer.coef_, atol=1e-3)
    assert ours.intercept_ == pytest.approx(peer.intercept_)
    assert_allclose(ours.predict(x), peer.predict(x), atol=1e-3)


def test_the_univariate_selector_takes_a_continuous_target():
    x, outcome = draw_cohort("continuous")
    expected = np.argsort(-f_regression(x, outcome.values)[0])[:30]
    assert list(estimators.FisherSelector(30).fit(x, outcome.values).selected_) == list(expected)


def test_a_regressor_refuses_a_method_for_classes():
    x, outcome = draw_cohort("continuous")
    with pytest.raises(SettingError, match="knn needs a class outcome"):
        estimators.MethodRegressor("knn").fit(x, outcome.values)


def test_a_fit_that_does_not_converge_warns(monkeypatch):
    monkeypatch.setattr(penalty_path, "MAX_CHECK_COUNT", 0)
    with pytest.warns(ConvergenceWarning):
        estimators.EnetClassifier().fit(*draw_classes())
