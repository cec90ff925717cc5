"""Putting genes on one scale."""

from dataclasses import dataclass

from microsql.arrays import Floats
from microsql.kernels.statistics.moments import compute_standard_scale
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.batch_steps import BatchTransformer
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Batch


@register("standardize")
@dataclass(frozen=True)
class Standardize(BatchTransformer):
    """Give each gene mean 0 and standard deviation 1; a constant gene becomes 0."""

    keeps_features = True

    def fit_batch(self, batch: Batch) -> Fit:
        return fit_scale(batch.x)

    def apply_batch(self, fit: Fit, x: Floats) -> Floats:
        return apply_scale(fit, x)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"mean": ArraySpec("11p"), "inverse_sd": ArraySpec("11p")}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        gains = fit["inverse_sd"].ravel()
        return AffineMap(None, gains, -fit["mean"].ravel() * gains)


def fit_scale(x: Floats) -> Fit:
    """Standardisation for a batch (fits, n, p)."""
    mean, inverse_sd = compute_standard_scale(x)
    return Fit({"mean": mean, "inverse_sd": inverse_sd})


def apply_scale(fit: Fit, x: Floats) -> Floats:
    centred = x - fit["mean"]
    centred *= fit["inverse_sd"]
    return centred
