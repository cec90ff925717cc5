"""`auto` beside the peers' recorded scores, on the same five folds of 65 public data sets.

AUC is the mean over folds and classes, and balanced accuracy is at equal priors. With
`--recommended`, each training set also picks among `evaluate`'s default methods.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.common import print_row
from microsql.analyses.model_selection import select_method
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.outcomes.auc import compute_balanced_accuracy, compute_class_aucs
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.split import Split
from microsql.studies.evaluate import EvaluateStudy

STUDY = EvaluateStudy()


def load(shared: Path, name: str) -> Dataset:
    [path] = [*shared.glob(f"cohorts/{name}.csv.gz"), *shared.glob(f"datasets/{name}.csv.gz")]
    dataset = read_dataset(path, label="class").select_labelled()
    return replace(dataset, groups=dataset.sample_annotations.get("clin_patient"), batches=None)


def compute_measures(dataset: Dataset, *, picks: bool) -> tuple[float, float]:
    y, groups = dataset.codes, dataset.groups or dataset.samples
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0).split(y, y, groups)
    splits = [Split(train, test, 0) for train, test in folds]
    names = [
        select_method(STUDY.methods, get_full_training(dataset), split, 5) if picks else "auto"
        for split in splits
    ]
    results = [
        fit_splits({name: STUDY.methods[name]}, get_full_training(dataset), [split])[name]
        for name, split in zip(names, splits, strict=True)
    ]
    areas = [compute_class_aucs(y[s.test], r.scores) for s, r in zip(splits, results, strict=True)]
    truth = y[np.concatenate([split.test for split in splits])]
    predicted = np.concatenate([result.predicted for result in results])
    return float(np.nanmean(areas)), float(compute_balanced_accuracy(truth, predicted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--recommended", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    peers = pl.read_csv(options.shared / "cohorts/peers_within.csv")
    peers = peers.with_columns(pl.col("method").replace("auto", "auto of 0.2.0"))
    names, rows = sorted(set(peers["dataset"])), []
    for name in names:
        dataset = load(options.shared, name)
        rows.append((name, "auto", *compute_measures(dataset, picks=False)))
        if options.recommended:
            rows.append((name, "recommended", *compute_measures(dataset, picks=True)))
    scores = pl.concat([pl.DataFrame(rows, peers.schema, orient="row"), peers])
    parts = {"all": names, "first half": names[::2], "second half": names[1::2]}
    print_row(["AUC, balanced accuracy", *parts], header=True)
    for (method,), own in scores.group_by("method", maintain_order=True):
        means = (own.filter(pl.col("dataset").is_in(part)).mean() for part in parts.values())
        print_row([method, *(f"{m['auc'][0]:.3f}, {m['balanced_accuracy'][0]:.3f}" for m in means)])


if __name__ == "__main__":
    main()
