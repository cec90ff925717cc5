"""Covariates as the columns of a regression."""

from collections.abc import Sequence

import numpy as np

from microsql.arrays import Floats
from microsql.data.clinical import Covariate
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.data.samples import Samples
from microsql.methods.core.arrays import AffineMap
from microsql.methods.core.fit import Fit

MISSING_MARK = 0.5
"""Smaller than a category's 1, as that a value is missing seldom says much."""


def fit_design(samples: Samples) -> Fit:
    """A number is scaled by two standard deviations, which puts it on a par with a category."""
    columns = expand_covariates(samples)
    centre = np.nan_to_num(compute_observed_means(columns))
    complete = fill_missing(columns, centre)
    is_number = np.zeros(columns.shape[1], dtype=bool)
    is_number[: samples.n_levels.count(0)] = True
    spread = 2 * complete.std(axis=0)
    low, high = complete.min(axis=0), complete.max(axis=0)
    scale = np.where(is_number & (low < high), spread, 1.0)
    return Fit({"centre": centre, "scale": scale, "low": low, "high": high})


def build_design(fit: Fit, samples: Samples) -> Floats:
    """(m, columns). A missing value is the training mean, and none lies beyond the training set."""
    columns = np.clip(
        fill_missing(expand_covariates(samples), fit["centre"]), fit["low"], fit["high"]
    )
    return (columns - fit["centre"]) / fit["scale"]


def get_design_map(fit: Fit, coefficients: Floats) -> AffineMap:
    """`build_design(fit, samples) @ coefficients`, as a map of the `expand_covariates` columns."""
    low, high, center = fit["low"], fit["high"], fit["centre"]
    per_unit = coefficients * ((low < high) / fit["scale"])[:, None]
    return AffineMap(None, per_unit, -center @ per_unit, low, high, fill_values=center)


def fit_and_build_design(samples: Samples) -> Floats:
    return build_design(fit_design(samples), samples)


def list_design_names(covariates: Sequence[Covariate]) -> list[str]:
    """Of the design's columns."""
    numbers = [one.name for one in covariates if not one.levels]
    levels = [f"{one.name} = {level}" for one in covariates for level in one.levels]
    return [*numbers, *levels, *(f"{one.name} is missing" for one in covariates)]


def expand_covariates(samples: Samples) -> Floats:
    """The numbers, a column for each level of each category, and the marks of missing values."""
    if samples.covariates is None:
        return np.zeros((len(samples), 0))
    values, is_missing = samples.covariates, np.isnan(samples.covariates)
    levels = [
        np.where(is_missing[:, [j]], np.nan, values[:, [j]] == np.arange(count))
        for j, count in enumerate(samples.n_levels)
    ]
    return np.hstack([values[:, np.equal(samples.n_levels, 0)], *levels, MISSING_MARK * is_missing])
