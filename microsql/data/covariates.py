"""Choosing the sample annotations that a study or a model uses beside the genes."""

from collections.abc import Sequence
from dataclasses import replace

from microsql.data.clinical import Covariate
from microsql.data.dataset import Dataset
from microsql.data.ids import normalize_text
from microsql.errors import DataError, make_unknown_name_error


def with_covariates(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """The data set with these annotations as its covariates."""
    if not any(names):
        return dataset
    columns = dict.fromkeys(find_covariate_column(dataset, name) for name in names if name)
    for column in columns.keys() & set(dataset.outcome_columns):
        raise DataError(
            f"{column!r} records the outcome, so as a covariate it gives the outcome away. "
            "Leave it out."
        )
    chosen = tuple(Covariate.from_cells(name, dataset.sample_annotations[name]) for name in columns)
    return replace(dataset, covariates=chosen)


def find_covariate_column(dataset: Dataset, name: str) -> str:
    """The annotation of this name, in any letter case."""
    if name in dataset.sample_annotations:
        return name
    matches = [
        key for key in dataset.sample_annotations if normalize_text(key) == normalize_text(name)
    ]
    if len(matches) == 1:
        return matches[0]
    if name in dataset.features:
        raise DataError(
            f"The covariate {name!r} was read as a gene. "
            f"Ingest the file again with --annotation {name} --replace."
        )
    raise make_unknown_name_error("sample annotation", name, dataset.sample_annotations)
