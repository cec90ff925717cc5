"""What a step declares about the arrays of its fit."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints


class ArraySpec(NamedTuple):
    shape: str
    """A character for each axis. A digit is that length, `p` the input's features, `k` the
    outputs and `q` their pairs. Any other letter is one length throughout the fit, and a capital
    is one more than its lower-case letter."""
    holds_samples: bool = False
    """Whether it has the values of single training samples, or of clusters that may have one."""
    values: Literal["finite", "any", "index", "class", "class_count"] = "finite"
    """`any` allows NaN and infinity. The last three are integers: from 0, below `k`, and `k`."""


class AffineMap(NamedTuple):
    """The output is `clip(x[:, columns], low, high) @ coefficients + intercepts`.

    Coefficients of fewer than two dimensions scale each column by itself. A predictor's output is
    its logits.
    """

    columns: Ints | None
    """None stands for all."""
    coefficients: Floats | float
    intercepts: Floats | float
    low: Floats | None = None
    high: Floats | None = None
    """With `low`, a bound for each of `columns`."""
    batch_gains: Floats | None = None
    batch_offsets: Floats | None = None
    """(batches, columns): a known batch's values become `gains * x + offsets` first."""
    covariates: AffineMap | None = None
    """A further term, of the covariates' design columns in their own units."""
    fill_values: Floats | None = None
    """What stands in for a missing value of each of `columns`, if the step itself fills them."""

    @classmethod
    def from_batch_fit(
        cls, weights: Floats, intercepts: Floats, center: Floats | None = None
    ) -> AffineMap:
        """`(x - center) @ weights[0].T + intercepts`, from the arrays of a batch of one fit."""
        coefficients, intercepts = weights[0].T, intercepts.ravel()
        if center is not None:
            intercepts = intercepts - center.ravel() @ coefficients
        return cls(np.arange(len(coefficients)), coefficients, intercepts)


IDENTITY_MAP = AffineMap(None, 1.0, 0.0)
