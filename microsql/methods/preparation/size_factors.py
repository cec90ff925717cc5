"""Sequencing depth, measured so that a few abundant genes cannot move it."""

import numpy as np

from microsql.arrays import Floats


def compute_size_factors(x: Floats, reference: Floats, *, use_all: bool = False) -> Floats:
    """Each row's median ratio to one `reference` sample (Anders and Huber, 2010).

    Low counts give coarse ratios, so the median is over the better expressed half of the genes.
    Both samples have an equal say in which those are, lest chance highs of one bias it.
    With `use_all`, it is over every gene that both detect.
    """
    detected = np.flatnonzero(reference > 0)
    reference, factors = reference[detected], np.ones(len(x))
    for number, row in enumerate(x if len(detected) else ()):
        own = np.fmax(row.take(detected), 0.0)
        levels = own * reference
        middle = (len(own) + np.count_nonzero(np.isnan(row).take(detected)) - 1) // 2
        cut = 0.0 if use_all else np.partition(levels, middle)[middle]
        # The margin keeps rounding from breaking ties, so that scaling a sample changes nothing.
        used = np.flatnonzero(levels > cut * (1 - 1e-9))
        if len(used):
            factors[number] = _compute_geometric_median((own / reference).take(used))
    return factors


def _compute_geometric_median(values: Floats) -> float:
    """The median on a log scale. It reorders `values`; one selection is vectorised, two are not."""
    upper = len(values) // 2
    values.partition(upper)
    lower = values[upper] if len(values) % 2 else values[:upper].max()
    return np.sqrt(lower) * np.sqrt(values[upper])
