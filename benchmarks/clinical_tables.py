"""False alarms of the tests in the clinical tables, on a real matrix.

    python -m benchmarks.clinical_tables COHORT.csv.gz [REPLICATES]

The outcome is simulated from a covariate alone, for the test of the gene score, or also from the
genes, for the tests of subgroups and of proportional hazards. Subgroups are drawn at random.
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl

from microsql.analyses.clinical_tables.characteristics import Characteristic
from microsql.analyses.clinical_tables.multivariable import PROPORTIONALITY, tabulate_effects
from microsql.analyses.clinical_tables.scores import HeldOutScores
from microsql.analyses.clinical_tables.subgroups import tabulate_subgroups
from microsql.arrays import Floats
from microsql.data.clinical import FollowUp
from microsql.data.covariates import with_covariates
from microsql.data.dataset import Dataset
from microsql.findings import SIGNIFICANCE
from microsql.formats import read_dataset
from microsql.methods.builder import build_pipeline
from microsql.resampling.engine import get_full_training
from microsql.resampling.rows import compute_fold_rows, get_prediction_table
from microsql.resampling.splitters.folds import split_k_fold

GENE_COUNT = 500
SUBGROUP_VARIABLE_COUNT = 4


def simulate_outcome(cohort: Dataset, kind: str, signal: Floats, seed: int) -> Dataset:
    rng, n = np.random.default_rng(seed), len(signal)
    age = rng.normal(size=n)
    predictor = signal + age / 2
    death, last_visit = rng.exponential(np.exp(-predictor)), rng.uniform(0, 3, n)
    columns = {"age": age, "dose": predictor + rng.normal(size=n)}
    columns |= {"time": np.minimum(death, last_visit), "event": 1 * (death <= last_visit)}
    labels = np.where(predictor + rng.logistic(size=n) > 0, "case", "control").tolist()
    dataset = replace(
        cohort,
        labels=tuple(labels) if kind == "class" else (None,) * n,
        sample_annotations={name: tuple(map(str, values)) for name, values in columns.items()},
        follow_up=FollowUp("time", "event", None) if kind == "survival" else None,
        target="dose" if kind == "continuous" else None,
    )
    return with_covariates(dataset, ["age"])


def cross_validate(dataset: Dataset, seed: int) -> HeldOutScores:
    methods = {"auto": build_pipeline("auto", get_full_training(dataset))}
    rows = compute_fold_rows(methods, dataset, split_k_fold(dataset.design, 5, 1, seed))
    frame, score = rows[get_prediction_table(dataset)], pl.col("scores").list.get(0)
    label = next(iter(dataset.classes), None)
    return HeldOutScores.from_frame(dataset, frame, score, label, is_cross_validated=True)


def main(path: str, replicate_count: str = "100") -> None:
    cohort = read_dataset(path)
    cohort = cohort.keep_genes(np.argsort(-cohort.values.var(axis=0))[:GENE_COUNT].tolist())
    component = np.linalg.svd(cohort.values - cohort.values.mean(axis=0), False)[0][:, 0]
    rng, results = np.random.default_rng(0), []
    for kind in ("class", "survival", "continuous"):
        for seed in range(int(replicate_count)):
            null, real = (
                cross_validate(simulate_outcome(cohort, kind, signal, seed), seed)
                for signal in (0 * component, component / component.std())
            )
            variables = [
                Characteristic(str(index), 1.0 * (rng.random(len(component)) < 0.4), ("a", "b"))
                for index in range(SUBGROUP_VARIABLE_COUNT)
            ]
            subgroups = tabulate_subgroups(real, variables).filter(subgroup="a")
            p_values = {
                "gene score": tabulate_effects(null).filter("is_score")["p_value"],
                "proportional hazards": tabulate_effects(real)[PROPORTIONALITY],
                "subgroups": subgroups["heterogeneity_p_value"],
            }
            results += [
                (kind, test, p < SIGNIFICANCE)
                for test, column in p_values.items()
                for p in column.drop_nulls()
            ]
    table = pl.DataFrame(results, ["outcome", "test", "is_alarm"], orient="row")
    print(table.group_by("test", "outcome").agg(pl.len(), pl.mean("is_alarm")).sort(pl.all()))


if __name__ == "__main__":
    main(*sys.argv[1:])
