"""The accuracy of `auto`, `enet` and `forest` on real continuous and survival outcomes.

Each NAME.csv.gz has a row for each sample: `sample`, annotations that start with `clin_`, and the
genes. With `clin_target`, the score is the R2 of pooled predictions on five folds that keep each
`clin_patient` whole. With `clin_time` and `clin_event`, it is the C-index in each cohort after
training on the others whose names differ only after the last underscore, under both adjustments.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from benchmarks.common import print_row
from microsql.data.samples import Samples
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.subsets import Source, Subset
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.split import Split

Row = tuple[str, list[float]]


def select_genes(table: pd.DataFrame) -> np.ndarray:
    return np.ascontiguousarray(table.loc[:, ~table.columns.str.startswith("clin_")], float)


def score_continuous(table: pd.DataFrame, methods: list[str], seed: int) -> list[float]:
    patients = table.get("clin_patient", table.index.to_series()).astype(str)
    values, groups = table["clin_target"].to_numpy(float), pd.factorize(patients)[0]
    source = Source(select_genes(table), is_reused=True)
    data = Subset(source, Samples(ContinuousOutcome(values), groups))
    folds = GroupKFold(5, shuffle=True, random_state=seed).split(patients, groups=patients)
    splits = [Split(train, test, seed) for train, test in folds]
    observed = values[np.concatenate([split.test for split in splits])]
    results = fit_splits({method: build_pipeline(method, data) for method in methods}, data, splits)
    return [r2_score(observed, result.scores) for result in results.values()]


def score_family(tables: dict[str, pd.DataFrame], methods: list[str], seed: int) -> Iterator[Row]:
    pooled = pd.concat(tables, join="inner")
    cohorts = np.repeat(np.arange(len(tables)), [len(table) for table in tables.values()])
    time, event = (pooled[column].to_numpy(float) for column in ("clin_time", "clin_event"))
    outcome = SurvivalOutcome(time, event, cohorts=cohorts)
    data = Subset(Source(select_genes(pooled)), Samples(outcome, batches=cohorts, cohorts=cohorts))
    for index, name in enumerate(tables):
        split = Split(np.flatnonzero(cohorts != index), np.flatnonzero(cohorts == index), seed)
        pipelines = {
            (method, aligns): build_pipeline(
                method, data.take(split.train), PipelineOptions("ranks", aligns_cohort=aligns)
            )
            for method in methods
            for aligns in (False, True)
        }
        tested, results = outcome.take(split.test), fit_splits(pipelines, data, [split]).values()
        yield name, [tested.get_metrics()[0].compute(tested, one.predictions) for one in results]


def print_table(header: list[str], rows: list[Row]) -> None:
    if rows:
        print_row(header, header=True)
        for name, scores in [*rows, ("mean", np.mean([scores for _, scores in rows], axis=0))]:
            print_row([name, *scores])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--methods", nargs="+", default=["auto", "enet", "forest"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    methods, seed, rows, families = options.methods, options.seed, [], defaultdict(dict)
    for path in options.files:
        name, table = path.name.partition(".")[0], pd.read_csv(path, index_col=0, low_memory=False)
        if "clin_target" in table:
            rows.append((name, score_continuous(table, methods, seed)))
        else:
            families[name.rpartition("_")[0]][name] = table
    print_table(["R2", *methods], rows)
    header = [
        f"{method}, {adjustment}" for method in methods for adjustment in ("sample", "cohort")
    ]
    rows = [row for tables in families.values() for row in score_family(tables, methods, seed)]
    print_table(["C-index", *header], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
