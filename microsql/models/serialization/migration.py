"""Models of formats 1 and 2, brought up to date so that they predict as they did."""

from collections import Counter
from dataclasses import fields, replace

import msgspec
import numpy as np

from microsql.methods.core.fit import Arrays, Fit
from microsql.methods.core.postprocessor import PostProcessor
from microsql.methods.postprocessing.calibration import Calibration
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.models.description import Description, TrainingRequest, format_postprocessors
from microsql.models.input_checks.fingerprints import fit_fingerprints
from microsql.models.input_checks.reference import compute_min_negative_proportion
from microsql.models.model import MODEL_FORMAT, TrainedModel
from microsql.models.serialization.arrays import compute_digest, flatten_fit

LAST_FIELDS = {1: "features", 2: "artefacts"}
"""Of `Description`, in each format."""
DISTANCE_INDEX, DISTANCE_MARGIN = 3, 1.5
"""Of the statistic in `bounds/range` that became the novelty score `distance`."""


def compute_stored_checksum(model: TrainedModel, model_format: int) -> str:
    """The checksum that a warehouse has for a model of `model_format`, before `migrate_model`."""
    if model_format == MODEL_FORMAT:
        return model.checksum
    description = model.description if model_format == 1 else model.drop_samples().description
    names = [field.name for field in fields(Description)]
    covered = names[: names.index(LAST_FIELDS[model_format]) + 1]
    content = {name: getattr(description, name) for name in covered}
    return compute_digest(msgspec.json.encode(content), model.arrays)


def migrate_model(model: TrainedModel, model_format: int) -> TrainedModel:
    """`model` in the current format. Raises `ValueError` if its seal does not match."""
    # msgspec neither sets nor writes a field that a file lacks, until the object is made anew.
    model = TrainedModel(replace(model.description), model.arrays)
    if model_format == MODEL_FORMAT:
        return model
    if model_format == 1:
        model = _migrate_format_1(model)
    elif not np.array_equal(model.arrays["seal"], _compute_format_2_seal(model)):
        raise ValueError("The model's seal does not match its content.")
    return _migrate_format_2(model).seal()


def _migrate_format_1(old: TrainedModel) -> TrainedModel:
    """It gets no `cuts`, and so keeps its method's own decision rule."""
    arrays = old.arrays.copy()
    landmarks = arrays.pop("reference/landmarks").astype(np.float64)
    fingerprints = Fit(fit_fingerprints(old.reference, landmarks, len(old.needed)))
    sizes = Counter(old.description.labels)
    added = {
        "bounds/peaks": np.array([-np.inf, np.inf]),
        "reference/least_negative_share": compute_min_negative_proportion(landmarks),
        "reference/n_samples": np.array(len(landmarks)),
        "class_sizes": np.array([sizes[name] for name in old.description.classes]),
        "sorts_copies": np.array(False),
    }
    if "calibration" in old.fit.parts:
        added["fit/calibration/of_scores"] = np.array(True)
    arrays = added | arrays | flatten_fit(Fit(parts={"fingerprints": fingerprints}))
    return TrainedModel(old.description, arrays)


def _compute_format_2_seal(model: TrainedModel) -> np.ndarray:
    old = model.description
    content = msgspec.json.encode([old.steps, old.classes, old.features, old.scale])
    content += msgspec.json.encode(old.covariates) if old.covariates else b""
    arrays = {key: array for key, array in model.arrays.items() if key != "seal"}
    return np.frombuffer(bytes.fromhex(compute_digest(content, arrays)), np.uint8)


def _migrate_format_2(old: TrainedModel) -> TrainedModel:
    description, arrays = old.description, old.arrays.copy()
    arrays["n_samples"] = np.array(arrays["class_sizes"].sum() + arrays.pop("n_censored", 0))
    arrays["probe_output"] = arrays.pop("probe_probabilities")
    arrays["is_centered"], arrays["one_class_probability"] = np.array(False), np.array(0.0)
    if is_cox := "fit/classifier/signs" in arrays:
        arrays["fit/calibration/signs"] = arrays.pop("fit/classifier/signs")
        arrays["fit/tie_order"] = np.zeros((1, 1), dtype=np.int64)
    if "batches/sizes" in arrays:
        # A portable model took a sample to be from a batch only if it had that batch's name.
        limit = -np.inf if old.is_portable else np.inf
        arrays["batches/limits"] = np.full(len(arrays["batches/sizes"]), limit)
    if not old.is_portable:
        _migrate_novelty(arrays)
    targets = {m: float(arrays.pop(m)) for m in ("sensitivity", "specificity") if m in arrays}
    postprocessors: list[PostProcessor] = []
    if "calibration" in old.fit.parts:
        # Format 1 calibrated the scores as they are.
        is_of_scores = arrays.pop("fit/calibration/of_scores", False)
        postprocessors.append(Calibration(old.pipeline.predictor.needs_logs and not is_of_scores))
    if "cuts" in arrays:
        arrays["fit/decision/thresholds"] = arrays.pop("cuts")
        target = next((ThresholdTarget(*item) for item in targets.items()), None)
        positive = description.classes.index(description.positive_class)
        postprocessors.append(DecisionRule(target, positive))
    request = TrainingRequest(
        method=description.method,
        covariates=tuple(covariate.name for covariate in description.covariates),
        sensitivity=targets.get("sensitivity"),
        specificity=targets.get("specificity"),
        portable=old.is_portable,
        seed=description.seed,
    )
    description = replace(
        description,
        artefacts=tuple(f"{text[:1].upper()}{text[1:]}." for text in description.artefacts),
        verdict="confounded" if description.artefacts else "untested",
        score_kind="survival" if is_cox else "class",
        postprocessors=format_postprocessors(postprocessors),
        request=request,
    )
    return TrainedModel(description, arrays)


def _migrate_novelty(arrays: Arrays) -> None:
    for key in [key for key in arrays if key.startswith("likeness/")]:
        arrays[key.replace("likeness/", "novelty/excess/")] = arrays.pop(key)
    highest = arrays["bounds/range"][1, 0, DISTANCE_INDEX]
    arrays["novelty/distance/limit"] = np.array(DISTANCE_MARGIN * np.exp(highest))
    for new, old in (("genes", "watched"), ("mean", "mean"), ("variance", "variance")):
        arrays[f"novelty/distance/{new}"] = arrays[f"reference/{old}"]
