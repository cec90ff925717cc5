"""What a method predicts for some samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from microsql.arrays import Floats, Ints


class Status(IntEnum):
    """Whether a sample has a prediction, and if not, why. Its name in lower case is shown."""

    OK = 0
    FIT_FAILED = 1
    TOO_FEW_VALUES = 2
    WRONG_SCALE = 3
    OUT_OF_DISTRIBUTION = 4


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each column has a row for each sample, and is None where it does not apply.

    A sample whose `status` is not OK has NaN in each column of numbers, and the class -1.
    """

    scores: Floats
    """(n, outputs): the last step's output, from which post-processors derive the rest."""
    status: Ints
    probabilities: Floats | None = None
    """(n, classes)."""
    predicted_class: Ints | None = None
    risk: Floats | None = None
    """The log hazard ratio against the training median."""
    survival_probability: Floats | None = None
    """Of being event-free at the time for which the model was calibrated."""
    value: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    """With `low`, the prediction interval of `value`."""
    baseline: Floats | None = None
    """The `value` or `survival_probability` that the training outcomes alone predict."""

    @classmethod
    def from_scores(cls, scores: Floats, kind: str) -> Predictions:
        """Name the `scores` (n, outputs) of a step that predicts an outcome of this `kind`."""
        status = np.where(np.isfinite(scores).all(axis=1), Status.OK, Status.FIT_FAILED)
        risk, value = (scores[:, 0] if kind == one else None for one in ("survival", "continuous"))
        return cls(scores, status, risk=risk, value=value)

    @classmethod
    def concatenate(cls, parts: Sequence[Predictions]) -> Predictions:
        """The rows of `parts`, which have the same columns, in turn."""
        names = [name for name, column in vars(parts[0]).items() if column is not None]
        return cls(**{name: np.concatenate([vars(one)[name] for one in parts]) for name in names})

    def __len__(self) -> int:
        return len(self.status)

    def to_baseline(self) -> Predictions:
        """What the training outcomes alone predict."""
        baseline, scores = self.baseline, np.zeros_like(self.scores)
        return replace(self, scores=scores, value=baseline, survival_probability=baseline)

    def take(self, indices: Ints | slice) -> Predictions:
        """The predictions for the samples at `indices`."""
        columns = {name: one[indices] for name, one in vars(self).items() if one is not None}
        return replace(self, **columns)
