"""A copy of a model whose intercept, slope and threshold are set on labelled local samples."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.data.samples import Samples
from microsql.data.time_units import MAX_DURATION_RATIO
from microsql.errors import DataError
from microsql.inference.intervals import Interval
from microsql.messages.numbers import format_time
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.postprocessor import PostProcessor
from microsql.methods.postprocessing.calibration import Calibration
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.methods.postprocessing.intervals import PredictionInterval, TrainingMean
from microsql.methods.postprocessing.lab_shift import LabShift
from microsql.methods.postprocessing.rescaling import Rescaling
from microsql.methods.postprocessing.survival import SurvivalProbability
from microsql.models.description import Recalibration, format_postprocessors
from microsql.models.input_checks.fingerprints import fit_fingerprints
from microsql.models.model import TrainedModel
from microsql.models.training import finish_model, fit_model_novelty, list_labels
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.softmax import log_probabilities
from microsql.outcomes.survival import get_survival

MIN_PATIENT_COUNT = 20
MIN_CLASS_SIZE = 5
"""Patients in each class, or with the event."""
BOOTSTRAP_COUNT = 200


class Recalibrated(NamedTuple):
    model: TrainedModel
    estimates: dict[str, Interval]
    """With 95% bootstrap limits: the `intercept` and `slope` that map the old score to the new
    one and, for two classes, the decision `threshold`."""


def recalibrate_model(
    model: TrainedModel,
    dataset: Dataset,
    samples: Samples,
    x: Floats,
    scores: Floats,
    record: Recalibration,
    target: ThresholdTarget | None,
    *,
    has_time_units: bool = False,
) -> Recalibrated:
    """Fit new post-processors to the local `dataset`. The genes' weights stay as they are.

    Args:
        samples: Its samples, with their outcome in the model's classes and units.
        x: Their values (n, features) in the model's order.
        scores: Their scores (n, outputs) from the model's last step.
        target: For the decision threshold. None decides with equal priors.
        has_time_units: Whether follow-up times are known to be in the model's unit.
    """
    _require_enough_samples(model, samples)
    _require_comparable_follow_up(model, samples, has_time_units)
    pipeline = replace(model.pipeline, postprocessors=_choose_postprocessors(model, target))
    ranking_scores = pipeline.predictor.to_ranking_scores(scores)
    fit = _fit_postprocessors(pipeline, ranking_scores, samples.outcome)
    old_names = {one.name for one in model.pipeline.postprocessors}
    kept = {name: part for name, part in model.fit.parts.items() if name not in old_names}

    description, old = model.description, model.get_part("fingerprints")
    logged = model.reference.compute_watched_logs(model.to_reference_scale(x))
    local_bits = fit_fingerprints(model.reference, logged, len(model.needed))["bits"]
    previous = description.recalibration.n_samples if description.recalibration else 0
    n = model.n_samples
    if description.samples:
        description = replace(
            description,
            samples=description.samples[:n] + dataset.samples,
            labels=description.labels[:n] + list_labels(dataset),
            groups=description.groups
            and description.groups[:n] + (dataset.groups or dataset.samples),
        )
    description = replace(
        description,
        postprocessors=format_postprocessors(pipeline.postprocessors),
        recalibration=record,
    )
    arrays = model.arrays.copy()
    if isinstance(outcome := samples.outcome, ClassOutcome):
        arrays["class_sizes"] = np.bincount(outcome.codes[outcome.is_known])
    bits = np.concatenate([old["bits"][:, : old["bits"].shape[1] - previous], local_bits], axis=1)
    novelty = model.get_part("novelty").parts | fit_model_novelty(model, x, samples).parts
    copy = TrainedModel(description, arrays).with_parts(
        fit=replace(model.fit, parts=kept | fit.parts),
        fingerprints=old.with_arrays({"bits": bits}),
        novelty=Fit(parts=novelty),
    )
    return Recalibrated(finish_model(copy), _estimate(model, pipeline, ranking_scores, samples))


def _require_enough_samples(model: TrainedModel, samples: Samples) -> None:
    counts = {"patients": (len(set(samples.units)), MIN_PATIENT_COUNT)}
    for code, name in enumerate(model.description.classes):
        counts[f"of the class {name!r}"] = (
            len(set(samples.units[samples.y == code])),
            MIN_CLASS_SIZE,
        )
    if model.pipeline.outcome_kind == "survival":
        counts["events"] = int(get_survival(samples.outcome).event.sum()), MIN_CLASS_SIZE
    if any(count < minimum for count, minimum in counts.values()):
        found = ", ".join(f"{n} {name} (minimum {least})" for name, (n, least) in counts.items())
        raise DataError(
            f"Too few samples to recalibrate on. Those that have an outcome, pass the model's "
            f"checks and were not trained on are: {found}."
        )


def _require_comparable_follow_up(
    model: TrainedModel, samples: Samples, has_time_units: bool
) -> None:
    """Otherwise the copy's survival probability would be that of another time than it states."""
    if not (postprocessor := model.find_postprocessor(SurvivalProbability)):
        return
    survival = replace(get_survival(samples.outcome), horizon=postprocessor.time)
    time = format_time(postprocessor.time, model.description.time_unit)
    advice = (
        " The units of time may differ: state that of the local samples, and that of the training "
        "data before training, with --time-unit."
    ) * (not has_time_units)
    event_count, followed_count = survival.is_case.sum(), survival.is_control.sum()
    if not (event_count and followed_count):
        raise DataError(
            f"The model's survival probability is for {time}. Recalibration needs local samples "
            f"with an event by then (found {event_count}) and samples that were followed to it "
            f"without one (found {followed_count}). Train with another --survival-time.{advice}"
        )
    local = survival.compute_baseline_hazard(np.zeros(len(survival)))
    trained = model.fit.get_part(postprocessor.name)["hazards"][1]
    if advice and max(local, trained) > MAX_DURATION_RATIO * min(local, trained):
        raise DataError(
            f"Event-free survival at {time} is {np.exp(-local):.2f} in the local samples, and "
            f"{np.exp(-trained):.2f} in the model.{advice}"
        )


