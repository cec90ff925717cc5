"""What turns a pipeline's scores into the columns of `Predictions`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from microsql.methods.core.arrays import IDENTITY_MAP, AffineMap, ArraySpec
from microsql.methods.core.fit import Fit
from microsql.outcomes.base import Outcome
from microsql.outcomes.predictions import Predictions


@dataclass(frozen=True)
class PostProcessor(ABC):
    """It is fitted on predictions of training samples by fits that did not see them."""

    name: ClassVar[str]
    """Of its part in the pipeline's fit."""

    @property
    def needs_out_of_fold(self) -> bool:
        """If not, `fit` gets no predictions, which saves an inner cross-validation."""
        return True

    @abstractmethod
    def fit(self, out_of_fold: Predictions | None, outcome: Outcome) -> Fit:
        """Learn from the training `outcome`, and predictions that passed the earlier ones."""

    @abstractmethod
    def apply(self, fit: Fit, predictions: Predictions, seed: int) -> Predictions:
        """Fill further columns. `seed` breaks ties. No row depends on another row."""

    def get_array_schema(self) -> Mapping[str, ArraySpec]:
        """As `Step.get_array_schema`, where `k` is the number of classes."""
        return {}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        """What it does to a linear model's logits, risk or value."""
        return IDENTITY_MAP

    def format_outputs(self, fit: Fit) -> dict[str, str]:
        """By name, a formula for each column of `predict` that it derives from another."""
        return {}
