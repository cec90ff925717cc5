"""Each sample's errors, and whether they point to a wrong label."""

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset

MIN_ERROR_RATE = 0.8
FALSE_ALARM_RATE = 0.01
"""In a clean cohort, if margins were normal. Their tails are heavier, so it is set low."""
MIN_SEPARATION = 1.75
"""The usual margin, in its standard deviations: nineteen samples in twenty are then right."""
MIN_PROBABILITY = 1e-6


def tabulate_sample_errors(scores: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """Where classes overlap some samples are always wrong, so that alone makes no suspect."""
    truth = pl.DataFrame({"sample": dataset.samples, "class": dataset.labels})
    scores = scores.drop_nulls("predicted")
    far = pl.Series(dataset.samples).filter(
        _is_outlier(_compute_margins(scores, dataset), dataset.codes)
    )
    rate = pl.col("error_rate")
    wrong = pl.col("predicted").ne_missing(pl.col("class"))
    # Where most of a class is missed, as a rare one often is, the fault is not in the labels.
    is_missed = (rate >= MIN_ERROR_RATE) & (rate.median().over("class") < 0.5)
    return (
        scores.join(truth, "sample")
        .group_by("sample", "class")
        .agg(
            n_predictions=pl.len(),
            error_rate=wrong.mean(),
            mistaken_for=pl.col("predicted").filter(wrong).mode().min(),
        )
        .with_columns(suspect=is_missed & pl.col("sample").is_in(far.implode()))
        .sort("error_rate", "sample", descending=[True, False])
    )


def _compute_margins(scores: pl.DataFrame, dataset: Dataset) -> Floats:
    """Each sample's mean log odds of its own class against the likeliest other."""
    n = len(dataset.samples)
    if scores.is_empty():
        return np.zeros(n)
    rows = scores["sample"].cast(pl.Enum(dataset.samples)).to_physical().to_numpy()
    probabilities = scores["scores"].explode().to_numpy().reshape(len(rows), -1)
    logs = np.log(np.maximum(probabilities, MIN_PROBABILITY))
    is_own = np.arange(logs.shape[1]) == dataset.codes[rows, None]
    margins = np.nan_to_num(logs[is_own] - logs.max(axis=1, where=~is_own, initial=-np.inf))
    return np.bincount(rows, margins, n) / np.maximum(np.bincount(rows, minlength=n), 1)


def _is_outlier(margins: Floats, y: Ints) -> np.ndarray:
    """Further below the middle of its class than the lowest of so many samples would be, where
    the classes are well apart."""
    from scipy.special import stdtrit

    gaps = np.array([np.median(margins[y == k]) for k in range(y.max() + 1)])[y] - margins
    spread = 1.4826 * np.median(np.abs(gaps))
    # A median deviation wavers, so it only says which samples the spread is taken from.
    usual = gaps[np.abs(gaps) <= 3 * spread]
    freedom = max(len(usual) - y.max() - 1, 1)
    spread = np.sqrt((usual**2).sum() / freedom)
    is_far = gaps > -stdtrit(freedom, FALSE_ALARM_RATE / len(y)) * spread
    return is_far & (np.median(margins) >= MIN_SEPARATION * spread)
