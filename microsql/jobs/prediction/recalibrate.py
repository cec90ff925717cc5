"""`recalibrate`: a stored copy of a model, calibrated on labelled samples of the user's lab."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from microsql.errors import DataError, SettingError
from microsql.findings import Finding
from microsql.jobs.model_receipt import ModelReceipt
from microsql.jobs.models import store_model, validate_model_name
from microsql.jobs.prediction.predict import explain_refusal
from microsql.jobs.prediction.request import SampleSource, load_request
from microsql.jobs.prediction.validation import create_test, find_trained_samples
from microsql.messages import render_finding
from microsql.messages.numbers import METRIC_LABELS, format_estimate
from microsql.methods.postprocessing.decision import ThresholdTarget
from microsql.models.description import Recalibration
from microsql.models.outputs import list_findings, require_some_predictions
from microsql.models.prediction import score_samples
from microsql.models.recalibration import recalibrate_model
from microsql.outcomes.survival import HorizonOutcome, get_survival
from microsql.warehouse.file import WarehouseFile

RANKING_METRICS = ("auc", "c_index", "spearman")
"""Those that recalibration leaves as they are."""

log = logging.getLogger(__name__)


def recalibrate(
    file: WarehouseFile,
    model_name: str,
    source: SampleSource,
    name: str,
    target: ThresholdTarget | None,
    overwrite: bool,
) -> ModelReceipt:
    """Store the copy as `name`. Without a `target`, its threshold has the model's own."""
    name, request = validate_model_name(name), load_request(file, model_name, source)
    model, dataset, description = request.model, request.dataset, request.model.description
    if target and len(description.classes) != 2:
        raise SettingError(
            f"--{target.measure} needs a model of two classes, which {model_name!r} is not."
        )
    kind = model.pipeline.outcome_kind
    outcome = dataset.outcome.select_kind({kind})
    if outcome is None or not outcome.is_known.any():
        option = {"class": "--label", "survival": "--time and --event", "continuous": "--target"}[
            kind
        ]
        raise DataError(
            f"Recalibration needs the local samples' {kind} outcome. Name it with {option}, in the "
            "file or in a sample sheet given with --labels."
        )
    with explain_refusal(request):
        samples, _ = request.align_samples()
        # An ordinary model knows only its own lab. The copy learns the local one.
        scored = score_samples(model, samples, checks_novelty=False)
        require_some_predictions(model, samples, scored.status)
    predictions = scored.postprocess(model)
    seen = find_trained_samples(request, samples.values, is_across_labs=model.takes_any_scale)
    test = create_test(request, predictions, seen)
    local_outcome = test.outcome
    if description.classes and kind == "survival":
        survival = get_survival(outcome)
        event_class = int(test.outcome.strata[survival.is_case].max(initial=0))
        local_outcome = HorizonOutcome(test.outcome.strata, 2, survival, event_class)
    rows = np.flatnonzero(test.is_new & (outcome if kind == "survival" else local_outcome).is_known)
    origin = (
        source.spec or ", ".join(Path(path).name for path in source.paths) or "samples in memory"
    )
    record = Recalibration(model_name, model.checksum, origin, dataset.checksum, len(rows))
    recalibrated = recalibrate_model(
        model,
        dataset.take(rows.tolist()),
        replace(dataset.design, outcome=local_outcome, cohorts=None).take(rows),
        samples.values[rows],
        scored.scores[rows],
        record,
        target or model.threshold_target,
        has_time_units=request.has_time_units,
    )
    findings = list_findings(model, samples, predictions, None, dataset.samples)
    findings = [finding for finding in findings if finding.code != "borderline"]
    details = {key: format_estimate(one, "z.3g") for key, one in recalibrated.estimates.items()}
    for metric, _, interval, chance in test.estimate_metrics(description.seed):
        if metric in RANKING_METRICS:
            details[f"local {METRIC_LABELS[metric]}"] = format_estimate(interval)
            if interval.low <= chance:
                findings.append(
                    Finding("local_performance_unclear", {"metric": metric, "estimate": interval})
                )
    if new_target := recalibrated.model.threshold_target:
        is_positive = np.array(dataset.labels)[rows] == description.positive_class
        n_cases = int(
            np.count_nonzero(
                local_outcome.take(rows).is_known
                & (is_positive == (new_target.measure == "sensitivity"))
            )
        )
        values = {"measure": new_target.measure, "target": new_target.value, "n_samples": n_cases}
        details[new_target.measure] = render_finding(Finding("threshold_uncertainty", values))
    for finding in findings:
        log.warning(render_finding(finding))
    receipt = store_model(file, name, recalibrated.model, overwrite)
    return replace(receipt, details=receipt.details | details, findings=tuple(findings))
