"""From scikit-learn's inputs to those of a step."""

from dataclasses import fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from microsql.arrays import Floats
from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.forking import require_original_process_for_frames
from microsql.methods.core.steps import Step
from microsql.methods.core.subsets import Source, Training
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.settings import replace_settings

IMPUTING_STEPS = {"impute", "prepare"}


class Adapter(BaseEstimator):
    step_class: ClassVar[type[Step]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._allows_nan()
        tags.target_tags.required = self._uses_labels()
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _allows_nan(self) -> bool:
        return self._list_step_names()[0] in IMPUTING_STEPS

    def _list_step_names(self) -> list[str]:
        return [self.step_class.name]

    def _uses_labels(self) -> bool:
        return True

    def _build_step(self) -> Any:
        values = {field.name: getattr(self, field.name) for field in fields(self.step_class)}
        return replace_settings(self.step_class(), values, self.step_class.name)

    def _build_training(
        self, x: Any, y: Any, groups: ArrayLike | None
    ) -> tuple[Training, np.ndarray]:
        """The training set, and the labels that its codes stand for."""
        require_original_process_for_frames(x, y, groups)
        options = self._get_validation_options()
        if not self._uses_labels():
            x = validate_data(self, x, **options)
            return Training.from_arrays(x, np.zeros(len(x), np.int64), 1), np.zeros(1)
        x, y = validate_data(self, x, y, **options)
        if groups is not None:
            check_consistent_length(x, groups)
        group_codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        outcome, classes = self._encode_outcome(y)
        return Training(Source(x), Samples(outcome, group_codes), seed=self._get_seed()), classes

    def _encode_outcome(self, y: np.ndarray) -> tuple[Outcome, np.ndarray]:
        if self._is_continuous(y):
            values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
            return ContinuousOutcome(values), np.empty(0)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise DataError(f"{type(self).__name__} needs two or more classes, but y has 1 class.")
        return ClassOutcome(codes, len(classes)), classes

    def _is_continuous(self, y: np.ndarray) -> bool:
        return False

    def _validate_samples(self, x: ArrayLike) -> Floats:
        check_is_fitted(self)
        require_original_process_for_frames(x)
        return validate_data(self, x, reset=False, **self._get_validation_options())

    def _get_validation_options(self) -> dict[str, Any]:
        finite = "allow-nan" if self._allows_nan() else True
        # A read-only array would have every kernel compiled a second time.
        layout = {"dtype": np.float64, "order": "C", "force_writeable": True}
        return layout | {"ensure_all_finite": finite}

    def _get_seed(self) -> int:
        state = getattr(self, "random_state", 0)
        if isinstance(state, int | np.integer) and 0 <= state < 2**63:
            return int(state)
        return int(check_random_state(state).randint(2**31 - 1))
