"""The power and false alarms of `evaluate`'s permutation test, beside a global test.

The global test sums each gene's share of variance between the classes (Goeman et al. 2004), and
the other goes by the best gene alone. All three use the same permutations.
"""

import argparse

import numpy as np

from benchmarks.common import as_dataset, print_row
from benchmarks.evaluate_simulations import Scenario
from microsql.data.dataset import Dataset
from microsql.inference import signal_test
from microsql.methods.core.subsets import Source, Training
from microsql.methods.preparation.prepare import Prepare
from microsql.resampling.splitters.permutations import permute_outcome
from microsql.seeds import derive_seed

PERMUTATIONS = 99
SCENARIOS = {
    "noise, 30 + 30": Scenario((30, 30)),
    "noise, 50 + 10": Scenario((50, 10)),
    "noise, 14 + 6 patients x 3": Scenario((42, 18), group_size=3),
    "200 markers a class, independent genes": Scenario((30, 30), 200, 0.17, n_genes=1000, pull=0),
    "200 markers a class, shared factors": Scenario((30, 30), 200, 0.22, n_genes=1000),
    "3 markers a class": Scenario((30, 30), 3, 0.9),
    "1 marker a class": Scenario((30, 30), 1, 1.2),
}


def compute_statistics(dataset: Dataset, seed: int) -> np.ndarray:
    """(tests, labellings), with the true labels first."""
    seeds = (derive_seed(seed, "permutation", i + 1) for i in range(PERMUTATIONS))
    labellings = np.array(
        [dataset.codes, *(permute_outcome(dataset.design, own).y for own in seeds)]
    )
    x = (dataset.values - dataset.values.mean(axis=0)) / dataset.values.std(axis=0)
    shares = (labellings @ x) ** 2 / labellings.var(axis=1, keepdims=True)
    logged = Prepare().output(Training(Source(dataset.values), dataset.design)).x
    test = signal_test.test_signal(logged, dataset.design, PERMUTATIONS, seed)
    ours = np.append(test.observed, test.null)
    return np.array([ours, shares.sum(axis=1), shares.max(axis=1)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs, rng = parser.parse_args().runs, np.random.default_rng(3)
    print_row(["runs with p of 0.05 or less", "ours", "global test", "best gene"], header=True)
    for name, scenario in SCENARIOS.items():
        found = np.array(
            [compute_statistics(as_dataset(*scenario.draw(rng)), run) for run in range(runs)]
        )
        p_values = (found >= found[..., :1]).mean(axis=2)
        print_row([name, *(f"{share:.1%}" for share in (p_values <= 0.05).mean(axis=0))])


if __name__ == "__main__":
    main()
