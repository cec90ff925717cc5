"""Each estimator's peers: scikit-learn's nearest estimator or, where it has none, a script.

Where a search would take the peer minutes, both sides get the same small part of the grid.
"""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import RFE, SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from benchmarks.peers import selectors
from benchmarks.peers.classifiers import PEERS, Peer
from benchmarks.peers.ensemble import compute_npe_directions, compute_onpp_directions
from microsql import estimators as ours
from microsql.arrays import Floats, Ints

TAKE_INTENSITIES = ("AutoClassifier", "ImputeTransformer", "PrepareTransformer")
"""These are given unlogged values, some of them missing."""


def fit_and_apply(estimator: BaseEstimator, x: Floats, y: Ints, test: Floats) -> object:
    fitted = estimator.fit(x, y)
    return fitted.predict(test) if is_classifier(estimator) else fitted.transform(test)


def list_estimator_peers(p: int, n_classes: int) -> dict[BaseEstimator, list[Peer]]:
    """For `p` genes. The list is empty where no peer takes such data."""
    peers = {
        **_list_classifiers(p, n_classes),
        **_list_selectors(p, n_classes),
        **_list_transformers(),
    }
    return {
        estimator: [peer if callable(peer) else partial(fit_and_apply, peer) for peer in own]
        for estimator, own in peers.items()
    }


def _list_classifiers(p: int, n_classes: int) -> dict[BaseEstimator, list]:
    scaled = partial(make_pipeline, StandardScaler())
    # At its default tolerance the probabilities are up to 0.08 from the solution's, unlike ours.
    svm, logistic = _make_linear_svm(p), LogisticRegression(C=100, tol=1e-10, max_iter=10_000)
    network = MLPClassifier(
        (12,), "logistic", solver="sgd", learning_rate_init=0.1, max_iter=100, n_iter_no_change=100
    )
    quadratic = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=1e-3)
    # One panel of genes, where ours blends ten.
    panel = make_pipeline(SelectKBest(k=450), StandardScaler(), _make_linear_svm(min(p, 450)))
    calibrated = CalibratedClassifierCV(panel, ensemble=False)
    return {
        ours.AutoClassifier(): [make_pipeline(_make_preparation(), calibrated)],
        ours.BlendClassifier(): [calibrated],
        # `benchmarks.enet_forest` has the fastest peers of `enet` and `forest`.
        ours.EnetClassifier(): [],
        ours.ForestClassifier(): [],
        ours.TspClassifier(): [],
        ours.KnnClassifier(): [KNeighborsClassifier(4)],
        ours.LdaClassifier(): [LinearDiscriminantAnalysis()],
        ours.QdaClassifier(): [quadratic if p <= 1000 else PEERS["qda"]["NumPy"]],
        ours.NscClassifier(): [NearestCentroid(shrink_threshold=1.0)],
        ours.NbcClassifier(): [PEERS["nbc"]["scikit-learn" if p <= 1000 else "NumPy"]],
        ours.LogClassifier(): [
            scaled(logistic if n_classes == 2 else OneVsOneClassifier(logistic))
        ],
        ours.PlogClassifier(): [scaled(logistic)],
        ours.LinsvmClassifier(): [svm if n_classes == 2 else OneVsRestClassifier(svm)],
        ours.SvmgdClassifier(gamma=1.0, c=1.0): [SVC(gamma=1 / p)],
        ours.SvmlsClassifier(gamma=1.0, c=1.0): [SVC(gamma=1 / p)],
        ours.TunedSvmClassifier("linear", (1.0, 10.0), 3): [
            GridSearchCV(svm, {"C": [1 / p, 10 / p]}, cv=3)
        ],
        ours.AnnClassifier(rates=0.1, momenta=0.9, hidden=12): [scaled(network)],
        ours.Lvq1Classifier(): list(PEERS["lvq1"].values()),
        ours.PsoClassifier(): list(PEERS["pso"].values()),
        ours.CpsoClassifier(): list(PEERS["cpso"].values()),
        ours.RbfClassifier(): list(PEERS["rbf"].values()),
        ours.RbfnClassifier(): list(PEERS["rbfn"].values()),
    }


def _list_selectors(p: int, n_classes: int) -> dict[BaseEstimator, list]:
    def wrap_script(select):
        return [partial(_select_columns, select)] if n_classes == 2 and p > 500 else []

    return {
        ours.FisherSelector(20): [SelectKBest(k=20)],
        ours.TtestSelector(20): [SelectKBest(k=20)],
        ours.WelchSelector(20): [SelectKBest(k=20)],
        ours.RfeSelector(20, drop=0.5): [
            RFE(_make_linear_svm(p), n_features_to_select=20, step=0.25)
        ],
        ours.GiniSelector(): wrap_script(selectors.select_by_gini),
        ours.MrmrSelector(): wrap_script(selectors.select_by_mrmr),
        ours.SbmlrSelector(): wrap_script(selectors.select_by_sbmlr),
        ours.FfacsaSelector(): wrap_script(selectors.select_by_ffacsa),
        ours.FloatingSelector(): wrap_script(selectors.select_by_floating),
    }


def _list_transformers() -> dict[BaseEstimator, list]:
    return {
        ours.PrepareTransformer(): [_make_preparation()],
        ours.ImputeTransformer(): [SimpleImputer(strategy="median")],
        ours.StandardizeTransformer(): [StandardScaler()],
        ours.MinmaxTransformer(): [MinMaxScaler()],
        ours.FuzzifyTransformer(): [_fuzzify],
        ours.LleMapTransformer(10): [LocallyLinearEmbedding(n_neighbors=10, n_components=10)],
        ours.OldaMapTransformer(): [LinearDiscriminantAnalysis()],
        ours.OnppMapTransformer(): [partial(_project, compute_onpp_directions)],
        ours.NpeMapTransformer(): [partial(_project, compute_npe_directions)],
    }


def _make_linear_svm(p: int) -> SVC:
    """Ours scale the Gram matrix to a mean diagonal of 1."""
    return SVC(kernel="linear", C=1 / p)


def _make_preparation() -> BaseEstimator:
    """It is told the scale, which ours must find."""
    return make_pipeline(FunctionTransformer(_log_transform), SimpleImputer())


def _log_transform(x: Floats) -> Floats:
    return np.arcsinh(x / np.nanmean(x, axis=1, keepdims=True))


def _select_columns(select, x: Floats, y: Ints, test: Floats) -> Floats:
    return test[:, select(x, y, np.argsort(-f_classif(x, y)[0]))[0]]


def _project(directions, x: Floats, y: Ints, test: Floats) -> Floats:
    pca = PCA(min(len(x) - 1, x.shape[1]))
    kept = directions(pca.fit_transform(x), y)[:, :45]
    return pca.transform(test) @ kept


def _fuzzify(x: Floats, y: Ints, test: Floats) -> Floats:
    low, q1, q2, high = np.percentile(x, [0, 33, 66, 100], axis=0)

    def compute_ramp(foot: Floats, peak: Floats) -> Floats:
        return ((test - foot) / (peak - foot)).clip(0, 1)

    middle = np.minimum(compute_ramp(q1, (q1 + q2) / 2), compute_ramp(q2, (q1 + q2) / 2))
    return np.hstack([compute_ramp(q2, (low + q1) / 2), middle, compute_ramp(q1, (q2 + high) / 2)])
