"""One held-out score for each sample, from cross-validation or from an external test."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.survival import get_survival


class HeldOutScores(NamedTuple):
    dataset: Dataset
    rows: Ints
    """The index of each score's sample in `dataset`."""
    values: Floats
    """Probabilities of `label`, risks or predicted values."""
    label: str | None
    """The class that is compared with all others. Without one, follow-up is the outcome if any."""
    is_cross_validated: bool

    @classmethod
    def from_frame(
        cls,
        dataset: Dataset,
        frame: pl.DataFrame,
        score: pl.Expr,
        label: str | None = None,
        *,
        is_cross_validated: bool,
    ) -> Self:
        """The expression `score` for each row of `frame` that has one. A `sample` may repeat."""
        index = pl.col("sample").cast(pl.Enum(dataset.samples)).to_physical().cast(pl.Int64)
        scored = frame.select(row=index, score=score.cast(pl.Float64)).drop_nulls().drop_nans()
        rows, values = (column.to_numpy() for column in scored.sort("row", "score"))
        return cls(dataset, rows, values, label, is_cross_validated)

    @property
    def outcome(self) -> Outcome:
        """That of each score, with 1 for the class `label` and 0 for any other."""
        if self.label is not None:
            is_member = self.dataset.codes[self.rows] == self.dataset.classes.index(self.label)
            return ClassOutcome(is_member.astype(np.int64), 2)
        outcome = self.dataset.outcome.take(self.rows)
        return get_survival(outcome) if self.dataset.follow_up else outcome

    @property
    def units(self) -> Ints:
        return self.dataset.design.units[self.rows]

    def average_repeats(self) -> Self:
        rows, index = np.unique(self.rows, return_inverse=True)
        return self._replace(rows=rows, values=np.bincount(index, self.values) / np.bincount(index))
