"""The C-index of `cox` beside glmnet's Cox model, on the same folds of cohorts with follow-up.

    python -m benchmarks.prognosis rosenwald dlbcl_chop    # or --all, which takes minutes

It needs R with glmnet. `auto` sees only the class at the horizon.
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.common import print_row
from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.data.labelling.assignment import apply_labelling
from microsql.data.labelling.options import Labelling
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.formats import read_dataset
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.resolve import resolve
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.survival import C_INDEX
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.censored import with_censored
from microsql.resampling.splitters.folds import split_k_fold
from microsql.resampling.splitters.split import Split

COHORTS = (
    *("breast_chemo", "breast_clarke", "breaster_bild", "breaster_scanb", "breaster_sotiriou"),
    *("breastsig_nki", "breastsig_vdx", "dlbcl_chop", "dlbcl_rchop", "gastric_acrg"),
    *("gastric_kosin", "melanoma_gide", "melanoma_liu", "melanoma_vanallen", "pancreas_tcga"),
    *("rosenwald", "urothelial_imvigor"),
)


def load_followed_cohort(directory: Path, name: str) -> Dataset:
    """The horizon is the time by which two thirds of the events came."""
    dataset = read_dataset(directory / f"{name}.csv.gz", label="class")
    facts = zip(
        *(dataset.sample_annotations[key] for key in ("clin_time", "clin_event")), strict=True
    )
    times = [float(time) for time, event in facts if time and event and float(event)]
    labelling = Labelling(time="clin_time", event="clin_event", horizon=np.quantile(times, 2 / 3))
    return apply_labelling(dataset, labelling, []).select_usable()


def predict_risks(method: str, dataset: Dataset, splits: list[Split]) -> tuple[Floats, float]:
    start, risk = time.process_time(), np.empty(len(dataset.samples))
    scores = fit_splits({0: resolve(method)}, get_full_training(dataset), splits)[0].scores
    risk[np.concatenate([split.test for split in splits])] = scores[:, 0]
    return risk, time.process_time() - start


def predict_glmnet_risks(alpha: str, dataset: Dataset, splits: list[Split]) -> tuple[Floats, float]:
    x, folds = (
        Prepare().choose(get_full_training(dataset)).apply(dataset.values),
        np.empty(len(dataset.samples)),
    )
    for number, split in enumerate(splits):
        folds[split.test] = number
    facts = {
        "time": dataset.design.outcome.survival.time,
        "event": dataset.design.outcome.survival.event,
        "fold": folds,
    }
    with TemporaryDirectory() as directory:
        fill_missing(x, compute_observed_means(x)).tofile(Path(directory, "x.bin"))
        pl.DataFrame(facts).write_csv(Path(directory, "facts.csv"))
        script = Path(__file__).parent / "peers" / "cox.R"
        subprocess.run(["Rscript", script, directory, alpha], check=True, capture_output=True)
        seconds, *risk = np.fromfile(Path(directory, "risk.bin"))
    return np.array(risk), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["breastsig_nki", "pancreas_tcga"])
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--alpha", nargs="*", default=["0.5"], help="0 is ridge, and slow.")
    parser.add_argument("--data", type=Path, default=Path("../shared/cohorts"))
    options, rows = parser.parse_args(), []
    models = ["cox", "auto", *(f"glmnet, alpha {alpha}" for alpha in options.alpha)]
    print_row(["cohort", *models, *(f"CPU s, {model}" for model in models)], header=True)
    for name in COHORTS if options.all else options.names:
        dataset = load_followed_cohort(options.data, name)
        labelled = dataset.drop_censored()
        samples = dataset.design
        splits = list(with_censored(split_k_fold(labelled.design, 5, 1, 0), samples, 0).values())
        classed = [
            split._replace(train=split.train[samples.y[split.train] >= 0]) for split in splits
        ]
        results = [
            predict_risks("prepare+cox", dataset, splits),
            predict_risks("auto", dataset, classed),
        ]
        results += [predict_glmnet_risks(alpha, dataset, splits) for alpha in options.alpha]
        pairs = np.array(
            [
                [
                    np.hstack(
                        C_INDEX.count(
                            samples.outcome.survival.take(s.test),
                            Predictions.from_scores(risk[s.test, None], "survival"),
                        )
                    )
                    for s in splits
                ]
                for risk, _ in results
            ]
        ).sum(axis=1)
        rows.append([*pairs[:, 0] / pairs[:, 1], *(seconds for _, seconds in results)])
        print_row([name, *rows[-1]])
    print_row(["mean", *np.mean(rows, axis=0)])


if __name__ == "__main__":
    main()
