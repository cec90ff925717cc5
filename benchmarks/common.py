"""Data, and the printing of tables, for several of the scripts."""

import argparse
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from microsql.analyses.task import Rows, concatenate_rows
from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.studies.base import Study
from microsql.warehouse.engine import open_in_memory
from microsql.warehouse.frames import read_frame
from microsql.warehouse.schema import upgrade_schema
from microsql.warehouse.sql_files import query


def build_data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/datasets"))
    return parser


def load_real_dataset(directory: Path, spec: str) -> Dataset:
    name, _, part = spec.partition(":part=")
    dataset = read_dataset(directory / f"{name}.csv.gz", label="class")
    return dataset.filter_samples("part", [part]) if part else dataset


def read_shared_cohort(path: Path) -> Dataset:
    """With its column `class` as the labels, or without any in the directory `outcomes`."""
    if path.parent.name != "outcomes":
        return read_dataset(path, label="class")
    dataset = read_dataset(path)
    return replace(dataset, labels=(None,) * len(dataset.samples), follow_up=None, target=None)


def simulate_cohort(n: int, p: int, n_classes: int, seed: int = 0) -> tuple[Floats, Ints, Floats]:
    """Training samples, their classes, and test samples. Each class raises ten genes."""
    rng = np.random.default_rng(seed)
    y = np.arange(n * 3 // 2) % n_classes
    x = rng.normal(size=(len(y), p)) + (np.arange(p) // 10 == y[:, None])
    return x[:n], y[:n], x[n:]


def as_dataset(x: Floats, y: Ints, groups: Ints | None = None) -> Dataset:
    return Dataset(
        values=x,
        samples=tuple(f"s{i}" for i in range(len(y))),
        features=tuple(f"g{j}" for j in range(x.shape[1])),
        labels=tuple(f"c{k}" for k in y),
        groups=None if groups is None else tuple(map(str, groups)),
    )


@cache
def get_empty_tables() -> Rows:
    """Each result table of a warehouse, without rows."""
    with open_in_memory() as connection:
        upgrade_schema(connection)
        names = connection.execute(query("run_tables")).fetchall()
        return {name: read_frame(connection, f"from _store.{name} limit 0") for (name,) in names}


def run_in_memory(study: Study, datasets: Mapping[str, Dataset]) -> Rows:
    """The rows of a run on one data set, or of `validate`, without a warehouse."""
    name, dataset = next(iter(study.take_inputs(datasets).items()))
    rows = concatenate_rows(*(study.compute(task, dataset) for task in study.plan(name, dataset)))

    def read_stored(table: str) -> pl.DataFrame:
        return concatenate_rows({table: get_empty_tables()[table]}, rows)[table]

    summaries = study.finish(name, dataset, read_stored)
    # The study's own findings come first, before those of single cohorts.
    return get_empty_tables() | concatenate_rows(summaries, rows)


def evaluate(study: Study, dataset: Dataset) -> Rows:
    return run_in_memory(study, {"data": dataset.select_usable()})


def print_row(cells: Iterable[object], *, header: bool = False) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |" + ("\n" + "|---" * len(texts) + "|") * header, flush=True)


def format_mean_and_error(values: Floats | list[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"
