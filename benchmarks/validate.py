"""`validate` on the shared cohorts, through the commands, beside the peers' scores and time.

accuracy  every ordered pair of each family, with `run validate`
predict   the same pairs with `train --genes-in` and `predict`
classes   the same pairs, and each class of the tested cohort alone, under the test for one class
time      the five tb cohorts beside the glmnet script; --fits 4 takes under a minute
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from runpy import run_path

import numpy as np
import polars as pl

import microsql
from benchmarks.common import print_row
from benchmarks.other_labs import score_adjustments, summarise
from microsql.api import Warehouse
from microsql.jobs.cohorts import find_shared_genes
from microsql.methods.core.subsets import Source, Training
from microsql.methods.transfer.align import MIN_ALIGNED_SAMPLE_COUNT, Align
from microsql.methods.transfer.ranks import Ranks
from microsql.warehouse.datasets import load_dataset
from microsql.warehouse.file import WarehouseFile

CLI = Path(__file__).parent.parent / "cli.py"
CHOSEN_ON = ("aml", "breastsig", "prostate", "tb")
KEPT_ASIDE = ("breaster", "msi500")
MEASURES = ("auc", "balanced_accuracy")
PEERS = {"sample": "rank", "cohort": "cohort_z"}


def ingest_family(warehouse: Warehouse, directory: Path, family: str) -> list[str]:
    paths = sorted(directory.glob(f"{family}_*.csv.gz"))
    stored = warehouse.datasets()["dataset"].to_list() if warehouse.path.exists() else []
    for path in paths:
        if path.name.split(".")[0] not in stored:
            header = pl.read_csv(path, has_header=False, n_rows=1, infer_schema=False).row(0)
            warehouse.ingest(path, annotations=[c for c in header if c.startswith("clin_")])
    return [path.name.split(".")[0] for path in paths]


def score_by_study(warehouse: Warehouse, names: list[str]) -> pl.DataFrame:
    run = warehouse.run("validate", datasets=names, settings={"folds": 2})
    scores = warehouse.sql(f"from cohort_validation where run_id = {run.run_id}")
    return scores.filter(pl.col("trained_on").is_in(names))


def score_by_predict(warehouse: Warehouse, names: list[str]) -> pl.DataFrame:
    """With no option that a user would not think of. A refused pair stops the benchmark."""
    runs, uncalled, n_portable = [], 0, 0
    for old, new in permutations(names, 2):
        receipt = warehouse.train(old, name="model", genes_in=new, replace=True)
        predictions = [
            warehouse.predict("model", dataset=new, adjust=adjustment) for adjustment in PEERS
        ]
        runs += [prediction.run_id for prediction in predictions]
        uncalled += predictions[0].samples["predicted"].null_count()
        n_portable += "portable" in receipt.details
    print(f"{n_portable} of {len(runs) // 2} models are portable; {uncalled} samples got no call")
    return warehouse.sql("from cohort_validation").filter(pl.col("run_id").is_in(runs))


def measure_one_class(warehouse: Warehouse, names: list[str]) -> list[dict]:
    """How `cohort` takes each tested cohort, and each of its classes alone."""
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        cohorts = {name: load_dataset(connection, name) for name in names}
    rows = []
    for old, new in permutations(names, 2):
        genes, y = (
            find_shared_genes({name: cohorts[name] for name in (old, new)}),
            cohorts[new].codes,
        )
        training = Training(Source(genes.gather_values({old: cohorts[old]})), cohorts[old].design)
        x = Ranks().apply(Ranks().fit_cached(training), genes.gather_values({new: cohorts[new]}))
        fit = Align().fit(Ranks().transform_training(training))
        for kept in (y >= 0, *(y == k for k in np.unique(y))):
            if kept.sum() >= MIN_ALIGNED_SAMPLE_COUNT:
                rows.append(score_adjustments(fit, x[kept], y[kept]) | {"lab": old.split("_")[0]})
    return rows


def compare(scores: pl.DataFrame, directory: Path) -> None:
    peers = pl.read_csv(directory / "peers_across.csv")
    family = pl.col("tested_on").str.split("_").list.first()
    parts = {name: [name] for name in scores.select(family).to_series().unique().sort()}
    parts |= {"chosen on": list(CHOSEN_ON), "kept aside": list(KEPT_ASIDE), "all": list(parts)}
    columns = [
        "family",
        "adjustment",
        "pairs",
        "AUC",
        "balanced",
        "glmnet's",
        "",
        "0.2.0's auto",
        "",
    ]
    print_row([*columns, "left out"], header=True)
    for name, families in parts.items():
        for adjustment, prefix in PEERS.items():
            own = scores.filter(family.is_in(families), adjustment=adjustment)
            theirs = peers.join(own, ["trained_on", "tested_on"], "semi")
            tables = [own, *(theirs.filter(method=f"{prefix}+{m}") for m in ("glmnet", "auto"))]
            if len(own):
                means = [table[measure].mean() for table in tables for measure in MEASURES]
                print_row([name, adjustment, len(own), *means, own["n_shared"].sum()])


def time_call(work: Callable[[], object]) -> np.ndarray:
    """Wall and CPU seconds, with those of child processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return np.array([time.perf_counter() - wall, sum(os.times()[:4]) - cpu])


