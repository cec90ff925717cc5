"""What `prepare` needs to know of each sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.scale import (
    compute_row_maxima,
    infer_count_log_bases,
    infer_row_scales,
    invert_log,
    iter_row_blocks,
)
from microsql.kernels.simd.logarithm import compute_mean_magnitudes


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each is found when it is first asked for. What one says of a row depends on no other row."""

    x: Floats
    base: float = 0.0
    """If given, `levels` are of the counts whose logarithms the values are."""

    @cached_property
    def scales(self) -> Ints:
        return infer_row_scales(self.x)

    @cached_property
    def peaks(self) -> Floats:
        return compute_row_maxima(self.x)

    @cached_property
    def bases(self) -> Floats:
        return infer_count_log_bases(self.x)

    @cached_property
    def levels(self) -> Floats:
        """Each row's size, its shares of zeros and negatives, its low and median magnitude, and
        the number of genes that it detects."""
        return np.concatenate(
            [_compute_levels(self.counts(rows)) for rows in iter_row_blocks(self.x)]
        )

    @cached_property
    def reference_ranks(self) -> Ints:
        """Each row's rank as a reference: the more genes it detects and the deeper, the sooner."""
        return np.argsort(np.lexsort((-self.levels[:, 0], -self.levels[:, -1])))

    def counts(self, rows: Floats) -> Floats:
        return invert_log(rows, self.base) if self.base else rows


def _compute_levels(x: Floats) -> Floats:
    magnitudes = np.abs(x, order="C")
    magnitudes.sort()
    zeros, n = (magnitudes == 0).sum(axis=1), (magnitudes > 0).sum(axis=1)
    indices = np.minimum(zeros + n // [[100], [2]], x.shape[1] - 1)
    low, middle = np.where(n > 0, magnitudes[np.arange(len(x)), indices], 1.0)
    shares = zeros / x.shape[1], (x < 0).mean(axis=1)
    return np.column_stack([compute_mean_magnitudes(magnitudes), *shares, low, middle, n])
