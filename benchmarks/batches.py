"""`evaluate` on simulated batches, without and with the batch named."""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.common import as_dataset, evaluate, format_mean_and_error, print_row
from microsql.data.dataset import Dataset
from microsql.studies.evaluate import EvaluateStudy

N_SAMPLES, N_GENES, N_MARKERS = 60, 1000, 20
CASES = {
    "noise; 2 batches, 80:20 and 20:80": (2, 0.8, 0.0, 0.0),
    "the same, and spreads differ": (2, 0.8, 0.0, 0.4),
    "noise; 10 batches, 50:50": (10, 0.5, 0.0, 0.0),
    "signal; 10 batches, 50:50": (10, 0.5, 1.0, 0.0),
    "signal; 2 batches, 80:20 and 20:80": (2, 0.8, 1.2, 0.0),
    "noise; 2 batches, 80:20 and 20:80, shifts of 0.3": (2, 0.8, 0.0, 0.0, 0.3),
    "signal; 30 random batches, no shift": (30, None, 0.8, 0.0, 0.0),
    "signal; 10 random batches, no shift": (10, None, 0.8, 0.0, 0.0),
}


def add_batch_effects(
    seed: int,
    n_batches: int,
    proportion: float | None,
    effect: float,
    spread: float,
    shift: float = 2.0,
) -> Dataset:
    """Each batch shifts each gene by `shift` standard deviations. Without a `proportion` of one
    class in each batch, the classes are assigned at random."""
    rng, size = np.random.default_rng(seed), N_SAMPLES // n_batches
    batches = np.arange(N_SAMPLES) // size
    y = ((np.arange(N_SAMPLES) % size < (proportion or 0.5) * size) == batches % 2).astype(np.int64)
    y = y if proportion else rng.permutation(y)
    scales = np.exp(
        rng.normal(0, spread, (n_batches, N_GENES)) + rng.normal(0, spread, (n_batches, 1))
    )
    x = rng.normal(size=(N_SAMPLES, N_GENES)) * scales[batches]
    x += rng.normal(8, shift, (n_batches, N_GENES))[batches]
    x[:, :N_MARKERS] += effect * y[:, None]
    return replace(as_dataset(x, y), batches=tuple(map(str, batches)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(parser.parse_args().seeds)
    settings = {"folds": 5, "repeats": 1, "curve_tests": 0, "permutations": 99}
    print_row(
        ["case", "AUC, batch ignored", "p < 0.05", "AUC, batch named", "p < 0.05"], header=True
    )
    for name, design in CASES.items():
        cells = []
        for is_named in (False, True):
            datasets = (add_batch_effects(seed, *design) for seed in seeds)
            runs = [
                evaluate(
                    EvaluateStudy(["auto"], settings, seed),
                    one if is_named else replace(one, batches=None),
                )
                for seed, one in enumerate(datasets)
            ]
            found = sum(run["permutation_tests"]["p_value"].item() < 0.05 for run in runs)
            aucs = [run["headlines"]["auc"].item() for run in runs]
            cells += [format_mean_and_error(aucs), f"{found} of {len(runs)}"]
        print_row([name, *cells])


if __name__ == "__main__":
    main()
