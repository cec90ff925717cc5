"""The commands that would work on samples that a model cannot predict, as findings."""

from contextlib import suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from microsql.data.platforms import Platforms, are_unnamed_and_unequal
from microsql.errors import DataError, MicrosqlError
from microsql.findings import Finding
from microsql.genes.identifiers import Genes
from microsql.jobs.prediction.request import Request
from microsql.jobs.train.genes_in import MODEL_PREFIX
from microsql.methods.transfer.align import MIN_ALIGNED_SAMPLE_COUNT
from microsql.models.feature_matching import match_features
from microsql.models.prediction import screen_samples
from microsql.outcomes.predictions import Status
from microsql.warehouse.datasets import list_dataset_names, load_dataset
from microsql.warehouse.models import read_model_checksums


def suggest_training(request: Request, adjust: str) -> list[Finding]:
    """The user's own `train` again, on the genes and for the lab of the new samples."""
    model, dataset, source = request.model, request.dataset, request.source
    description, specs = model.description, request.list_training_specs()
    if model.pipeline.predictor.is_self_normalizing:
        return []
    genes = Genes.from_ids(description.features)
    with request.file.open_for_reading() as connection:
        stored = list_dataset_names(connection)
        with suppress(MicrosqlError):
            genes = load_dataset(connection, specs[0]).genes if specs else genes
    try:
        sides = {"model": genes, "samples": dataset.genes}
        Platforms(sides).find_shared_genes(list(sides))
    except DataError:
        if are_unnamed_and_unequal(description.features, dataset.features):
            return []
        return [
            Finding("annotation_suggested", _describe_samples(request) | {"model": request.name})
        ]
    is_portable = model.is_portable or adjust == "cohort" or _is_from_other_lab(request)
    name = _choose_name(request, "portable" if is_portable else "shared")
    train = asdict(description.request)
    lists = [
        one
        if one.partition(":")[0] in stored or Path(one).is_file()
        else MODEL_PREFIX + request.name
        for one in train.pop("genes_in")
    ]
    del train["datasets"]
    train |= {
        "genes_in": list(dict.fromkeys([*lists, source.spec or (source.paths or ["FILE"])[0]])),
        "method": None if description.method == "auto" else description.method,
        "covariates": ",".join(train["covariates"]),
        "portable": is_portable,
        "seed": train["seed"] or None,
    }
    can_align = adjust == "cohort" and len(dataset.samples) >= MIN_ALIGNED_SAMPLE_COUNT
    details = _describe_samples(request) | {
        "train": {"dataset": specs or [description.dataset], **train, "name": name},
        "adjust": "cohort" if can_align else None,
        "has_training_data": bool(specs),
    }
    return [Finding("training_suggested", details)]


def suggest_recalibration(request: Request) -> dict[str, Any]:
    """The values from which a message builds the command `recalibrate`."""
    details = _describe_samples(request)
    if not request.source.spec:
        details["options"].setdefault("labels", "SHEET")
    return details | {"model": request.name, "name": _choose_name(request, "local")}


def _describe_samples(request: Request) -> dict[str, Any]:
    """The arguments and options of the command line that read the same samples again."""
    source = request.source
    reading = ("samples_in", "decimal", "worksheet", "measure", "cls_from", "assay")
    labelling = ("label", "group", "target", "time", "event", "time_unit")
    options = {name: getattr(source.hints, name) for name in reading}
    options |= {name: getattr(source.labelling, name) for name in labelling}
    options["labels"] = str(source.labels) if isinstance(source.labels, str | Path) else None
    options |= {"dataset": source.spec, "same_class": list(source.same_class)}
    arguments = [] if source.spec else source.paths or ["FILE"]
    return {"arguments": arguments, "options": {key: one for key, one in options.items() if one}}


def _choose_name(request: Request, suffix: str) -> str:
    with request.file.open_for_reading() as connection:
        taken = read_model_checksums(connection)
    names = (f"{request.name}_{suffix}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in taken)


def _is_from_other_lab(request: Request) -> bool:
    """Whether most samples fail the model's checks, on the genes that they do have."""
    match = match_features(request.model, request.dataset.genes)
    if not match.is_found.any() or request.dataset.assay != request.model.description.assay:
        return True
    with np.errstate(all="ignore"):
        status = screen_samples(request.model, match.gather(request.dataset.to_expression().values))
    return bool(np.mean(status != Status.OK) > 0.5)
