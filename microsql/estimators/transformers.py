"""Transforms and gene selectors as scikit-learn transformers."""

# scikit-learn calls the matrix X.
# ruff: noqa: N803

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from microsql.arrays import Bools, Floats, Ints
from microsql.estimators.base import Adapter

UNSUPERVISED_STEPS = {"fuzzify", "lle_map", "onpp_map", "wavelet"}


class StepTransformer(TransformerMixin, Adapter):
    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fit X (samples, genes). Inner folds keep each of `groups`, such as a patient, whole."""
        self.step_ = self._build_step()
        self.model_ = self.step_.fit(self._build_training(X, y, groups)[0])
        return self

    def _apply_step(self, x: ArrayLike) -> Floats:
        x = self._validate_samples(x)
        result = self.step_.apply(self.model_, x)
        return result.copy() if result is x else result


class StepScaler(OneToOneFeatureMixin, StepTransformer):
    def transform(self, X: ArrayLike) -> Floats:
        """The new values of the same genes."""
        return self._apply_step(X)

    def _uses_labels(self) -> bool:
        return False


class StepMap(ClassNamePrefixFeaturesOutMixin, StepTransformer):
    def transform(self, X: ArrayLike) -> Floats:
        """Each sample's new features."""
        return self._apply_step(X)

    @property
    def _n_features_out(self) -> int:
        return self.step_.apply(self.model_, np.zeros((1, self.n_features_in_))).shape[1]

    def _uses_labels(self) -> bool:
        return self.step_class.name not in UNSUPERVISED_STEPS


class StepSelector(SelectorMixin, StepTransformer):
    def transform(self, X: ArrayLike) -> Floats:
        """The selected columns, in their order in X, as `get_feature_names_out` lists them."""
        x = self._validate_samples(X)
        return x.take(np.sort(self.selected_), axis=1)

    @property
    def selected_(self) -> Ints:
        """The selected columns, best first."""
        return self.model_["columns"]

    def _is_continuous(self, y: np.ndarray) -> bool:
        is_supported = "continuous" in self.step_class.supported_outcomes
        return is_supported and type_of_target(y) == "continuous"

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.bincount(self.selected_, minlength=self.n_features_in_) > 0
