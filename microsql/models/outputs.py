"""The columns and findings that the command line, Python and SQL give for new samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from microsql.arrays import Bools, Ints
from microsql.data.samples import UNKNOWN
from microsql.data.scale import infer_scale
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.messages import render_finding
from microsql.methods.postprocessing.survival import SurvivalProbability
from microsql.models.input_checks.covariates import check_covariates
from microsql.models.model import TrainedModel
from microsql.models.prediction import NewSamples
from microsql.outcomes.predictions import Predictions, Status

MIN_COHORT_SIZE = 5
MAX_LISTED_SAMPLE_COUNT = 5
STATUS_NAMES = [status.name.lower() for status in Status]


def tabulate_predictions(
    model: TrainedModel, predictions: Predictions, batches: Ints
) -> pl.DataFrame:
    """A row for each sample, with the columns that apply to the model. NaN becomes null."""
    classes, columns = model.description.classes, dict[str, object]()
    if predictions.predicted_class is not None and predictions.probabilities is not None:
        columns["predicted"] = _name_codes(predictions.predicted_class, classes)
        columns |= {f"p_{name}": predictions.probabilities[:, k] for k, name in enumerate(classes)}
    if predictions.value is not None:
        columns["predicted"] = predictions.value
        columns |= {"predicted_low": predictions.low, "predicted_high": predictions.high}
    if (risk := predictions.risk) is not None:
        groups = _name_codes(np.where(np.isnan(risk), UNKNOWN, risk > 0), ["low", "high"])
        columns |= {"risk": risk, "risk_group": groups}
    if survival := model.find_postprocessor(SurvivalProbability):
        columns["survival_probability"] = predictions.survival_probability
        columns["survival_time"] = np.full(len(predictions), survival.time)
    if model.get_part("batches").arrays:
        columns["batch"] = pl.Series(batches + 1).replace(0, None)
    columns["status"] = _name_codes(predictions.status, STATUS_NAMES)
    return pl.DataFrame(columns, nan_to_null=True)


def list_findings(
    model: TrainedModel,
    samples: NewSamples,
    predictions: Predictions,
    batches: Ints | None,
    ids: Sequence[str] = (),
) -> list[Finding]:
    """What a user must know of `predictions`. `batches` is None for an aligned cohort.

    A finding about some samples has their `count`, and the first of their `ids` as `samples`.
    """
    findings = []
    if artefacts := model.description.artefacts:
        findings.append(Finding("model_confounded", {"causes": list(artefacts)}))
    for is_affected, finding in _check_samples(model, samples, predictions, batches):
        if len(rows := np.flatnonzero(is_affected)):
            listed = [ids[row] for row in rows[:MAX_LISTED_SAMPLE_COUNT]] if ids else []
            details = {**finding.values, "count": len(rows), "samples": listed}
            findings.append(replace(finding, values=details))
    return findings


def require_some_predictions(model: TrainedModel, samples: NewSamples, status: Ints) -> None:
    """An odd sample only goes without a prediction. Where most are odd, the file is refused."""
    if (is_wrong_scale := status == Status.WRONG_SCALE).mean() > 0.5:
        mismatch = _describe_scale_mismatch(model, samples, int(is_wrong_scale.argmax()))
        raise DataError(render_finding(Finding("cohort_wrong_scale", mismatch)))
    if (status == Status.TOO_FEW_VALUES).all():
        raise DataError(render_finding(Finding("cohort_too_few_values")))


def _describe_scale_mismatch(
    model: TrainedModel, samples: NewSamples, row: int
) -> dict[str, object]:
    """The apparent scale and range of one of `samples`, and the training samples'."""
    sample, is_other = samples.values[row], samples.has_other_assay
    typical = np.where(np.isnan(sample), np.nan, model.reference.arrays["typical"])
    observed, expected = (np.nanquantile(one, [0.05, 0.95]).tolist() for one in (sample, typical))
    return {
        "scale": infer_scale(sample),
        "limits": observed,
        "expected_scale": model.description.scale,
        "expected_limits": expected,
        "has_other_assay": is_other is not None and bool(is_other[row]),
    }


def _check_samples(
    model: TrainedModel, samples: NewSamples, predictions: Predictions, batches: Ints | None
) -> Iterator[tuple[Bools, Finding]]:
    status = predictions.status
    is_ok, is_novel = status == Status.OK, status == Status.OUT_OF_DISTRIBUTION
    if (is_wrong_scale := status == Status.WRONG_SCALE).any():
        mismatch = _describe_scale_mismatch(model, samples, int(is_wrong_scale.argmax()))
        yield is_wrong_scale, Finding("wrong_scale", mismatch)
    yield status == Status.TOO_FEW_VALUES, Finding("too_few_values")
    yield status == Status.FIT_FAILED, Finding("prediction_failed")
    yield is_novel, Finding("out_of_distribution")
    if is_novel.sum() > max(is_ok.sum(), MIN_COHORT_SIZE):
        yield is_ok, Finding("cohort_out_of_distribution")
    # A portable model expects new batches.
    recognizable = model.get_part("batches").arrays.get("is_plain", ())
    if batches is not None and any(recognizable) and not model.is_portable:
        yield is_ok & (batches == UNKNOWN), Finding("unknown_batch")
    if predictions.probabilities is not None and predictions.predicted_class is not None:
        own = predictions.probabilities[np.arange(len(status)), predictions.predicted_class]
        yield predictions.probabilities.max(axis=1) > own, Finding("borderline")
    yield from check_covariates(model, samples.covariates)


def _name_codes(codes: Ints, names: Sequence[str]) -> pl.Series:
    return pl.Series([*names, None], dtype=pl.String).gather(codes % (len(names) + 1))
