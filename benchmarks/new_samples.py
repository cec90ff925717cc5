"""Whether `predict` can be believed on samples from other labs, of other tissues, or of one class.

labs: portable models on the 56 ordered pairs of six families. tissues: breast models on other
tissues and noise. related: tumour-only models on normal tissue, and ordinary models on their own
kind. intervals: the coverage of 90% prediction intervals. All need the shared data.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import print_row
from microsql.data.dataset import Dataset
from microsql.data.labelling.options import Labelling
from microsql.errors import DataError
from microsql.formats.matrix import Hints
from microsql.formats.read import read
from microsql.jobs.cohorts import find_shared_genes, pool_cohorts
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.models.cohort_adjustment import score_cohort
from microsql.models.model import TrainedModel
from microsql.models.prediction import NewSamples, predict_samples
from microsql.models.training import ModelOptions, train_model
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.predictions import Predictions, Status

FAMILIES = {
    "tb": "london southafrica india brazil berry",
    "prostate": "yu lapointe tomlins",
    "breastsig": "vdx nki expo",
    "breaster": "scanb tcga bild sotiriou",
    "aml": "verhaak balgobind mile",
    "msi500": "denmark australia japan",
}
BREAST_COHORTS = (
    "breastsig_vdx breastsig_expo breastsig_nki breaster_tcga breaster_bild breaster_scanb"
)
OTHER_TISSUES = "chiaretti tb_london dlbcl_chop aml_verhaak lymphocytes gastric_kosin"
NORMAL_TISSUES = {
    "bhattacharjee": (("AD", "SQ"), "NL"),
    **{
        f"prostate_{lab}": (("Metastasis", "Primary"), "Normal")
        for lab in FAMILIES["prostate"].split()
    },
}
OWN_KIND = (
    "breaster_bild breaster_tcga aml_mile msi500_denmark "
    "gastric_acrg melanoma_liu latent_tb pancreas_tcga yeoh garber"
)
CONTINUOUS = (
    "breast_age gdsc_mek_inhibitor gestational_age liver_toxicity nci60_doubling_time "
    "nci60_erlotinib nci60_topotecan labor_train_metabolomics"
)
LOCAL_SAMPLE_COUNT, DRAW_COUNT = 30, 20
TARGET = ThresholdTarget("sensitivity", 0.9)


@cache
def load_cohort(shared: Path, name: str) -> Dataset:
    (path,) = shared.glob(f"*/{name}.csv.gz")
    is_continuous = path.parent.name == "outcomes"
    labelling = Labelling(target="clin_target") if is_continuous else Labelling(label="class")
    dataset = read(path, None, labelling, Hints(), require_labels=True).dataset
    # A column of numbers among the annotations may have been read as a gene.
    genes = [j for j, name in enumerate(dataset.features) if not name.startswith("clin_")]
    return dataset.keep_genes(genes)


def train_portable(cohorts: dict[str, Dataset], new: Dataset) -> tuple[TrainedModel, NewSamples]:
    """A model on the genes that `new` has too, and the samples of `new` as it takes them."""
    genes = find_shared_genes(cohorts | {"new": new})
    model = train_model(
        pool_cohorts(cohorts, genes, ()), "", "auto", ModelOptions(is_portable=True)
    )
    return model, NewSamples.from_values(genes.gather_values({"new": new}))


def count_confident(probabilities: np.ndarray, codes: np.ndarray) -> list[float]:
    """The samples, those at p >= 0.9, the wrong ones among those, and the summed log loss."""
    is_confident, own = (
        probabilities.max(axis=1) >= 0.9,
        probabilities[np.arange(len(codes)), codes],
    )
    return [len(codes), is_confident.sum(), (is_confident & (own < 0.5)).sum(), -np.log(own).sum()]


def iter_local_sensitivities(scores: np.ndarray, codes: np.ndarray) -> Iterator[float]:
    """On the other samples, of thresholds that are set on random local ones."""
    rng, rule = np.random.default_rng(0), DecisionRule(TARGET, 1)
    predictions = Predictions(scores, np.zeros(len(codes), dtype=int), scores)
    for _ in range(DRAW_COUNT):
        local, rest = np.split(rng.permutation(len(codes)), [LOCAL_SAMPLE_COUNT])
        if np.bincount(codes[local], minlength=2).min() >= 5 and codes[rest].any():
            fit = rule.fit_small_sample(predictions.take(local), ClassOutcome(codes[local], 2))
            yield rule.apply(
                fit, predictions.take(rest[codes[rest] == 1]), 0
            ).predicted_class.mean()


def measure_labs(shared: Path) -> None:
    totals, sensitivities = defaultdict(list), []
    for family, labs in FAMILIES.items():
        for old, new in permutations(
            (load_cohort(shared, f"{family}_{lab}") for lab in labs.split()), 2
        ):
            model, samples = train_portable({"old": old}, new)
            predictions = predict_samples(model, samples)
            is_ok, scores = (
                predictions.status == Status.OK,
                model.pipeline.score(model.fit, samples.values),
            )
            row = [len(is_ok), *count_confident(predictions.probabilities[is_ok], new.codes[is_ok])]
            totals[family].append(row)
            totals["all"].append(row)
            totals["all, without the lab shift"].append(
                [len(is_ok), *count_confident(scores, new.codes)]
            )
            if len(new.classes) == 2:
                sensitivities += iter_local_sensitivities(scores, new.codes)
            for code in range(len(new.classes)):
                rows = np.flatnonzero(new.codes == code)
                try:
                    scored, _ = score_cohort(model, samples.take(rows), is_mixed=False)
                except DataError:
                    continue
                for name, is_mixed in (("one class, aligned", False), ("one class, --mixed", True)):
                    aligned = scored.postprocess(model, is_aligned=True, is_mixed=is_mixed)
                    kept = aligned.probabilities[aligned.status == Status.OK]
                    totals[name].append(
                        [len(rows), *count_confident(kept, np.full(len(kept), code))]
                    )
    print_row(
        ["pairs", "samples", "withheld", "at p >= 0.9", "of those, wrong", "log loss"], header=True
    )
    for name, rows in totals.items():
        n, predicted, confident, wrong, loss = np.sum(rows, axis=0)
        print_row(
            [
                name,
                int(n),
                1 - predicted / n,
                confident / n,
                wrong / max(confident, 1),
                loss / predicted,
            ]
        )
    print(f"Recalibrated sensitivity: {np.mean(sensitivities):.3f} ({len(sensitivities)} draws)")


def measure_tissues(shared: Path) -> None:
    print_row(["withheld by the model of", *OTHER_TISSUES.split(), "all", "noise"], header=True)
    rng = np.random.default_rng(0)
    for name in BREAST_COHORTS.split():
        flags = []
        for other in OTHER_TISSUES.split():
            model, samples = train_portable(
                {name: load_cohort(shared, name)}, load_cohort(shared, other)
            )
            flags.append(predict_samples(model, samples).status != Status.OK)
        noise = rng.normal(size=(100, samples.values.shape[1])) + np.repeat([0, 8], 50)[:, None]
        flags += [
            np.concatenate(flags),
            predict_samples(model, NewSamples.from_values(noise)).status != Status.OK,
        ]
        print_row([name, *map(np.mean, flags)])


def count_withheld(model: TrainedModel, values: np.ndarray) -> int:
    return np.count_nonzero(predict_samples(model, NewSamples.from_values(values)).status)


def measure_related(shared: Path) -> None:
    print_row(
        ["model", "new samples", "count", "withheld", "if half were a dropped class"], header=True
    )
    for name, (classes, normal) in NORMAL_TISSUES.items():
        dataset = load_cohort(shared, name)
        tumours, normals = (
            dataset.filter_samples("class", classes),
            dataset.filter_samples("class", [normal]).values,
        )
        informed = sum(
            count_withheld(
                train_model(
                    tumours, name, "auto", ModelOptions(excluded_classes=[normals[half::2]])
                ),
                normals[1 - half :: 2],
            )
            for half in (0, 1)
        )
        print_row(
            [
                name,
                normal,
                len(normals),
                count_withheld(train_model(tumours, name, "auto"), normals),
                informed,
            ]
        )
    chop, rchop = (load_cohort(shared, f"dlbcl_{name}") for name in ("chop", "rchop"))
    print_row(
        [
            "dlbcl_chop",
            "dlbcl_rchop",
            len(rchop.samples),
            count_withheld(train_model(chop, "", "auto"), rchop.values),
            "",
        ]
    )
    counts = []
    for name in OWN_KIND.split():
        dataset = load_cohort(shared, name)
        order = np.argsort(dataset.codes, kind="stable")
        old, new = order[np.arange(len(order)) % 3 > 0], order[::3]
        counts.append(
            [
                len(new),
                count_withheld(
                    train_model(dataset.take(old.tolist()), name, "auto"), dataset.values[new]
                ),
            ]
        )
    print_row(
        [f"{len(counts)} cohorts", "their held-out third", *np.sum(counts, axis=0).tolist(), ""]
    )


def measure_intervals(shared: Path) -> None:
    print_row(["data set", "predicted", "coverage"], header=True)
    pooled = []
    for name in CONTINUOUS.split():
        dataset, hits = load_cohort(shared, name), []
        if patients := dataset.sample_annotations.get("clin_patient"):
            dataset = replace(dataset, groups=patients)
        units = dataset.design.units
        folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % 4
        for fold in range(4):
            model = train_model(dataset.take(np.flatnonzero(folds != fold).tolist()), name, "auto")
            predictions = predict_samples(
                model, NewSamples.from_values(dataset.values[folds == fold])
            )
            observed = dataset.outcome.values[folds == fold]
            hits += list(
                ((predictions.low <= observed) & (observed <= predictions.high))[
                    predictions.status == Status.OK
                ]
            )
        print_row([name, f"{len(hits)} of {len(units)}", np.mean(hits)])
        pooled += hits
    print_row(["all", len(pooled), np.mean(pooled)])


PARTS = {
    "labs": measure_labs,
    "tissues": measure_tissues,
    "related": measure_related,
    "intervals": measure_intervals,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(PARTS))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    options = parser.parse_args()
    with threadpool_limits(1):
        PARTS[options.part](options.shared)


if __name__ == "__main__":
    main()
