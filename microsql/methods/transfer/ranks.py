"""The `sample` adjustment: values that no change of units or of logarithm can alter."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Bools, Floats, as_kernel_array
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.data.ranks import is_at_floor, sort_indices
from microsql.kernels.statistics.rank_scores import compute_rank_scores
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Subset, Training

MAX_AT_FLOOR = 0.5
MIN_GENES_TO_FILTER = 200


@register("ranks")
@dataclass(frozen=True)
class Ranks(Transformer):
    """Replace each sample's values by their ranks within that sample.

    Ranks are spread like logged expression, so that the noisy low end counts for little. A gene
    that most samples of every class have at their lowest value, such as zero reads, becomes 0.
    """

    keeps_features = True
    evens_scales = True

    def fit(self, training: Training) -> Fit:
        is_ranked = _find_expressed(training)
        return Fit(
            {
                "is_ranked": is_ranked,
                "mean": compute_observed_means(_get_scores(training, is_ranked)),
            }
        )

    @staticmethod
    def get_ranked_genes(fit: Fit) -> Bools:
        return fit["is_ranked"]

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return self.apply_to(fit, Subset.from_unlabelled(x))

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        return fill_missing(_get_scores(subset, fit["is_ranked"]), fit["mean"])


def _find_expressed(training: Training) -> Bools:
    x, rows = training.source.x, training.source_rows
    if training.n_genes < MIN_GENES_TO_FILTER:
        return ~np.isnan(np.fmin.reduce(training.x))
    is_above = training.source.shared("above floor", lambda: ~is_at_floor(x))
    shares = [
        is_above[rows[training.y == k]].mean(axis=0, dtype=np.float32)
        for k in np.unique(training.y)
    ]
    return np.max(shares, axis=0) > MAX_AT_FLOOR


def _get_scores(subset: Subset, is_ranked: Bools) -> Floats:
    source = subset.source

    def compute_scores() -> Floats:
        if subset.means_from is not None:
            return _get_scores(Subset.from_unlabelled(subset.x), is_ranked)
        x, rows = as_kernel_array(source.x), np.ascontiguousarray(subset.source_rows)
        # Each row is sorted once, for every split and every choice of genes to rank.
        order = source.shared("order", lambda: np.apply_along_axis(sort_indices, 1, x))
        return compute_rank_scores(x, order, rows, is_ranked)

    if isinstance(subset, Training):
        return subset.shared(("rank scores", is_ranked.tobytes()), compute_scores)
    return compute_scores()
