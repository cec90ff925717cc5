"""Nemenyi's test of mean ranks over data sets, as in Demšar (2006)."""

from math import sqrt

import numpy as np

from microsql.arrays import Floats


def compute_critical_difference(n_methods: int, n_datasets: int, level: float) -> float:
    """The least difference of two mean ranks that is significant at `level`."""
    from scipy.stats import studentized_range

    spread = sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    return spread * float(studentized_range.ppf(1 - level, n_methods, np.inf))


def find_cliques(ranks: Floats, difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest stretch of rising ranks within `difference`."""
    lasts = np.searchsorted(ranks, ranks + difference) - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]
