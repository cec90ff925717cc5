"""Whether trained models refuse the right samples and give honest probabilities.

Each real data set is cut in two: by its `part`, else into alternate samples. A model of the first
half judges each sample of the second as it is, and after each change of scale.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from microsql.data.dataset import Dataset
from microsql.data.scale import infer_scale
from microsql.formats import read_dataset
from microsql.models.input_checks.overlap import match_training_samples
from microsql.models.model import TrainedModel
from microsql.models.prediction import screen_samples
from microsql.models.training import ModelOptions, train_model
from microsql.outcomes.predictions import Status

NOISE_METHODS = (
    "auto",
    "lda",
    "plog",
    "knn",
    "linsvm",
    "qda",
    "fisher(10)+blend",
    "fisher(50)+lda",
)
NOISE_SEEDS = 50


def standardize(x: np.ndarray) -> np.ndarray:
    centred = x - np.nan_to_num(x).mean(axis=0)
    return centred / np.maximum(np.nan_to_num(centred).std(axis=0), 1e-9)


CHANGES = {
    "unlogged": {
        "log2": lambda x: np.log2(np.maximum(x, 0.01 if np.nanmin(x) > 0 else 1)),
        "z-scores": standardize,
    },
    "logged": {
        "2^x": np.exp2,
        "log10 to log2": lambda x: x * np.log2(10),
        "log2 to log10": lambda x: x * np.log10(2),
    },
}


def split_in_halves(dataset: Dataset) -> tuple[Dataset, Dataset]:
    if "part" in dataset.sample_annotations:
        return dataset.filter_samples("part", ["train"]), dataset.filter_samples("part", ["test"])
    rows = range(len(dataset.samples))
    return dataset.take(rows[::2]), dataset.take(rows[1::2])


def count_refusals(model: TrainedModel, x: np.ndarray) -> str:
    """How many samples are refused when each comes alone, and whether the whole file is."""
    is_refused = screen_samples(model, x) == Status.WRONG_SCALE
    return f"{is_refused.sum()}{' and the file' * bool(is_refused.mean() > 0.5)}"


def iter_scale_versions(directory: Path) -> Iterator[tuple[str, Dataset]]:
    """Each data set, and an unlogged one also as log ratios, where a base is hardest to tell."""
    for path in sorted(directory.glob("*.csv.gz")):
        name, dataset = path.name.partition(".")[0], read_dataset(path)
        yield name, dataset
        if infer_scale(dataset.values) != "log":
            logged = CHANGES["unlogged"]["log2"](dataset.values)
            yield f"{name} as ratios", replace(dataset, values=logged - np.nanmean(logged, axis=0))


def measure_scale_check(directory: Path) -> None:
    print("| data set | new samples | refused | unlike | seen | refused on another scale |")
    print("|---|---|---|---|---|---|")
    for title, dataset in iter_scale_versions(directory):
        old, new = split_in_halves(dataset)
        model = train_model(old, title, "auto")
        novel = (screen_samples(model, new.values) == Status.OUT_OF_DISTRIBUTION).sum()
        seen = (match_training_samples(model, new.values) >= 0).sum()
        changes = CHANGES["logged" if model.description.scale == "log" else "unlogged"]
        refused = ", ".join(
            f"{name} {count_refusals(model, change(new.values))}"
            for name, change in changes.items()
        )
        counts = (
            len(new.samples),
            count_refusals(model, new.values),
            novel,
            seen,
            refused,
        )
        print(f"| {title} | {' | '.join(map(str, counts))} |")


def measure_calibration_on_noise() -> None:
    print("\n| method | Brier score above the prior's, on noise of 40 x 2,000 |\n|---|---|")
    rng = np.random.default_rng(0)
    samples, features = (tuple(map(str, range(n))) for n in (40, 2000))
    for method in NOISE_METHODS:
        excess = []
        for seed in range(NOISE_SEEDS):
            noise = Dataset(rng.normal(size=(40, 2000)), samples, features, ("a", "b") * 20)
            model = train_model(noise, "noise", method, ModelOptions(seed))
            excess.append(
                np.mean(
                    (model.predict_unchecked(rng.normal(size=(100, 2000))).probabilities - 0.5) ** 2
                )
            )
        print(f"| `{method}` | {np.mean(excess):.4f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/datasets"))
    parser.add_argument("--noise", action="store_true", help="Also judge probabilities on noise.")
    given = parser.parse_args()
    measure_scale_check(given.data)
    if given.noise:
        measure_calibration_on_noise()


if __name__ == "__main__":
    main()
