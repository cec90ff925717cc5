"""What classifiers and regressors have in common."""

import warnings
from typing import Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from microsql.arrays import Floats, Ints
from microsql.estimators.base import Adapter
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.classifiers.linear.elastic_net import ElasticNet
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Training
from microsql.methods.resolve import resolve
from microsql.models.calibration import fit_with_postprocessors


class PredictorAdapter(Adapter):
    @property
    def chosen_(self) -> dict[str, float]:
        """The settings that the last step searched for, such as the elastic net's `penalty`."""
        return {name: value.item() for name, value in self._predictor_fit.chosen.items()}

    @property
    def selected_(self) -> Ints:
        """The columns that the method selected, best first."""
        if self.model_.genes is None:
            raise AttributeError(f"{self.pipeline_} selects no genes.")
        return self.model_.genes

    @property
    def feature_importances_(self) -> Floats:
        """Each column's proportion of the impurity gain, or of the standardised weights."""
        if self.model_.weights is None:
            raise AttributeError(f"{self.pipeline_} does not weigh genes.")
        weights = np.bincount(self.selected_, self.model_.weights, self.n_features_in_)
        return weights / (weights.sum() or 1.0)

    @property
    def coef_(self) -> Floats:
        """The elastic net's coefficients, in the units of X, shaped as scikit-learn's."""
        selected = self._get_linear_part("coefficients").T
        coefficients = np.zeros((*selected.shape[:-1], self.n_features_in_))
        coefficients[..., self.selected_] = selected
        return coefficients

    @property
    def intercept_(self) -> Floats:
        """The intercepts that go with `coef_`."""
        return self._get_linear_part("offsets")[()]

    @property
    def _predictor_fit(self) -> Fit:
        return self.model_.get_part("classifier")

    def _get_linear_part(self, name: str) -> Floats:
        if self.pipeline_.transformers or not isinstance(self.pipeline_.predictor, ElasticNet):
            raise AttributeError("Only the elastic net, on X as it is, gives its coefficients.")
        by_output = self._predictor_fit[name]
        if by_output.shape[-1] == 1:
            return by_output[..., 0]
        return by_output[..., 1:] if by_output.shape[-1] == 2 else by_output

    def _build_pipeline(self) -> Pipeline:
        return Pipeline((), self._build_step())

    def _fit_method(self, training: Training, postprocessing: Literal["none", "point"]) -> Self:
        options = PipelineOptions("none", postprocessing=postprocessing)
        self.pipeline_ = build_pipeline(self._build_pipeline(), training, options)
        self.model_ = fit_with_postprocessors(self.pipeline_, training)
        if not all(part.is_converged for _, part in self.model_.walk()):
            message = f"{self.pipeline_} reached its iteration limit before it converged."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self


class MethodMixin:
    """For an estimator whose steps are written in notation."""

    method: str

    def _build_pipeline(self) -> Pipeline:
        return resolve(self.method)

    def _list_step_names(self) -> list[str]:
        return [step.name for step in self._build_pipeline().steps]
