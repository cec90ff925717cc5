"""Training a model into the warehouse, and moving one between warehouses."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from microsql.errors import DataError, SettingError, WarehouseError
from microsql.findings import Finding
from microsql.jobs.model_receipt import ModelReceipt, summarize_model
from microsql.messages import render_finding
from microsql.models.description import TrainingRequest
from microsql.models.model import TrainedModel
from microsql.models.serialization.file import read_model, write_model
from microsql.warehouse import models as stored
from microsql.warehouse.file import NO_TIMEOUT, Connection, WarehouseFile

log = logging.getLogger(__name__)


def train(
    file: WarehouseFile,
    name: str,
    request: TrainingRequest,
    genes_in: Sequence[Any],
    overwrite: bool,
) -> ModelReceipt:
    """Train and store a model. `genes_in` has the sources of which `request` has the names."""
    # Only training needs the checks and analyses.
    from microsql.jobs.train.training import run_training

    name = validate_model_name(name)
    model, remarks, findings = run_training(file, request, genes_in)
    for finding in findings:
        log.warning("Warning: %s", render_finding(finding))
    receipt = store_model(file, name, model, overwrite)
    details = {"method": ""} | remarks | receipt.details
    return replace(receipt, details=details, findings=(*findings, *receipt.findings))


def export_model(
    file: WarehouseFile, name: str, path: Path, overwrite: bool, with_samples: bool
) -> None:
    model = stored.load_current_model(file, name)
    if path.resolve() == file.path:
        raise SettingError(f"{path} is the warehouse itself. Choose another file.")
    if path.exists() and not overwrite:
        raise SettingError(f"{path} exists. Choose another file, or overwrite it with --replace.")
    write_model(path, name, model if with_samples else model.drop_samples())
    steps = sorted(model.pipeline.list_steps_holding_samples(model.fit))
    if steps or 1 in model.get_part("batches").arrays.get("sizes", ()):
        log.warning(render_finding(Finding("export_has_samples", {"steps": steps}, str(path))))


def import_model(
    file: WarehouseFile, path: Path, name: str | None, overwrite: bool
) -> ModelReceipt:
    own_name, model = read_model(path)
    return store_model(
        file, validate_model_name(own_name if name is None else name), model, overwrite
    )


def store_model(
    file: WarehouseFile, name: str, model: TrainedModel, overwrite: bool
) -> ModelReceipt:
    details, findings = summarize_model(model), []
    if model.description.verdict in ("confounded", "chance"):
        findings.append(Finding("model_verdict", {"word": model.description.verdict}, name))
        log.warning("Warning: %s", render_finding(findings[0]))
    # A fit can have taken hours, so it waits for whoever holds the warehouse.
    with file.open_for_writing(NO_TIMEOUT) as connection:
        existing = stored.read_model_checksums(connection).get(name)
        if existing == model.checksum or (existing and _equals_migrated(connection, name, model)):
            return ModelReceipt(name, "unchanged", details, tuple(findings))
        if existing and not overwrite:
            raise SettingError(
                f"Another model is called {name!r}. Choose another --name, or overwrite it with "
                "--replace."
            )
        if existing:
            stored.delete_model(connection, name)
        stored.save_model(connection, name, model)
    return ModelReceipt(name, "replaced" if existing else "added", details, tuple(findings))


def validate_model_name(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise SettingError(f"A model cannot be called {name!r}. Give a printable --name.")
    return name.strip()


def _equals_migrated(connection: Connection, name: str, model: TrainedModel) -> bool:
    """A model that was stored in an older format has that format's checksum."""
    try:
        return stored.load_model(connection, name).checksum == model.checksum
    except (DataError, WarehouseError):
        return False
