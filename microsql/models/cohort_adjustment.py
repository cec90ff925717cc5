"""`predict --adjust cohort`: the one way in which new samples affect each other's predictions."""

import numpy as np

from microsql.arrays import Floats
from microsql.data.ranks import sample_columns_evenly
from microsql.data.samples import UNKNOWN, Samples
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.methods.builder import count_preparation_steps
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Source, Training
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.transfer.align import MIN_ALIGNED_SAMPLE_COUNT, Align, Placement, align_cohort
from microsql.models.model import TrainedModel
from microsql.models.outputs import require_some_predictions
from microsql.models.prediction import (
    NewSamples,
    ScoredSamples,
    create_empty_scores,
    has_enough_values,
    screen_samples,
)
from microsql.outcomes.predictions import Status

MIN_GENE_COUNT, MAX_GENE_COUNT = 20, 1000
MAX_CENTERED_T_STATISTIC = 0.15
"""The median over genes. Sampling alone gives 0.67 where every gene's true mean is 0."""


class CohortError(DataError):
    """The samples cannot be aligned as a set, though each could be predicted by itself."""


def is_centered_by_gene(values: Floats) -> bool:
    """Whether the genes' means or medians over `values` (n, p) are nearer 0 than by chance."""
    x = sample_columns_evenly(values, MAX_GENE_COUNT)
    spans_zero = (np.fmin.reduce(x) < 0) & (np.fmax.reduce(x) > 0)
    if len(x) < 3 or spans_zero.sum() < max(MIN_GENE_COUNT, len(spans_zero) / 2):
        return False
    x = x[:, spans_zero]
    errors = np.nanstd(x, axis=0) / np.sqrt(len(x))
    centers = np.array([np.nanmean(x, axis=0), np.nanmedian(x, axis=0)])
    return bool(np.median(np.abs(centers) / errors, axis=1).min() < MAX_CENTERED_T_STATISTIC)


def fit_alignment(pipeline: Pipeline, training: Training) -> Fit:
    """What `score_cohort` needs. It is empty for a method that has no preparation."""
    if not (count := count_preparation_steps(pipeline.transformers)):
        return Fit()
    for step in pipeline.transformers[:count]:
        training = step.transform_training(training)
    if (training.y == UNKNOWN).any():
        training = training.take(np.flatnonzero(training.y != UNKNOWN))
    return Fit(Align().fit_cached(training).arrays)


def score_cohort(
    model: TrainedModel, samples: NewSamples, *, is_mixed: bool
) -> tuple[ScoredSamples, Finding]:
    """Align `samples` with the training cohort as a set, and score them.

    Their scale is not checked. The finding says which class proportions were assumed.
    """
    alignment, classes = model.get_part("alignment"), model.description.classes
    if not alignment.arrays:
        raise CohortError(
            "The model cannot be aligned with a cohort: it is a panel, is from release 0.2.0, or "
            "does not start with `prepare`. Leave out --adjust cohort, and see `recalibrate`."
        )
    status = np.full(len(samples.values), Status.OK)
    is_complete = has_enough_values(model, samples.values)
    if model.takes_any_scale:
        status = screen_samples(model, samples.values)
    if samples.has_other_assay is not None:
        status[samples.has_other_assay] = Status.WRONG_SCALE
    status[~is_complete] = Status.TOO_FEW_VALUES
    require_some_predictions(model, samples, status)
    if len(rows := np.flatnonzero(status == Status.OK)) < MIN_ALIGNED_SAMPLE_COUNT:
        raise CohortError(
            f"--adjust cohort needs at least {MIN_ALIGNED_SAMPLE_COUNT} samples, to tell their "
            f"lab's shift from their outcomes, and {len(rows)} of {len(status)} pass the checks. "
            "Without it, each is predicted by itself."
        )
    usable, is_mixed = samples.take(rows), is_mixed or not classes
    values, proportions, placement = align_cohort(
        alignment, _prepare_cohort(model, usable.values), is_mixed=is_mixed
    )
    if placement == Placement.UNCLEAR and not is_mixed:
        raise CohortError(
            "The samples seem to be of one class, or the model's genes do not vary in them, so "
            "they cannot be aligned as a cohort. If they are known to hold several classes, add "
            "--mixed."
        )
    scores, start = (
        create_empty_scores(model, len(status)),
        count_preparation_steps(model.pipeline.transformers),
    )
    aligned = model.create_subset(values, usable.covariates)
    scores[rows] = model.pipeline.score(model.fit, aligned, first_step=start)
    details = {
        "placement": "known" if is_mixed else placement.name.lower(),
        "proportions": dict(zip(classes, proportions.tolist(), strict=False)),
        "is_widened": bool(model.arrays["one_class_probability"]),
    }
    scored = ScoredSamples(scores, status, np.full(len(status), UNKNOWN))
    return scored, Finding("cohort_aligned", details)


def _prepare_cohort(model: TrainedModel, x: Floats) -> Floats:
    if model.is_portable:
        return model.normalize(x)
    # Their scale is their own, and so is their overall level. An absent gene says nothing.
    logged = Prepare().transform_training(Training(Source(x), Samples.create_anonymous(len(x)))).x
    level = np.atleast_2d(model.get_part("alignment")["means"]).mean(axis=0)
    is_present = ~np.isnan(x).all(axis=0)
    offset = np.median((logged.mean(axis=0) - level)[is_present])
    return np.where(is_present, logged - offset, level)
