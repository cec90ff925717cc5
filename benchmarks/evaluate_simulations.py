"""Whether `evaluate` tells the truth on simulated data, where the truth is known.

The true score is that of the winner, fitted on all samples and tested on 2,000 new ones.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.common import as_dataset, evaluate, format_mean_and_error, print_row
from microsql.arrays import Floats, Ints
from microsql.methods.core.subsets import Training
from microsql.models.calibration import fit_with_postprocessors
from microsql.outcomes import auc as metrics
from microsql.studies.evaluate import EvaluateStudy

METRICS = ("accuracy", "balanced_accuracy", "auc")


@dataclass(frozen=True)
class Scenario:
    """Genes share five hidden factors, and each class raises `markers` of its own by `shift`."""

    class_sizes: tuple[int, ...]
    markers: int = 0
    shift: float = 0.0
    group_size: int = 1
    n_genes: int = 500
    n_new: int = 2000
    pull: float = 0.2
    """The size of a gene's loading on each factor."""

    def draw(self, rng: np.random.Generator, times: int = 1) -> tuple[Floats, Ints, Ints | None]:
        y = np.repeat(np.arange(len(self.class_sizes)), np.array(self.class_sizes) * times)
        loadings = np.random.default_rng(0).normal(0, self.pull, (5, self.n_genes))
        x = rng.normal(size=(len(y), self.n_genes)) + rng.normal(size=(len(y), 5)) @ loadings
        groups = np.arange(len(y)) // self.group_size
        if self.group_size > 1:
            x = 0.5 * x + rng.normal(size=x.shape)[groups]
        if self.markers:
            x += self.shift * (np.arange(self.n_genes) // self.markers == y[:, None])
        return x, y, groups if self.group_size > 1 else None


SCENARIOS = {
    "noise, 30 + 30": Scenario((30, 30)),
    "noise, 24 + 12 + 6": Scenario((24, 12, 6)),
    "noise, 20 patients x 3": Scenario((30, 30), group_size=3),
    "weak, 3 markers a class": Scenario((30, 30), 3, 0.7),
    "weak, 50 markers a class": Scenario((40, 20), 50, 0.3),
    "weak, 20 patients x 3": Scenario((30, 30), 10, 0.9, group_size=3),
    "strong, 20 + 20": Scenario((20, 20), 10, 1.0),
}


def check_coverage(
    scenario: Scenario, seed: int, methods: Sequence[str], **settings: object
) -> dict[str, float]:
    rng = np.random.default_rng([seed, *scenario.class_sizes, scenario.markers])
    x, y, groups = scenario.draw(rng)
    study = EvaluateStudy(methods, {"curve_tests": 0, **settings}, seed)
    rows = evaluate(study, as_dataset(x, y, groups))
    [headline] = rows["headlines"].to_dicts()
    [winner] = rows["method_estimates"].filter("is_winner").to_dicts()
    pipeline = study.methods[winner["method"]]
    model = fit_with_postprocessors(
        pipeline, Training.from_arrays(x, y, len(scenario.class_sizes), groups)
    )
    new, truth, _ = scenario.draw(rng, scenario.n_new // len(y))
    predictions = pipeline.predict(model, new, seed)
    scores, predicted = predictions.probabilities, predictions.predicted_class
    true = {
        "accuracy": np.mean(truth == predicted),
        "balanced_accuracy": metrics.compute_balanced_accuracy(truth, predicted),
        "auc": metrics.compute_one_versus_rest_auc(truth, scores),
    }
    test = rows["permutation_tests"]
    return {m: headline[f"{m}_low"] <= true[m] <= headline[f"{m}_high"] for m in METRICS} | {
        "true": true["balanced_accuracy"],
        "headline": headline["balanced_accuracy"],
        "uncorrected": winner["balanced_accuracy"],
        "width": headline["balanced_accuracy_high"] - headline["balanced_accuracy_low"],
        "told apart": not rows["method_estimates"]["ties_with_winner"].all(),
        "significant": test["p_value"][0] < 0.05 if len(test) else np.nan,
    }


def simulate(
    scenario: Scenario, seeds: Iterable[int], methods: Sequence[str] = (), **settings: object
) -> dict[str, Floats]:
    outcomes = [check_coverage(scenario, seed, methods, **settings) for seed in seeds]
    return {key: np.array([one[key] for one in outcomes], dtype=float) for key in outcomes[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=8, help="data sets for each scenario")
    parser.add_argument("--only", default="", help="the scenarios whose names have this text")
    options = parser.parse_args()
    titles = ["true balanced accuracy", "headline", "uncorrected", "interval width"]
    titles += ["covers accuracy", "covers balanced", "covers AUC", "some method worse", "p < 0.05"]
    print_row(["scenario", *titles], header=True)
    for name, scenario in SCENARIOS.items():
        if options.only not in name:
            continue
        found = simulate(scenario, range(options.runs))
        scores = [found["true"].mean(), format_mean_and_error(found["headline"])]
        scores += [found["uncorrected"].mean(), found["width"].mean()]
        shares = [f"{found[key].mean():.1%}" for key in (*METRICS, "told apart", "significant")]
        print_row([name, *scores, *shares])


if __name__ == "__main__":
    main()
