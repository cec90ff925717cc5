"""Reading the covariates that a model needs, from a data set or from SQL's lists."""

from collections.abc import Iterator, Sequence

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.data.dataset import Dataset
from microsql.data.ids import normalize_text
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.models.model import TrainedModel


def read_covariates(model: TrainedModel, dataset: Dataset) -> Floats | None:
    """The model's covariates (m, covariates) for new samples, or None if it has none."""
    columns = [one.read(_get_cells(dataset, one.name)) for one in model.description.covariates]
    return np.column_stack(columns) if columns else None


def split_covariates(
    model: TrainedModel, ids: Sequence[str], values: Floats
) -> tuple[Floats | None, Bools]:
    """The covariates among the columns of `values` (m, ids), and which columns are genes.

    A number has its name as the id. A category has `NAME = LEVEL`, with the value 1.
    """
    is_gene, columns = np.ones(len(ids), dtype=bool), []
    for covariate in model.description.covariates:
        prefix = f"{covariate.name} = "
        own = [j for j, name in enumerate(ids) if name == covariate.name or name.startswith(prefix)]
        if not own:
            example = f"'{prefix}{covariate.levels[0]}' and the value 1" if covariate.levels else ""
            raise DataError(
                f"The model needs the covariate {covariate.name!r}. Add it to the lists, with the "
                f"id {example or repr(covariate.name)}."
            )
        is_gene[own] = False
        if not covariate.levels:
            columns.append(values[:, own[0]])
            continue
        cells = [next((ids[j][len(prefix) :] for j in own if row[j] == 1), None) for row in values]
        columns.append(covariate.read(cells))
    return (np.column_stack(columns) if columns else None), is_gene


def check_covariates(model: TrainedModel, values: Floats | None) -> Iterator[tuple[Bools, Finding]]:
    """The samples whose covariate is missing or far out of range, each set with its finding."""
    if values is None:
        return
    affine_map = model.pipeline.predictor.get_affine_map(model.fit.get_part("classifier"))
    design = affine_map and affine_map.covariates
    # The design has the numbers first.
    ranges = zip(design.low, design.high, strict=True) if design else iter(())  # type: ignore[arg-type]
    for covariate, column in zip(model.description.covariates, values.T, strict=True):
        yield np.isnan(column), Finding("covariate_missing", {}, covariate.name)
        if not covariate.levels:
            low, high = next(ranges, (-np.inf, np.inf))
            is_far = (column < low - (high - low) / 2) | (column > high + (high - low) / 2)
            details = {"low": float(low), "high": float(high)}
            yield is_far, Finding("covariate_out_of_range", details, covariate.name)


def _get_cells(dataset: Dataset, name: str) -> Sequence[str | None]:
    """In a file of a few samples, a column of numbers may have been read as a gene."""
    annotations = dataset.sample_annotations
    for key, cells in annotations.items():
        if key == name or (name not in annotations and normalize_text(key) == normalize_text(name)):
            return cells
    if name in dataset.features:
        values = dataset.values[:, dataset.features.index(name)].tolist()
        return [None if np.isnan(value) else f"{value:.15g}" for value in values]
    raise DataError(
        f"The model needs the covariate {name!r}. Give it as a column of the file, or of a sample "
        "sheet with --labels."
    )