def _choose_postprocessors(
    model: TrainedModel, target: ThresholdTarget | None
) -> tuple[PostProcessor, ...]:
    description, kind = model.description, model.pipeline.outcome_kind
    chosen: list[PostProcessor] = [Rescaling()] * (kind != "class")
    if description.classes:
        calibration = Calibration(takes_logs=model.pipeline.predictor.needs_logs)
        positive = description.classes.index(description.positive_class)
        chosen += [
            model.find_postprocessor(Calibration) or calibration,
            DecisionRule(target, positive),
        ]
    repeated = (TrainingMean, PredictionInterval, SurvivalProbability)
    return (*chosen, *(one for one in model.pipeline.postprocessors if isinstance(one, repeated)))


def _fit_postprocessors(pipeline: Pipeline, scores: Floats, outcome: Outcome) -> Fit:
    """The usual fit, made cautious where a few samples would promise too much."""
    predictions = pipeline.name_scores(scores)
    fit = pipeline.fit_postprocessors(predictions, outcome)
    for postprocessor in pipeline.postprocessors:
        if isinstance(postprocessor, DecisionRule) and postprocessor.target:
            calibrated = pipeline.postprocess(fit, scores, 0)
            fit.parts[postprocessor.name] = postprocessor.fit_small_sample(calibrated, outcome)
        if isinstance(postprocessor, PredictionInterval):
            # Residuals about a fitted line are smaller than its errors on new samples.
            factor = np.sqrt((len(scores) + 2) / (len(scores) - 2))
            fit.parts[postprocessor.name]["limits"][:] *= factor
    return fit


def _estimate(
    model: TrainedModel, pipeline: Pipeline, scores: Floats, samples: Samples
) -> dict[str, Interval]:
    """Refit on bootstrap samples of patients, and apply each fit to all the local samples."""
    classes, outcome = model.description.classes, samples.outcome
    positive = classes.index(model.description.positive_class) if classes else 0
    unshifted = tuple(one for one in model.pipeline.postprocessors if not isinstance(one, LabShift))
    old = replace(model.pipeline, postprocessors=unshifted).postprocess(model.fit, scores, 0)
    design = np.vander(_compute_link(old, positive), 2, increasing=True)

    def compute_statistics(rows: np.ndarray) -> dict[str, float]:
        fit = _fit_postprocessors(pipeline, scores[rows], outcome.take(rows))
        new = pipeline.postprocess(fit, scores, 0)
        intercept, slope = np.linalg.lstsq(design, _compute_link(new, positive))[0]
        statistics = {"intercept": intercept, "slope": slope}
        if len(classes) == 2:
            statistics["threshold"] = fit.get_part(DecisionRule.name)["thresholds"][positive]
        return statistics

    units = np.unique(samples.units, return_inverse=True)[1]
    strata = samples.y[np.unique(units, return_index=True)[1]]
    rng, draws = np.random.default_rng(model.description.seed), []
    for _ in range(BOOTSTRAP_COUNT):
        members = (np.flatnonzero(strata == stratum) for stratum in np.unique(strata))
        drawn = np.concatenate([rng.choice(one, len(one)) for one in members])
        counts = np.bincount(drawn, minlength=len(strata))
        draws.append(compute_statistics(np.arange(len(units)).repeat(counts[units])))
    return {
        name: Interval(
            float(value), *np.quantile([one[name] for one in draws], [0.025, 0.975]).tolist()
        )
        for name, value in compute_statistics(np.arange(len(units))).items()
    }


def _compute_link(predictions: Predictions, positive: int) -> Floats:
    """The log odds of the `positive` class against the others' mean, or else the score."""
    if predictions.probabilities is None:
        return predictions.scores[:, 0]
    logs = log_probabilities(predictions.probabilities)
    return logs[:, positive] - np.delete(logs, positive, axis=1).mean(axis=1)
