"""Whether calls keep their promises, and what thresholds and the gene table cost beside a script.

rare: a model of 6 samples against 34, on new samples. promises: thresholds for a sensitivity of
0.9. strangers: who gets no call; it needs the shared data. speed: CPU time on one thread.
"""

import argparse
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import measure_seconds
from microsql.analyses.differential_expression import tabulate_genes
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.methods.preparation.prepare import Logarithm
from microsql.models.input_checks.assay import align_dataset
from microsql.models.model import TrainedModel
from microsql.models.prediction import predict_samples
from microsql.models.training import ModelOptions, train_model
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.folds import split_k_fold

METHODS = ("auto", "nsc", "plog(ridge=1)", "linsvm", "knn")
AIM = ThresholdTarget("sensitivity", 0.9)
LIMMA = """
x <- matrix(rnorm({n} * {p}), {p}); design <- model.matrix(~ rep(0:1, {n} / 2))
table <- function() limma::topTable(limma::eBayes(limma::lmFit(x, design)), 2, Inf)
cat(min(replicate(3, sum(system.time(table())[1:2]))))
"""


def simulate_cohort(sizes: tuple[int, int], p: int, shift: float, seed: int) -> Dataset:
    y = np.repeat([0, 1], sizes)
    x = np.random.default_rng(seed).normal(8, 1, (len(y), p))
    x[y == 1, :30] += shift
    samples, features = (tuple(f"n{i}" for i in range(n)) for n in x.shape)
    return Dataset(x, samples, features, tuple("ab"[k] for k in y))


def predict_classes(model: TrainedModel, new: Dataset) -> np.ndarray:
    return predict_samples(model, align_dataset(model, new)[0]).predicted_class


def compute_rates(model: TrainedModel, new: Dataset) -> list[float]:
    """The specificity and the sensitivity."""
    calls = predict_classes(model, new)
    return [np.mean(calls[new.codes == k] == k) for k in (0, 1)]


def measure_rare_classes(trials: int) -> None:
    print("| method | sensitivity in folds | of the model | its specificity | by highest score |")
    new = simulate_cohort((150, 150), 1000, 1.0, trials)
    for method in METHODS:
        rows = []
        for seed in range(trials):
            dataset = simulate_cohort((34, 6), 1000, 1.0, seed)
            model = train_model(dataset, "rare", method, ModelOptions(seed))
            folds = list(split_k_fold(dataset.design, 10, 1, seed).values())
            pipeline = build_pipeline(method, None, PipelineOptions(gene_count=20))
            calls = fit_splits({0: pipeline}, get_full_training(dataset), folds)[0].predicted
            truth = dataset.codes[np.concatenate([fold.test for fold in folds])]
            uncut = replace(
                model,
                description=replace(
                    model.description, postprocessors=model.description.postprocessors[:-1]
                ),
            )
            rows.append(
                [
                    calls[truth == 1].mean(),
                    *compute_rates(model, new)[::-1],
                    compute_rates(uncut, new)[1],
                ]
            )
        print(f"| `{method}` |", " | ".join(f"{mean:.2f}" for mean in np.mean(rows, axis=0)), "|")


def measure_threshold_targets(trials: int) -> None:
    print("| method | sensitivity of the model, for 0.9 wanted | its specificity |")
    new = simulate_cohort((150, 150), 1000, 0.6, trials)
    for method in METHODS:
        cohorts = (simulate_cohort((40, 20), 1000, 0.6, seed) for seed in range(trials))
        found = [
            compute_rates(train_model(one, "d", method, ModelOptions(0, AIM)), new)
            for one in cohorts
        ]
        print("| `{}` | {:.2f} | {:.2f} |".format(method, *np.mean(found, axis=0)[::-1]))


def measure_foreign_rejections(directory: Path) -> None:
    print("| trained on | predicted | samples | without a call |")
    sets = {name: read_dataset(directory / f"{name}.csv.gz") for name in ("golub", "cns", "dlbcl")}
    for trained, dataset in sets.items():
        model = train_model(dataset, trained, "auto")
        for name in sorted(sets.keys() - {trained}):
            calls = predict_classes(model, sets[name])
            print(f"| {trained} | {name} | {len(calls)} | {(calls < 0).sum()} |")


def measure_false_rejections(directory: Path) -> None:
    """Each data set's model of three samples in five, on the others."""
    counts = []
    for path in sorted(directory.glob("*.csv.gz")):
        dataset = read_dataset(path)
        by_class = np.argsort(dataset.codes, kind="stable")
        is_new = np.arange(len(by_class)) % 5 >= 3
        model = train_model(dataset.take(by_class[~is_new]), path.name, "auto")
        new = dataset.take(by_class[is_new])
        counts.append(((predict_classes(model, new) < 0).sum(), is_new.sum()))
    uncalled, total = np.sum(counts, axis=0)
    print(f"| {len(counts)} data sets | their own held-out samples | {total} | {uncalled} |")


def run_peer_script(x: np.ndarray, y: np.ndarray) -> None:
    """Ten folds, each with a calibrated model and a threshold from inner folds."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.feature_selection import SelectKBest
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    steps = make_pipeline(SelectKBest(k=25), StandardScaler(), LogisticRegression())
    for train, test in StratifiedKFold(10).split(x, y):
        inner = cross_val_predict(steps, x[train], y[train], method="decision_function")
        np.quantile(inner[y[train] == 1], 1 - AIM.value)
        CalibratedClassifierCV(steps, ensemble=False).fit(x[train], y[train]).predict_proba(x[test])


def run_microsql(dataset: Dataset) -> None:
    methods, data = (
        {
            0: build_pipeline(
                "plog(ridge=1)",
                None,
                PipelineOptions(gene_count=25, decision_rule=DecisionRule(AIM)),
            )
        },
        get_full_training(replace(dataset)),
    )
    folds = list(split_k_fold(dataset.design, 10, 1, 0).values())
    fit_splits(methods, data, folds)


def measure_speed(n: int, p: int) -> None:
    dataset = simulate_cohort((n // 2, n // 2), p, 0.6, 0)
    with TemporaryDirectory() as directory:
        limma = subprocess.check_output(["Rscript", "-e", LIMMA.format(n=n, p=p)], cwd=directory)
    small = simulate_cohort((20, 20), 100, 0.6, 0)
    run_peer_script(small.values, small.codes)
    pairs = {
        "thresholds and calibration, beside scikit-learn": (
            measure_seconds(lambda: run_microsql(dataset), 2, time.process_time),
            measure_seconds(
                lambda: run_peer_script(dataset.values, dataset.codes), 1, time.process_time
            ),
        ),
        "the table of genes, beside limma": (
            measure_seconds(
                lambda: tabulate_genes(dataset, Logarithm("log")), 3, time.process_time
            ),
            float(limma),
        ),
    }
    for task, (own, peer) in pairs.items():
        print(f"| {task} | {n} x {p:,} | {own:.3f} s | {peer:.3f} s | {peer / own:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["rare", "promises", "strangers", "speed"])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--data", type=Path, default=Path("../shared/datasets"))
    given = parser.parse_args()
    parts = {
        "rare": lambda: measure_rare_classes(given.trials),
        "promises": lambda: measure_threshold_targets(given.trials),
        "strangers": lambda: (
            measure_foreign_rejections(given.data),
            measure_false_rejections(given.data),
        ),
        "speed": lambda: (measure_speed(60, 2000), measure_speed(300, 20_000)),
    }
    with threadpool_limits(1):
        parts[given.part]()


if __name__ == "__main__":
    main()
