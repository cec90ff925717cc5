"""Logistic regression. Few samples are nearly always separable, hence the small ridge."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.logistic import fit_logistic_weights
from microsql.kernels.classifiers.pairwise import pair_signs, pair_targets
from microsql.kernels.simd.products import pad_rows, strip_row_padding
from microsql.methods.classifiers.shapes import encode_class_count, get_class_count, with_bias
from microsql.methods.core.arrays import AffineMap
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch
from microsql.methods.preparation.standardize import apply_scale, fit_scale
from microsql.outcomes.softmax import softmax_against_last
from microsql.settings import Positive

WIDE_FROM_FEATURES = 100
JITTER = 1e-13
"""As a proportion of its trace, enough to let a singular Gram matrix be factored."""


@register("log")
@dataclass(frozen=True)
class PairwiseLogistic(BatchClassifier):
    """Logistic regression for each pair of classes; a class scores its summed probabilities."""

    ridge: Positive = 0.01

    depends_on_order = False
    standardizes_input = True

    def fit_batch(self, batch: Batch) -> Fit:
        signs = pair_targets(batch.y, batch.n_classes)
        labels = np.where(signs == 0, -1, signs < 0)
        return _fit(batch, labels, 1, self.ridge).with_arrays(encode_class_count(batch))

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        signs = pair_signs(get_class_count(fit))
        return (len(signs.T) - 1 + np.tanh(_compute_logits(fit, x) / 2) @ signs) / 2


@register("plog")
@dataclass(frozen=True)
class MultinomialLogistic(BatchClassifier):
    """One multinomial logistic regression; scores are its probabilities."""

    ridge: Positive = 0.01

    depends_on_order = False
    standardizes_input = True

    def fit_batch(self, batch: Batch) -> Fit:
        return _fit(batch, batch.y.reshape(len(batch.y), 1, -1), batch.n_classes - 1, self.ridge)

    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        return softmax_against_last(_compute_logits(fit, x))

    @property
    def needs_logs(self) -> bool:
        return True

    def get_affine_map(self, fit: Fit) -> AffineMap:
        # The last class's logit is zero.
        weights = np.pad(fit["weights"], ((0, 0), (0, 1), (0, 0)))
        return AffineMap.from_batch_fit(weights, np.pad(fit["intercepts"].ravel(), (0, 1)))


def _fit(batch: Batch, labels: Ints, n_logits: int, ridge: float) -> Fit:
    n_fits, n, p = batch.x.shape
    scale = fit_scale(batch.x)
    x = standardized = apply_scale(scale, batch.x)
    is_wide = p > max(n, WIDE_FROM_FEATURES)
    if is_wide:
        # A ridge keeps the weights in the span of the samples, which has only n dimensions.
        gram = x @ x.mT
        gram[:, range(n), range(n)] += JITTER * n * p
        x = np.asarray(np.linalg.cholesky(gram), np.float64)
    penalty = pad_rows(np.append(np.full(x.shape[2], ridge), 0.0)[None, None])[0, 0]
    padded = fit_logistic_weights(pad_rows(with_bias(x)), labels, n_logits, penalty)
    solved = strip_row_padding(padded, x.shape[2] + 1).reshape(n_fits, -1, x.shape[2] + 1)
    weights = solved[..., :-1]
    if is_wide:
        weights = np.linalg.solve(x.mT, weights.mT).mT @ standardized
    weights = weights * scale["inverse_sd"]
    return Fit(
        {"weights": weights, "intercepts": solved[:, None, :, -1] - scale["mean"] @ weights.mT}
    )


def _compute_logits(fit: Fit, x: Floats) -> Floats:
    return x @ fit["weights"].mT + fit["intercepts"]
