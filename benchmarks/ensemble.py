"""Each family of the ensemble study, and the whole, beside a script on the usual libraries.

Both sides compute the same outer and inner folds on one core. To keep it short, only the first
fold of two data sets is run, and the peer runs 3 of an ensemble's 50 draws and is charged for 50.
A family's time includes preparing the fold, on both sides. The last column counts the test scores
whose signs agree, for the methods that draw no random members. `fv` has no peer, and is left out.
"""

import argparse
import time
import warnings
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.common import as_dataset, simulate_cohort
from benchmarks.peers.ensemble import PeerFold
from benchmarks.peers.selectors import SELECTORS
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.resampling.engine import build_trial, get_full_training
from microsql.studies.ensemble import EnsembleStudy

WHOLE = "whole study"
FAMILIES = {
    **{name: (name,) for name in SELECTORS},
    "transforms": ("lle", "olda", "onpp", "npe"),
    "wavelets": ("tw", "oldtw", "liu2"),
    "subspaces": ("rs",),
    "lbp": ("lu", "lr"),
    "lpq": ("lp3", "lp5"),
    "lqp": ("lqpu", "lqpr"),
}
FUSIONS = ("fus", "wf")


def select_methods(family: str) -> list[str]:
    every = EnsembleStudy.default_methods
    stems = chain(*FAMILIES.values(), FUSIONS) if family == WHOLE else FAMILIES[family]
    requested = set(stems)
    return [name for name in every if name.split("_")[0] in requested]


def run_fold(family: str, dataset: Dataset, fold: int) -> tuple[float, pl.DataFrame]:
    study = EnsembleStudy(select_methods(family))
    by_methods = {task.methods: task for task in study.plan("data", dataset)}
    tasks = [replace(task, places=((0, fold),)) for task in by_methods.values()]
    start = time.thread_time()
    rows = [study.compute(task, dataset)["fold_scores"] for task in tasks]
    return time.thread_time() - start, pl.concat(rows)


def run_peer_fold(dataset: Dataset, fold: int) -> PeerFold:
    peer = PeerFold(
        build_trial(get_full_training(dataset), EnsembleStudy().folds(dataset)[0, fold])
    )
    for work in (peer.selectors, peer.transforms, peer.wavelets, peer.subspaces, peer.textures):
        work()
    return peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/datasets"))
    parser.add_argument("--datasets", nargs="+", default=["cns", "prostate"], help="of two classes")
    parser.add_argument("--folds", type=int, default=1, help="how many of the ten to run")
    parser.add_argument("--shape", nargs=2, type=int, help="or simulate: samples, genes")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.shape:
        datasets = [as_dataset(*simulate_cohort(*options.shape, 2)[:2])]
    else:
        datasets = [read_dataset(options.data / f"{name}.csv.gz") for name in options.datasets]
    ours, theirs, agreeing, compared = Counter(), Counter(), Counter(), Counter()
    with threadpool_limits(1):
        run_fold(WHOLE, datasets[0].take(range(0, len(datasets[0].samples), 5)), 0)
        for dataset, fold in ((d, fold) for d in datasets for fold in range(options.folds)):
            peer = run_peer_fold(dataset, fold)
            theirs[WHOLE] += peer.seconds.total()
            for family in [*FAMILIES, WHOLE]:
                seconds, rows = run_fold(family, dataset, fold)
                ours[family] += seconds
                if family != WHOLE:
                    theirs[family] += peer.seconds[family] + peer.seconds["preparation"]
                for name in peer.scores.keys() & set(select_methods(family)):
                    scores = rows.filter(method=name)["scores"].list.last().to_numpy()
                    agreeing[family] += np.sum((scores > 0) == (peer.scores[name] > 0))
                    compared[family] += len(scores)
    print("| family | ours, s | peer, s | ratio | same sign |\n|---|---|---|---|---|")
    for family, seconds in ours.items():
        same = f"{agreeing[family]} of {compared[family]}" if compared[family] else ""
        ratio = theirs[family] / seconds
        print(f"| {family} | {seconds:.2f} | {theirs[family]:.2f} | {ratio:.1f}x | {same} |")


if __name__ == "__main__":
    main()
