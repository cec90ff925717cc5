"""Whether the learning curve of a pilot study predicts the score at four times its size.

Pilots have 40 samples, or 60 from cohorts of 300 or more, and 600 random genes. The truth is the
hold-out score in the whole cohort. "No curve" takes the last measured score as the prediction.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import as_dataset, print_row, read_shared_cohort
from microsql.analyses.learning_curve import LearningCurve, measure_points
from microsql.analyses.score_terms import compute_score_terms
from microsql.data.clinical import FollowUp
from microsql.data.dataset import Dataset
from microsql.inference.power_law import predict_curve
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.hold_out import split_hold_out
from microsql.studies.evaluate import EvaluateStudy

STUDY = EvaluateStudy(["auto"])
GENE_COUNT, MIN_SAMPLE_COUNT = 600, 158
EXCLUDED = ("breast_p53_leaky", "progression_tb", "ramaswamy")
"""Genes chosen with the labels, repeated patients, and too many classes for a pilot."""
MARKERS = {
    "noise": (0, 0.0),
    "1 marker": (1, 1.6),
    "5 markers": (5, 0.9),
    "100 markers": (100, 0.3),
}


def iter_real_cohorts(directory: Path) -> Iterator[Dataset]:
    for path in sorted(directory.glob("[cdo]*/*.csv.gz")):
        dataset = read_shared_cohort(path)
        if len(dataset.samples) < MIN_SAMPLE_COUNT or path.name.startswith(EXCLUDED):
            continue
        if "clin_target" in dataset.sample_annotations:
            dataset = replace(dataset, target="clin_target")
        elif not dataset.classes:
            dataset = replace(dataset, follow_up=FollowUp("clin_time", "clin_event", None))
        genes = np.random.default_rng(1).permutation(len(dataset.features))[:GENE_COUNT]
        dataset = replace(dataset, batches=None).select_labelled()
        features = tuple(dataset.features[gene] for gene in genes)
        yield replace(dataset, values=dataset.values.take(genes, axis=1), features=features)


def measure_truth(dataset: Dataset, size: int) -> float:
    context, n = STUDY.create_context("cohort", dataset), len(dataset.samples)
    seeds = range(max(6, 1200 // (n - size)))
    splits = [split_hold_out(dataset.design, size / n, 1, seed) for seed in seeds]
    result = fit_splits(context.methods, context.data, splits)["auto"]
    terms = [
        compute_score_terms(dataset.outcome, split.test, result.predictions.take(result.rows(k)))
        for k, split in enumerate(splits)
    ]
    return float(np.concatenate(terms).mean())


def run_pilots(dataset: Dataset, count: int) -> Iterator[tuple[float, ...]]:
    """For each pilot: the truth, the last measured score, and the band's low, median and high."""
    n = len(dataset.samples)
    pilot_size = 40 if n < 300 else 60
    size = min(4 * pilot_size, int(0.87 * n))
    truth = measure_truth(dataset, size)
    for seed in range(200, 200 + count):
        pilot = dataset.take(split_hold_out(dataset.design, pilot_size / n, 2, seed).train.tolist())
        curve = LearningCurve(STUDY.create_context("pilot", pilot))
        fits = curve.compute("fits", range(curve.plan()["fits"].item_count))["curve_fits"]
        points = measure_points(fits, pilot.design)
        band = predict_curve(points, np.array([size]), chance=curve.chance)
        yield truth, points.scores[-1], *band[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--pilots", type=int, default=3, help="of each cohort")
    options, results = parser.parse_args(), defaultdict(list)
    for dataset in iter_real_cohorts(options.data):
        kind = (
            f"{'two' if len(dataset.classes) == 2 else 'more'} classes"
            if dataset.classes
            else dataset.outcome.kind
        )
        results[f"real, {kind}"] += run_pilots(dataset, options.pilots)
    for name, (count, shift) in MARKERS.items():
        x, y = np.random.default_rng(count).normal(size=(800, 500)), np.arange(800) % 2
        x[:, :count] += shift * y[:, None]
        results[f"simulated, {name}"] += run_pilots(as_dataset(x, y), 3 * options.pilots)
    titles = ["truth", "predicted", "too high", "mean error", "with no curve", "band width"]
    print_row(["data", "pilots", *titles, "band covers"], header=True)
    for name, rows in sorted(results.items()):
        truth, last, low, fitted, high = np.array(rows).T
        errors = [np.abs(guess - truth).mean() for guess in (fitted, last)]
        covered = np.sum((low <= truth) & (truth <= high))
        means = truth.mean(), fitted.mean(), np.sum(fitted > truth)
        print_row([name, len(rows), *means, *errors, (high - low).mean(), covered])


if __name__ == "__main__":
    main()
