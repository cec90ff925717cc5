"""Methods as scikit-learn regressors."""

# scikit-learn calls the matrix X.
# ruff: noqa: N803

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from microsql.arrays import Floats
from microsql.estimators.predictors import MethodMixin, PredictorAdapter


class StepRegressor(RegressorMixin, PredictorAdapter):
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit X (samples, genes). Inner folds keep each of `groups`, such as a patient, whole."""
        return self._fit_method(self._build_training(X, y, groups)[0], "point")

    def predict(self, X: ArrayLike) -> Floats:
        """The predicted value of each sample, in the units of y."""
        x = self._validate_samples(X)
        return np.asarray(self.pipeline_.predict(self.model_, x).value)

    def _is_continuous(self, y: np.ndarray) -> bool:
        return True


class MethodRegressor(MethodMixin, StepRegressor):
    """Any method for a continuous outcome, such as `"prepare+fisher(50)+enet"`, exactly as written.

    Parameters
    ----------
    method : str, default="auto"
        A name or steps joined by +.
    random_state : int, RandomState or None, default=0
        Decides every random draw.
    """

    def __init__(self, method: str = "auto", *, random_state: Any = 0) -> None:
        self.method = method
        self.random_state = random_state


class AutoRegressor(MethodRegressor):
    """The default method: it prepares raw values, selects genes and predicts a number.

    Give it all the genes. After a selector in a Pipeline its inner folds test on samples that
    helped to select, and its predictions vary too much.

    Parameters
    ----------
    random_state : int, RandomState or None, default=0
        Decides the inner folds.
    """

    method = "auto"

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state
