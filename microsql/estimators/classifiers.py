"""Methods as scikit-learn classifiers."""

# scikit-learn calls the matrix X.
# ruff: noqa: N803

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from microsql.arrays import Floats, Ints
from microsql.errors import DataError, SettingError
from microsql.estimators.predictors import MethodMixin, PredictorAdapter
from microsql.kernels.classifiers.decision import FAILED
from microsql.models.inspection.pair_rule import list_pair_votes

POOR_SCORE_STEPS = {"lbp", "lpq", "lqp", "tsp", "wavelet_sum", "wavelet_vote"}
"""They read textures, wavelets or order, which scikit-learn's two-feature accuracy check lacks."""


def _has_probabilities(estimator: "StepClassifier") -> bool:
    if estimator.probability or estimator._gives_probabilities():
        return True
    raise AttributeError("predict_proba needs probability=True.")


class StepClassifier(ClassifierMixin, PredictorAdapter):
    probability = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self._list_step_names()[-1] in POOR_SCORE_STEPS
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit X (samples, genes). Inner folds keep each of `groups`, such as a patient, whole."""
        self._scores_are_probabilities = self.probability or self._gives_probabilities()
        training, self.classes_ = self._build_training(X, y, groups)
        return self._fit_method(training, "point" if self._scores_are_probabilities else "none")

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each sample."""
        codes = self._predict_codes(self._compute_scores(X))
        return self.classes_[codes]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Scores (samples, classes), or with two classes the second's minus the first's."""
        scores = self._compute_scores(X)
        # A step up to the next float shows how a tie was broken.
        codes = np.arange(len(scores)), self._predict_codes(scores)
        scores[codes] = np.nextafter(scores[codes], np.inf)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @available_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Probabilities (samples, classes), in the order of `classes_`."""
        scores = self._compute_scores(X)
        if not self._scores_are_probabilities:
            raise SettingError("predict_proba needs a fit that was made with probability=True.")
        return scores

    @property
    def rule_(self) -> list[str]:
        """The votes of top-scoring pairs, in words."""
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        if not (votes := list_pair_votes(self.pipeline_, self.model_, len(names))):
            raise AttributeError(f"{self.pipeline_} is no rule of gene pairs.")
        return [vote.format(names, list(self.classes_)) for vote in votes]

    def _gives_probabilities(self) -> bool:
        return getattr(self.step_class, "gives_probabilities", False)

    def _compute_scores(self, x: ArrayLike) -> Floats:
        x = self._validate_samples(x)
        if not self._scores_are_probabilities:
            return self.pipeline_.score(self.model_, x)
        return np.asarray(self.pipeline_.predict(self.model_, x).probabilities)

    def _predict_codes(self, scores: Floats) -> Ints:
        codes = self.pipeline_.decide(self.model_, scores)
        if codes.min() == FAILED:
            raise DataError(f"{self.pipeline_} gives no finite score for these values. Scale them.")
        return codes


class MethodClassifier(MethodMixin, StepClassifier):
    """Any method, such as `"fus"` or `"prepare+fisher(50)+standardize+lda"`, exactly as written.

    Parameters
    ----------
    method : str, default="auto"
        A name or steps joined by +.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds, in which every step is refitted.
    random_state : int, RandomState or None, default=0
        Decides every random draw.
    """

    def __init__(
        self, method: str = "auto", *, probability: bool = False, random_state: Any = 0
    ) -> None:
        self.method = method
        self.probability = probability
        self.random_state = random_state

    def _gives_probabilities(self) -> bool:
        return self._build_pipeline().predictor.gives_probabilities


class AutoClassifier(MethodClassifier):
    """The default method: it prepares raw values, selects genes and gives probabilities.

    Give it all the genes. After a selector in a Pipeline its inner folds test on samples that
    helped to select, and its probabilities are too confident. Write the selection into the method,
    as in `MethodClassifier("prepare+fisher(50)+blend")`, which refits it in each inner fold.

    Parameters
    ----------
    random_state : int, RandomState or None, default=0
        Decides the inner folds.
    """

    method = "auto"

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state
