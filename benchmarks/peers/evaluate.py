"""One fit of each of `evaluate`'s methods on scikit-learn, for two classes."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif, r_regression
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler

from microsql.arrays import Floats, Ints
from microsql.methods.classifiers.linear.blend import GRIDS, Blend
from microsql.studies.evaluate import EvaluateStudy

SETTINGS = EvaluateStudy.default_settings


def run_peer_panels(x: Floats, y: Ints, test: Floats) -> list[Ints]:
    ranking = np.argsort(-f_classif(x, y)[0])[: max(SETTINGS.genes)]
    scaler = StandardScaler().fit(x[:, ranking])
    x, test = scaler.transform(x[:, ranking]), scaler.transform(test[:, ranking])
    return [
        classifier.fit(x[:, :genes], y).predict(test[:, :genes])
        for genes in SETTINGS.genes
        for classifier in (NearestCentroid(shrink_threshold=1.0), LogisticRegression())
    ]


def run_peer_members(x: Floats, y: Ints, test: Floats, emphasis: Floats) -> Floats:
    correlations = np.abs(r_regression(x, y))
    top = np.argsort(-correlations * emphasis)[: max(GRIDS["class"].sizes)]
    emphasis = emphasis * np.sqrt(correlations)
    scaler = StandardScaler().fit(x[:, top])
    x, test = (scaler.transform(rows[:, top]) * emphasis[top] for rows in (x, test))
    x, test = (rows / np.sqrt(np.mean(emphasis[top] ** 2)) for rows in (x, test))
    # One fit serves both penalties.
    targets, ridge = (
        np.tile(y - y.mean(), (len(GRIDS["class"].ridges), 1)).T,
        Ridge(np.array(GRIDS["class"].ridges)),
    )
    return np.hstack(
        [ridge.fit(x[:, :g], targets).predict(test[:, :g]) for g in GRIDS["class"].sizes]
    )


def run_peer_auto(x: Floats, y: Ints, test: Floats) -> Floats:
    spreads = x.std(axis=0)
    emphasis = np.maximum(2 * spreads / (spreads + np.median(spreads)), 2 / 3)
    sizes = np.repeat(GRIDS["class"].sizes, len(GRIDS["class"].ridges))
    held_out = np.empty((len(y), len(sizes)))
    for train, rest in StratifiedKFold(Blend.folds, shuffle=True).split(x, y):
        held_out[rest] = run_peer_members(x[train], y[train], x[rest], emphasis)
    explained = np.maximum(np.corrcoef(y, held_out.T)[0, 1:], 0) ** 2
    weights = np.sqrt(sizes) * (1 - explained) ** (-len(y) / 8) / held_out.std(axis=0)
    weights = (weights / weights.sum())[:, None]
    calibration = LogisticRegression().fit(held_out @ weights, y)
    return calibration.predict_proba(run_peer_members(x, y, test, emphasis) @ weights)


def run_peer_enet(x: Floats, y: Ints, test: Floats) -> Floats:
    """The lasso, as liblinear is many times as fast as scikit-learn's elastic-net solver."""
    scaler = StandardScaler().fit(x)
    costs = np.geomspace(1, 100, 8) / np.abs((y - y.mean()) @ scaler.transform(x)).max()
    model = LogisticRegressionCV(
        Cs=costs,
        l1_ratios=[1],
        solver="liblinear",
        scoring="neg_log_loss",
        use_legacy_attributes=False,
    )
    return model.fit(scaler.transform(x), y).predict_proba(scaler.transform(test))


def run_peer_forest(x: Floats, y: Ints, test: Floats) -> Floats:
    model = RandomForestClassifier(500, min_samples_split=round(len(y) ** 0.5), random_state=0)
    return model.fit(x, y).predict_proba(test)
