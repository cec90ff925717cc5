"""What a run is made from, and the fingerprint that tells whether two runs are the same."""

import hashlib
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from microsql.checks.patient_groups import update_patient_groups
from microsql.data.dataset import Dataset
from microsql.errors import SettingError
from microsql.messages import render_finding
from microsql.runner.code import describe_libraries, get_code_versions
from microsql.studies.base import Study
from microsql.warehouse.datasets import list_dataset_names, load_dataset
from microsql.warehouse.file import NO_TIMEOUT, WarehouseFile
from microsql.warehouse.runs import RunRecord

log = logging.getLogger(__name__)


def load_inputs(file: WarehouseFile, study: Study, specs: Sequence[str]) -> dict[str, Dataset]:
    with file.open_for_reading(NO_TIMEOUT) as connection:
        specs = specs or _get_default_specs(study, list_dataset_names(connection))
        loaded = {spec: load_dataset(connection, spec) for spec in sorted(set(specs))}
    return {spec: select_samples(spec, dataset) for spec, dataset in loaded.items()}


def select_samples(spec: str, dataset: Dataset) -> Dataset:
    """The usable samples of a stored data set, grouped by patient."""
    if dataset.grouping is None:
        dataset, findings = update_patient_groups(dataset)
        for finding in findings:
            log.warning("%s: %s", spec, render_finding(finding))
    if n_censored := len(dataset.censored_rows):
        log.info(
            "%s: %d samples were censored before the horizon, so have no class.", spec, n_censored
        )
    is_known = dataset.outcome.is_known
    if is_known.any() and (unlabelled := (~is_known).sum() - n_censored):
        log.info("%s: leaving out %d samples without a label.", spec, unlabelled)
    dataset = dataset.select_usable()
    # A part of the data set may hold no patient twice, and is then split as if it had no groups.
    are_distinct = len(set(dataset.groups or ())) == len(dataset.samples)
    if are_distinct and dataset.grouping == "found" and not n_censored:
        return replace(dataset, groups=None)
    return dataset


def _get_default_specs(study: Study, stored: list[str]) -> list[str]:
    if not stored:
        raise SettingError("The warehouse has no data set. Add one with `ingest` or `fetch`.")
    if not study.paper_datasets:
        return stored
    names = {spec: spec.partition(":")[0] for spec in study.paper_datasets}
    absent = ", ".join(name for name in names.values() if name not in stored)
    present = [spec for spec, name in names.items() if name in stored]
    if not present:
        raise SettingError(
            f"None of the paper's data sets is in the warehouse ({absent}). "
            "Add them with `fetch --all`, or name another with --dataset."
        )
    if absent:
        log.warning("The paper's data sets that are not in the warehouse: %s.", absent)
    return present


def build_run_record(study: Study, datasets: Mapping[str, Dataset], n_tasks: int) -> RunRecord:
    settings = study.describe()
    inputs = {name: dataset.content_digest for name, dataset in datasets.items()}
    identity = json.dumps([study.name, study.seed, settings, inputs, get_code_versions()])
    return RunRecord(
        study=study.name,
        summary=study.summary,
        seed=study.seed,
        settings=settings,
        optimistic=study.optimistic,
        n_tasks=n_tasks,
        libraries=describe_libraries(),
        fingerprint=hashlib.sha256(identity.encode()).hexdigest(),
    )
