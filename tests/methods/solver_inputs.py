"""Seeded inputs for the solvers that take any outcome, including degenerate ones."""

import numpy as np

from microsql.data.samples import Samples
from microsql.methods.core.subsets import Source, Training
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome

KINDS = ("class", "continuous", "survival")
DEGENERACIES = (
    "no_signal",
    "perfect_separation",
    "duplicated_genes",
    "constant_genes",
    "all_constant",
    "zero_gradient",
    "low_rank",
    "duplicated_samples",
    "extreme_values",
)


def draw_outcome(kind, signal, rng, noise=1.0):
    """An outcome whose logit, expected value or log hazard is `signal`."""
    n = len(signal)
    if kind == "continuous":
        return ContinuousOutcome(signal + noise * rng.normal(size=n))
    if kind == "class":
        return ClassOutcome((signal + noise * rng.logistic(size=n) > 0).astype(np.int64), 2)
    time = np.exp(-signal) * rng.exponential(size=n) ** noise
    censoring = rng.exponential(3, n)
    return SurvivalOutcome(np.minimum(time, censoring), 1.0 * (time <= censoring))


def draw_cohort(kind, n=80, n_genes=200, effect=1.0, seed=0):
    """Values and an outcome that both follow one factor, which the first 20 genes measure."""
    rng = np.random.default_rng(seed)
    factor, x = rng.normal(size=n), rng.normal(size=(n, n_genes))
    x[:, :20] += factor[:, None]
    return x, draw_outcome(kind, effect * factor, rng)


def build_training(x, outcome, **roles):
    return Training(Source(x), Samples(outcome, **roles))


def draw_degenerate_training(degeneracy, kind, n, n_genes, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, n_genes))
    if degeneracy == "low_rank":
        x = x[:, :3] @ rng.normal(size=(3, n_genes))
    signal = x[:, 0] * (degeneracy not in ("no_signal", "zero_gradient"))
    outcome = draw_outcome(kind, signal, rng, noise=1.0 * (degeneracy != "perfect_separation"))
    match degeneracy:
        case "duplicated_genes":
            x = x[:, np.arange(n_genes) % 5].copy(order="C")
        case "constant_genes":
            x[:, 3:] = 7.0
        case "all_constant":
            x[:] = 7.0
        case "zero_gradient":
            # For classes this is equal class means, as where the batch is the class.
            residuals = outcome.compute_residuals(np.zeros((n, outcome.n_outputs)))[0][:, :1]
            residuals -= residuals.mean()
            x -= residuals @ np.linalg.lstsq(residuals, x)[0]
        case "duplicated_samples":
            rows = np.arange(n) % (n // 4)
            x, outcome = x[rows], outcome.take(rows)
        case "extreme_values":
            x = np.exp(4 * x)
    return build_training(x, outcome)
