"""Naive Bayes."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.kernels.classifiers.naive_bayes import (
    compute_bin_log_proportions,
    compute_log_likelihoods,
)
from microsql.kernels.statistics.quantiles import compute_feature_quantiles
from microsql.methods.classifiers.shapes import build_class_masks, gather_class_rows
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch


@register("nbc")
@dataclass(frozen=True)
class NaiveBayes(BatchClassifier):
    """Naive Bayes on each feature's bins, with equal priors.

    `cuts` lie at the training `quantiles`, or in the widest `gaps` near them. A quantile can fall
    inside a tight class, whose new samples then miss their bin.
    """

    bins: Annotated[int, Meta(ge=2, le=100)] = 4
    cuts: Literal["gaps", "quantiles"] = "gaps"

    depends_on_order = False

    def fit_batch(self, batch: Batch) -> Fit:
        if self.cuts == "gaps":
            cuts = _find_widest_gaps(batch, self.bins)
        else:
            cuts = compute_feature_quantiles(
                batch.x, [cut / self.bins for cut in range(1, self.bins)]
            )
        return Fit(
            {
                "cuts": cuts,
                "log_shares": compute_bin_log_proportions(batch.x, batch.y, batch.n_classes, cuts),
            }
        )

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        scores = compute_log_likelihoods(x, fit["cuts"], fit["log_shares"])
        # Equal products of counts must tie, in whatever order their logarithms were added.
        return np.round(scores, 9)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {
            **super().get_array_schema(),
            "cuts": ArraySpec("1cp"),
            "log_shares": ArraySpec("1pCk"),
        }


def _find_widest_gaps(batch: Batch, bins: int) -> Floats:
    """(fits, bins - 1, p): the middle of the widest gap within half a bin of each quantile.

    The quantiles weigh the classes equally.
    """
    weights = 1 / gather_class_rows(batch, build_class_masks(batch).sum(axis=2).astype(float))
    weights /= weights.sum(axis=1, keepdims=True)
    by_feature = np.ascontiguousarray(batch.x.mT)
    order = by_feature.argsort()
    values = np.take_along_axis(by_feature, order, axis=2)
    passed = np.take_along_axis(weights[:, None], order, axis=2).cumsum(axis=2)[..., :-1]
    nearest, gaps = np.rint(passed * bins), np.diff(values)
    widest = np.stack([(gaps * (nearest == cut)).argmax(axis=2) for cut in range(1, bins)], axis=2)
    return np.ascontiguousarray(np.take_along_axis(values[..., :-1] + gaps / 2, widest, axis=2).mT)
