"""Both adjustments, and the test for one class, on simulated labs.

Real cohorts that belong to no family are cut in two. The tested half gets random class shares and
goes through a made-up lab, which shifts each gene, and all of them along a factor of the cohort.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import print_row
from microsql.arrays import Floats, Ints
from microsql.formats import read_dataset
from microsql.methods.core.fit import Fit
from microsql.methods.core.subsets import Source, Subset, Training
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.transfer.align import MIN_ALIGNED_SAMPLE_COUNT, Align, Placement, align_cohort
from microsql.methods.transfer.ranks import Ranks
from microsql.methods.transfer.signature import compute_raw_scores
from microsql.outcomes.auc import compute_balanced_accuracy, compute_one_versus_rest_auc

SOURCES = {
    "cohorts": "alizadeh bhattacharjee breast_tcga_pr cervical chiaretti headneck lymphocytes "
    "marfan ovary_schummer yeoh",
    "datasets": "colon dlbcl golub lung mll prostate srbct",
}
LABS = ("another batch", "another platform", "to two colours", "from two colours")
N_GENES, MAX_CLASS_COUNT, SMALLEST_CLASS, MIN_TEST_COUNT = 3000, 3, 18, 4


def load_cohorts(shared: Path) -> Iterator[tuple[Floats, Ints]]:
    """Logged values of the largest classes."""
    for directory, names in SOURCES.items():
        for path in (shared / directory / f"{name}.csv.gz" for name in names.split()):
            dataset = read_dataset(path, label="class")
            genes = [j for j, name in enumerate(dataset.features) if not name.startswith("clin_")]
            x = (
                Prepare()
                .transform_training(Training(Source(dataset.values[:, genes]), dataset.design))
                .x
            )
            sizes = np.bincount(dataset.codes)
            largest = np.argsort(-sizes)[:MAX_CLASS_COUNT]
            kept = np.isin(dataset.codes, largest[sizes[largest] >= SMALLEST_CLASS])
            y = np.unique(dataset.codes[kept], return_inverse=True)[1]
            if y.max():
                yield x[kept, :: 1 + len(genes) // N_GENES], y


def simulate_labs(x: Floats, y: Ints, lab: str, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Every sample as the training lab and as the other one would have measured it."""
    levels, sd, p = x.mean(axis=0), np.median(x.std(axis=0)), x.shape[1]
    errors = x - np.array([x[y == k].mean(axis=0) for k in np.unique(y)])[y]
    factor = 0.5 * rng.normal(size=len(x)) @ errors / np.sqrt(len(x))
    shifts = sd * rng.standard_t(4, (2, p))
    if lab == "another batch":
        return x, x + factor + 0.5 * shifts[0]
    gains = rng.lognormal(-0.2, 0.4, p) * (rng.random(p) > 0.15)
    new = (x - levels) * gains + rng.normal(0, 0.6 * sd, x.shape) + factor
    if lab == "to two colours":
        return x, new + 0.15 * levels + 1.2 * shifts[0]
    old = x - 0.85 * levels + shifts[1] if lab == "from two colours" else x
    return old, new + 0.8 * levels + 1.5 * shifts[0]


def run_trial(x: Floats, y: Ints, lab: str, rng: np.random.Generator) -> Iterator[dict]:
    """A row for the mixed cohort, and one for each class alone that is large enough."""
    halves = [np.array_split(rng.permutation(np.flatnonzero(y == k)), 2) for k in np.unique(y)]
    (old, new), train = simulate_labs(x, y, lab, rng), np.concatenate([half for _, half in halves])
    training = Training.from_arrays(old[train], y[train], len(halves))
    new = Ranks().apply_to(Ranks().fit_cached(training), Subset.from_unlabelled(new))
    fit = Align().fit(Ranks().transform_training(training))
    mixed = [
        half[: max(MIN_TEST_COUNT, int(len(half) * rng.uniform(0.3, 1)))] for half, _ in halves
    ]
    for rows in (np.concatenate(mixed), *(half for half, _ in halves)):
        if len(rows) >= MIN_ALIGNED_SAMPLE_COUNT:
            yield score_adjustments(fit, new[rows], y[rows]) | {"lab": lab}


def score_adjustments(fit: Fit, x: Floats, y: Ints) -> dict:
    """The scores of ranked samples under each adjustment. For one class, the share called right."""
    aligned, is_mixed = align_cohort(fit, x), len(set(y)) > 1
    row = {"is_mixed": is_mixed, "placement": int(aligned.placement)}
    for name, values in {"sample": x, "cohort": aligned.x}.items():
        scores = compute_raw_scores(fit, values) - fit["centres"].mean(axis=0)
        row[name] = float(compute_balanced_accuracy(y, scores.argmax(axis=1)))
        row[f"{name} AUC"] = compute_one_versus_rest_auc(y, scores) if is_mixed else None
    return row


def summarise(results: list[dict]) -> None:
    rows = pl.DataFrame(results, infer_schema_length=None)
    measures = ["sample AUC", "sample", "cohort AUC", "cohort"]
    print_row(["lab", "cohorts", *measures, "as one class", "refused", "doubted"], header=True)
    mixed = rows.filter("is_mixed")
    parts = {lab: own for (lab,), own in mixed.group_by("lab", maintain_order=True)}
    for name, own in (parts | {"all": mixed, "one class": rows.filter(is_mixed=False)}).items():
        counts = [(own["placement"] == p).sum() for p in Placement if p != Placement.MIXED]
        answered = own.filter(pl.col("placement") != Placement.UNCLEAR)
        print_row([name, len(own), *(answered[m].mean() or "" for m in measures), *counts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--repeats", type=int, default=4)
    options, rng = parser.parse_args(), np.random.default_rng(1)
    rows = [
        row
        for x, y in load_cohorts(options.shared)
        for lab in LABS * options.repeats
        for row in run_trial(x, y, lab, rng)
    ]
    summarise(rows)


if __name__ == "__main__":
    main()
