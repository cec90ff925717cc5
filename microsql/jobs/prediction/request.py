"""The model and the new samples that a call of `predict` or `recalibrate` names."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from microsql.data.cohorts import map_class_spellings, rename_classes
from microsql.data.dataset import Dataset
from microsql.data.labelling.options import Labelling
from microsql.data.time_units import convert_follow_up
from microsql.errors import DataError, SettingError
from microsql.findings import Finding
from microsql.formats.matrix import Hints
from microsql.formats.multi_file.listing import get_source_paths
from microsql.formats.read import read
from microsql.models.input_checks.assay import align_dataset
from microsql.models.input_checks.batches import match_batch_names
from microsql.models.input_checks.covariates import read_covariates
from microsql.models.model import TrainedModel
from microsql.models.prediction import NewSamples
from microsql.warehouse.datasets import list_dataset_names, load_dataset
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.models import load_current_model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SampleSource:
    """Either `source`, which is anything that `ingest` reads, or the stored data set `spec`."""

    source: Any = None
    spec: str | None = None
    labels: Any = None
    labelling: Labelling = field(default_factory=Labelling)
    hints: Hints = field(default_factory=Hints)
    same_class: Sequence[str] = ()

    @property
    def paths(self) -> list[str]:
        return list(map(str, get_source_paths(self.source)))


@dataclass(frozen=True)
class Request:
    file: WarehouseFile
    name: str
    model: TrainedModel
    source: SampleSource
    dataset: Dataset
    """With its raw values, and its outcome in the model's class names and unit of time."""
    has_time_units: bool
    """Whether the model and the samples both state a unit of time, so that times are converted."""

    def list_training_specs(self) -> list[str]:
        """Empty unless all are still in the warehouse. A name may itself have a plus sign."""
        with self.file.open_for_reading() as connection:
            stored = list_dataset_names(connection)
        joined = self.model.description.dataset
        options = [list(self.model.description.request.datasets), [joined], joined.split("+")]
        return next((o for o in options if o and all(s.partition(":")[0] in stored for s in o)), [])

    def align_samples(self) -> tuple[NewSamples, list[Finding]]:
        """The samples as the model takes them. Raises `DataError` if they lack what it needs."""
        covariates = read_covariates(self.model, self.dataset)
        samples, finding = align_dataset(self.model, self.dataset)
        named_batches = match_batch_names(self.model, self.dataset.batches)
        samples = samples._replace(covariates=covariates, named_batches=named_batches)
        return samples, [finding] if finding else []


def load_request(file: WarehouseFile, name: str, source: SampleSource) -> Request:
    if (source.source is None) == (source.spec is None):
        raise SettingError("Give the new samples as either a file or --dataset.")
    has_reading_options = source.labels is not None or source.labelling != Labelling()
    if source.spec is not None and (has_reading_options or source.hints.assay):
        raise SettingError(
            "A data set has its own outcome, groups and assay. Change them with `relabel`."
        )
    model = load_current_model(file, name)
    description = model.description
    if source.spec is None:
        _refuse_dataset_name(file, source.source)
        dataset = _read_samples(model, source)
    else:
        with file.open_for_reading() as connection:
            dataset = load_dataset(connection, source.spec, as_stored=True)
    has_time_units = bool(description.time_unit and dataset.follow_up and dataset.follow_up.unit)
    if description.horizon or description.outcome == "survival":
        dataset = convert_follow_up(dataset, description.time_unit, description.horizon)
    spellings = map_class_spellings([description.classes, dataset.classes], source.same_class)
    return Request(file, name, model, source, rename_classes(dataset, spellings), has_time_units)


def _read_samples(model: TrainedModel, source: SampleSource) -> Dataset:
    description = model.description
    hints = replace(source.hints, known_features=description.features, scale=description.scale)
    reading = read(source.source, source.labels, source.labelling, hints, require_labels=False)
    dataset, count = reading.dataset, len(description.features)
    if isinstance(source.source, np.ndarray) and len(dataset.features) != count:
        raise DataError(
            f"An array has no gene ids, so it needs the model's {count:,} genes in their "
            f"order, but has {len(dataset.features):,}. Give a frame with named columns."
        )
    for choice in reading.choices:
        log.warning(choice)
    covariates = tuple(repr(one.name) for one in description.covariates)
    if (reading.origins["labels from"] or "").startswith(covariates):
        return replace(dataset, labels=(None,) * len(dataset.samples))
    return dataset


def _refuse_dataset_name(file: WarehouseFile, source: Any) -> None:
    if len(paths := get_source_paths(source)) == 1 and not paths[0].exists():
        with file.open_for_reading() as connection:
            if str(paths[0]).partition(":")[0] in list_dataset_names(connection):
                raise SettingError(f"{paths[0]} is a data set, not a file. Give it with --dataset.")
