"""Deriving the ensemble study's sub-bands and weights from the data sets in a warehouse."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import msgspec
import polars as pl

from microsql.errors import SettingError
from microsql.methods.ensembles.shipped import Choices
from microsql.resampling.engine import build_trial, get_full_training
from microsql.resampling.splitters.split import Split
from microsql.runner.local import create_worker_pool, limit_blas_threads
from microsql.runner.run import Progress
from microsql.studies.ensemble import MAIN_DATASETS, EnsembleStudy
from microsql.studies.ensemble_choices import FoldScores, choose, score_candidates
from microsql.warehouse.datasets import list_dataset_names, load_dataset
from microsql.warehouse.file import WarehouseFile


def derive_choices(
    file: WarehouseFile, specs: Sequence[str], out: Path | None, progress: Progress
) -> pl.DataFrame:
    if out is not None and (out.suffix != ".json" or not out.parent.is_dir()):
        raise SettingError(f"The output must be a .json file in a folder that exists, not {out}.")
    with file.open_for_reading() as connection:
        stored = list_dataset_names(connection)
        specs = specs or [spec for spec in MAIN_DATASETS if spec.partition(":")[0] in stored]
        datasets = {
            spec: load_dataset(connection, spec).select_labelled() for spec in sorted(set(specs))
        }
    if len(datasets) < 2:
        raise SettingError(
            f"Leaving one data set out needs at least two, but there are {len(datasets)}. "
            "Add the paper's with `fetch --all`, or name others with --dataset."
        )
    study = EnsembleStudy(["fi"])
    for name, dataset in datasets.items():
        study.plan(name, dataset)
    tasks = [(name, fold) for name in datasets for fold in study.folds(datasets[name]).values()]

    def score(task: tuple[str, Split]) -> FoldScores:
        dataset, split = datasets[task[0]], task[1]
        return score_candidates(
            build_trial(get_full_training(dataset), split), dataset.codes[split.test]
        )

    scores: dict[str, list[FoldScores]] = {name: [] for name in datasets}
    with limit_blas_threads(), create_worker_pool() as pool:
        for done, fold in enumerate(pool.map(score, tasks)):
            scores[tasks[done][0]].append(fold)
            progress((done + 1) / len(tasks))
        derived = [choose(scores, name, dataset) for name, dataset in datasets.items()]
        derived.append(choose(scores, None, None))
    if out is not None:
        _write(derived, out)
    return pl.DataFrame([asdict(choices) for choices in derived]).drop("samples", "derived_from")


def _write(derived: Sequence[Choices], out: Path) -> None:
    try:
        out.write_bytes(msgspec.json.format(msgspec.json.encode(derived)) + b"\n")
    except OSError as error:
        raise SettingError(f"Cannot write {out}: {error.strerror}.") from None
