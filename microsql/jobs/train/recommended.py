"""The method that `train` fits when none is named, so that a headline describes the model."""

import json
import shlex
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from microsql.data.dataset import Dataset
from microsql.errors import SettingError
from microsql.methods.clinical.steps import ClinicalModel
from microsql.methods.resolve import normalize_name, resolve
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.frames import read_frame
from microsql.warehouse.sql_files import query


class Recommendation(NamedTuple):
    method: str
    reason: str
    """Empty if the user's options decided."""


def read_latest_evaluation(file: WarehouseFile, dataset: Dataset) -> pl.DataFrame:
    """One row, or none if `evaluate` has not run on these data."""
    with file.open_for_reading() as connection:
        return read_frame(connection, query("recommended_method"), {"checksum": dataset.checksum})


def choose_method(file: WarehouseFile, dataset: Dataset, requested: str | None) -> Recommendation:
    """`requested`, or else a recommendation. With covariates, `auto` stands for `adjusted`."""
    if not dataset.covariates:
        return Recommendation(requested, "") if requested else _read_recommendation(file, dataset)
    if requested is None or normalize_name(requested) == "auto":
        return Recommendation("adjusted", "")
    if not isinstance(resolve(requested).predictor, ClinicalModel):
        raise SettingError(
            f"The method {requested!r} would ignore the covariates. Leave out --method, or choose "
            "adjusted or cox."
        )
    return Recommendation(requested, "")


def _read_recommendation(file: WarehouseFile, dataset: Dataset) -> Recommendation:
    found = read_latest_evaluation(file, dataset)
    if found.is_empty():
        return Recommendation("auto", "by default, as `evaluate` has not run on these data")
    run_id, name, settings = found.row(0)
    # The name lacks the parameters that the run gave with --set.
    steps = json.loads(settings)["methods"].get(name, name)
    try:
        pipeline, method = resolve(steps), steps
    except SettingError as error:
        raise SettingError(f"Run {run_id} of `evaluate` recommends {name}. {error}") from None
    covariates = json.loads(settings).get("covariates")
    if covariates and isinstance(pipeline.predictor, ClinicalModel):
        raise SettingError(
            f"Run {run_id} of `evaluate` recommends {name}, which it scored with covariates. Add "
            f"--covariates {shlex.quote(','.join(covariates))}, or choose a --method."
        )
    # A name that the user made up is no notation.
    with suppress(SettingError):
        method = name if resolve(name) == pipeline else steps
    return Recommendation(method, f"on the recommendation of run {run_id} of `evaluate`")
