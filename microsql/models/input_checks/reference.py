"""What a model keeps of its training values, with which each new sample is compared alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Bools, Floats, Ints, as_kernel_array
from microsql.data.missing import compute_observed_means
from microsql.kernels.statistics.sample_statistics import compute_relative_sizes
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Arrays
from microsql.methods.preparation.logarithm import Logarithm

LANDMARK_COUNT = 256
SPACED_GENE_COUNT = 1500
MIN_DIVISOR = 1e-300

ARRAY_SCHEMA = {
    "magnitude": ArraySpec("p", values="any"),
    "typical": ArraySpec("p"),
    "watched": ArraySpec("w", values="index"),
    "mean": ArraySpec("w"),
    "variance": ArraySpec("w"),
}


@dataclass(frozen=True, eq=False)
class Reference:
    """Each gene's typical value. Nothing in it belongs to one sample.

    Samples are compared on the `watched` genes: the best of the needed ones, then an even
    selection of all. They are logged for that, whether or not the method takes logarithms.
    """

    arrays: Arrays

    @classmethod
    def from_values(
        cls, x: Floats, logarithm: Logarithm, needed: Ints, *, is_applied: bool
    ) -> Reference:
        """`logarithm` suits `x`. If the method applies it, it may divide by a sample's size."""
        is_empty = np.isnan(np.fmin.reduce(x))
        magnitude = np.where(is_empty, np.nan, _compute_means(np.abs(x)))
        spaced = np.flatnonzero(~is_empty)[:: 1 + x.shape[1] // SPACED_GENE_COUNT]
        knee = logarithm.knee * (np.nanmean(magnitude) if logarithm.normalizes else 1.0)
        arrays = {
            "takes_logs": np.array(logarithm.scale != "log"),
            "normalizes": np.array(logarithm.normalizes and is_applied),
            "knee": np.array(knee),
            "magnitude": magnitude,
            "typical": _compute_means(x),
            "watched": np.array(list(dict.fromkeys([*needed[:LANDMARK_COUNT], *spaced]))),
        }
        if logarithm.is_censored and logarithm.reference is not None and is_applied:
            arrays["has_offsets"] = np.array(True)
        reference = cls(arrays)
        logged = reference.compute_watched_logs(x)
        arrays["mean"] = _compute_means(logged)
        arrays["variance"] = _compute_means((logged - arrays["mean"]) ** 2)
        arrays["least_negative_share"] = compute_min_negative_proportion(logged[:, :LANDMARK_COUNT])
        arrays["n_samples"] = np.array(len(x))
        return reference

    @property
    def normalizes(self) -> bool:
        return bool(self.arrays["normalizes"])

    def compute_sizes(self, x: Floats) -> Floats:
        """Each sample's total as a multiple of a typical sample's on the same genes."""
        return compute_relative_sizes(as_kernel_array(x), self.arrays["magnitude"])

    def remove_offsets(self, x: Floats) -> Floats:
        """Log2 expression at the typical level, if the model ignores a sample's RNA input."""
        if "has_offsets" not in self.arrays:
            return x
        differences = np.ma.array(x - self.arrays["typical"], mask=~(x > 0))
        return x - (x > 0) * np.ma.median(differences, axis=1).filled(0)[:, None]

    def compute_watched_logs(self, x: Floats) -> Floats:
        return self.compute_logs(x, self.arrays["watched"])

    def compute_logs(self, x: Floats, genes: Ints | None = None) -> Floats:
        """Map (m, features) to the logged values of `genes`, or of all."""
        x = self.remove_offsets(x)
        values = x if genes is None else x.take(genes, axis=1)
        if not self.arrays["takes_logs"]:
            return values
        units = self.arrays["knee"] * (self.compute_sizes(x)[:, None] if self.normalizes else 1.0)
        return Logarithm("linear").apply(values / np.maximum(units, MIN_DIVISOR))

    def compute_signal_proportion(self, is_present: Bools) -> float:
        """The proportion of a typical sample's total that these genes hold."""
        magnitude = self.arrays["magnitude"]
        return float(np.nansum(magnitude[is_present]) / np.nansum(magnitude))

    def fill_absent(self, x: Floats, is_absent: Bools) -> Floats:
        """Absent genes get their typical size, so that a sample's total stays what it would be."""
        if not is_absent.any():
            return x
        if not self.normalizes:
            return np.where(is_absent, self.arrays["typical"], x)
        return np.where(is_absent, self.compute_sizes(x)[:, None] * self.arrays["magnitude"], x)


def compute_min_negative_proportion(logged: Floats) -> Floats:
    """The proportion of negative values in the sample that has the fewest."""
    return np.array((logged < 0).mean(axis=1).min())


def _compute_means(x: Floats) -> Floats:
    """Each column's mean without NaN, or 0 where all are."""
    return np.nan_to_num(compute_observed_means(x))