def compare_speed(warehouse: Warehouse, directory: Path, n_fits: int) -> None:
    """Neither side's reading of the files is timed. Ours also pools, and cross-validates each."""
    names = ingest_family(warehouse, directory, "tb")
    command = [sys.executable, str(CLI), "run", "validate", "--again", "--db", str(warehouse.path)]
    command += [word for name in names for word in ("--dataset", name)]
    ours = min(
        (
            time_call(lambda: subprocess.run(command, check=True, capture_output=True))
            for _ in range(2)
        ),
        key=sum,
    )
    script = run_path(str(directory / "peer_scores.py"))
    tables = {name: script["load"](directory / f"{name}.csv.gz") for name in names}
    cohorts = {name: (script["logged"](values), y) for name, (values, y, _) in tables.items()}
    fits = [
        (*pair, adjustment)
        for pair in permutations(names, 2)
        for adjustment in script["ADJUSTMENTS"].values()
    ]
    chosen = [fits[i] for i in np.random.default_rng(0).permutation(len(fits))[:n_fits]]

    def run_glmnet() -> None:
        for old, new, adjust in chosen:
            (a, ya), (b, yb) = cohorts[old], cohorts[new]
            genes = a.columns.intersection(b.columns)
            x = np.vstack([adjust(values[genes].to_numpy()) for values in (a, b)])
            y = np.unique(np.r_[ya, yb], return_inverse=True)[1]
            script["in_r"]("enet", x, y, np.repeat([0, 1], [len(a), len(b)]))

    theirs = time_call(run_glmnet) * len(fits) / len(chosen)
    print_row(
        ["seconds", "validate", f"glmnet, from {len(chosen)} of {len(fits)} fits", "ratio"],
        header=True,
    )
    for clock, own, other in zip(("wall", "CPU"), ours, theirs, strict=True):
        print_row([clock, own, other, other / own])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=["accuracy", "predict", "classes", "time"])
    parser.add_argument("--data", type=Path, default=Path("../shared/cohorts"))
    parser.add_argument("--families", nargs="+", default=[*CHOSEN_ON, *KEPT_ASIDE])
    parser.add_argument(
        "--fits", type=int, default=40, help="How many of glmnet's 40 fits to time."
    )
    parser.add_argument("--db", type=Path, help="A warehouse that keeps the cohorts between runs.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        warehouse = microsql.open(options.db or Path(scratch, "cohorts.duckdb"))
        if options.what == "time":
            compare_speed(warehouse, options.data, options.fits)
            return
        if options.what == "classes":
            families = [ingest_family(warehouse, options.data, name) for name in options.families]
            summarise([row for names in families for row in measure_one_class(warehouse, names)])
            return
        score = score_by_study if options.what == "accuracy" else score_by_predict
        scores = [
            score(warehouse, ingest_family(warehouse, options.data, f)) for f in options.families
        ]
        compare(pl.concat(scores), options.data)


if __name__ == "__main__":
    main()
