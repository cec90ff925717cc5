"""Whether `evaluate`'s confidence intervals cover the true R2 and C-index, on real matrices.

Outcomes are planted on random genes. Each run evaluates `auto` on some of the samples, and the
truth is the score, on all the others, of the model that those train.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import evaluate, print_row
from microsql.arrays import Floats
from microsql.data.clinical import FollowUp
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.methods.builder import build_pipeline
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.split import Split
from microsql.studies.evaluate import EvaluateStudy

GENE_COUNT, MARKER_COUNT = 500, 10
SETTINGS = {"curve_tests": 0, "gene_sets": "none", "permutations": 100}
SCENARIOS = [
    (kind, effect) for kind in ("continuous", "skewed", "survival") for effect in (0.0, 0.7, 1.5)
]


def plant_outcome(x: Floats, kind: str, effect: float, rng: np.random.Generator) -> Dataset:
    """`effect` is the standard deviation of the linear predictor, against 1 for the noise."""
    markers = x[:, :MARKER_COUNT]
    score = ((markers - markers.mean(axis=0)) / markers.std(axis=0)).sum(axis=1)
    predictor, n = effect * score / score.std(), len(x)
    samples, genes = tuple(f"s{i}" for i in range(n)), tuple(f"g{j}" for j in range(x.shape[1]))
    dataset = Dataset(x, samples, genes, (None,) * n, grouping="given")
    if kind == "survival":
        death, last_seen = rng.exponential(np.exp(-predictor)), rng.uniform(0, 3, n)
        columns = {"time": np.minimum(death, last_seen), "event": (death <= last_seen) * 1}
        dataset = replace(dataset, follow_up=FollowUp("time", "event", None))
    else:
        value = predictor + rng.normal(size=n)
        columns = {"value": np.exp(value / value.std()) if kind == "skewed" else value}
        dataset = replace(dataset, target="value")
    annotations = {name: tuple(map(str, values)) for name, values in columns.items()}
    return replace(dataset, sample_annotations=annotations)


def run_trial(x: Floats, kind: str, effect: float, n: int, seed: int) -> list[float]:
    """The truth, the estimate, the width, whether it covers, and whether the verdict is signal."""
    rng = np.random.default_rng(seed)
    genes = rng.choice(x.shape[1], GENE_COUNT, replace=False)
    dataset = plant_outcome(np.ascontiguousarray(rng.permutation(x)[:, genes]), kind, effect, rng)
    split = Split(np.arange(n), np.arange(n, len(x)), seed)
    study = EvaluateStudy(["auto"], SETTINGS, seed)
    [headline] = evaluate(study, dataset.take(split.train))["headlines"].to_dicts()
    data, metric = get_full_training(dataset), dataset.outcome.get_metrics()[0]
    result = fit_splits({0: build_pipeline("auto", data)}, data, [split])[0]
    truth = metric.compute(dataset.outcome.take(split.test), result.predictions)
    estimate, low, high = (headline[metric.name + end] for end in ("", "_low", "_high"))
    return [truth, estimate, high - low, low <= truth <= high, headline["verdict"] == "signal"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a complete, logged matrix of 300 samples or more")
    parser.add_argument("--samples", type=int, default=80)
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    x = read_dataset(options.file).values
    titles = ["outcome", "effect", "truth", "estimate", "width", "covered", "signal"]
    print_row(titles, header=True)
    for index, (kind, effect) in enumerate(SCENARIOS):
        seeds = range(index * options.runs, (index + 1) * options.runs)
        trials = [run_trial(x, kind, effect, options.samples, seed) for seed in seeds]
        *means, covered, signal = np.mean(trials, axis=0)
        print_row([kind, f"{effect:g}", *means, f"{covered:.0%}", f"{signal:.0%}"])


if __name__ == "__main__":
    main()
