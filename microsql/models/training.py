"""Fitting a method to a whole data set."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.checks.novelty import NoveltyData, fit_novelty, fit_rank_novelty
from microsql.data.dataset import Dataset
from microsql.data.duplicate_ids import with_highest_copies, with_sorted_copies
from microsql.data.missing import compute_observed_means
from microsql.data.samples import Samples
from microsql.errors import DataError, SettingError
from microsql.methods.builder import PipelineOptions, build_pipeline, choose_logarithm
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Source, Training
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.methods.postprocessing.intervals import PredictionInterval
from microsql.methods.postprocessing.lab_shift import LabShift
from microsql.methods.preparation.logarithm import Logarithm
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.resolve import normalize_name, resolve
from microsql.models.calibration import fit_with_postprocessors
from microsql.models.cohort_adjustment import fit_alignment
from microsql.models.description import Description, format_postprocessors, format_steps
from microsql.models.input_checks.batches import fit_batches
from microsql.models.input_checks.fingerprints import fit_fingerprints
from microsql.models.input_checks.reference import Reference
from microsql.models.input_checks.scale_check import fit_bounds
from microsql.models.model import TrainedModel
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.survival import get_survival
from microsql.resampling.engine import fit_splits
from microsql.resampling.splitters.folds import make_inner_folds
from microsql.resampling.splitters.split import Split
from microsql.version import __version__

CENSORED = "censored before the horizon"
MIN_UNIT_COUNT = 10
"""For a survival or continuous outcome."""
MIN_EVENT_COUNT = 3
ONE_CLASS_PROBABILITY = 0.5
"""That a cohort is of one class, when it was centred by gene and the user has not said."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelOptions:
    seed: int = 0
    target: ThresholdTarget | None = None
    is_portable: bool = False
    listed_columns: Sequence[int] = ()
    """If given, whole samples are prepared and then only these columns are used."""
    survival_time: float | None = None
    excluded_classes: Sequence[Floats] = ()
    """The values (m, features) of each class that the model should withhold a prediction for."""
    is_centered: bool = False
    """Whether the values were centred by gene, as the new samples' must then be."""


def train_model(
    dataset: Dataset, spec: str, method: str, options: ModelOptions | None = None
) -> TrainedModel:
    """Fit `method` to `dataset`, which `spec` names.

    Its samples have an outcome, or were censored before a horizon and so count only for `cox`.
    """
    options = options or ModelOptions()
    _require_trainable(dataset.drop_censored(), spec, options)
    if "class" in resolve(method).predictor.supported_outcomes:
        dataset = dataset.drop_censored()
    x = with_sorted_copies(dataset.values, dataset.features, compute_observed_means(dataset.values))
    if resolve(method).predictor.is_self_normalizing:
        # A panel keeps one column of a gene, which must not depend on the order of its copies.
        x = with_highest_copies(dataset.values, dataset.features)
    training = Training(Source(np.ascontiguousarray(x)), dataset.design, seed=options.seed)
    pipeline = _build(method, dataset, training, options)
    fit = _fit_pipeline(pipeline, training)

    used = pipeline.get_input_columns(fit, x.shape[1])
    needed = used[(np.fmin.reduce(x) < np.fmax.reduce(x))[used]]
    if not len(needed):
        raise DataError(f"No gene that the method chose varies between the samples of {spec!r}.")
    first = pipeline.steps[0]
    logarithm = choose_logarithm(training, first if isinstance(first, Prepare) else None)
    description, genes = (
        _describe(dataset, spec, method, pipeline, logarithm, options.seed),
        dataset.genes,
    )
    if pipeline.predictor.is_self_normalizing:
        x, needed = x.take(used, axis=1), np.arange(len(used))
        genes = genes.take(used.tolist())
        restricted = pipeline.predictor.restrict_input(fit.get_part("classifier"))
        fit = replace(fit, parts=fit.parts | {"classifier": restricted})

    description = replace(description, features=tuple(genes.features), gene_ids=genes.serialize())
    # A synthetic sample, whose prediction shows later whether the model is still read as meant.
    weights = np.random.default_rng(options.seed).dirichlet(np.ones(len(x)))
    arrays = {
        "needed": needed,
        "n_samples": np.array(len(x)),
        "class_sizes": np.array(list(dataset.class_counts.values()), dtype=np.int64),
        "sorts_copies": np.array(True),
        "is_centered": np.array(options.is_centered),
        "one_class_probability": np.array(ONE_CLASS_PROBABILITY),
        "probe": (weights @ np.nan_to_num(x))[None],
    }
    if pipeline.predictor.is_self_normalizing:
        arrays["merges_probes"] = np.array(options.is_portable)
    model = TrainedModel(description, arrays).with_parts(
        fit=fit,
        batches=Fit(fit_batches(pipeline, training)),
        alignment=fit_alignment(pipeline, training),
    )
    model = _add_input_checks(model, x, training.samples, logarithm, options.excluded_classes)
    return finish_model(model)


def finish_model(model: TrainedModel) -> TrainedModel:
    """Record the output for the probe, and seal the model."""
    output = model.compute_probe_output()
    if not all(np.isfinite(one).all() for one in (output, model.thresholds) if one is not None):
        raise DataError(
            f"The fit of {model.pipeline} on {model.description.dataset!r} failed. Choose another "
            "method."
        )
    return replace(model, arrays=model.arrays | {"probe_output": output}).seal()


def fit_model_novelty(
    model: TrainedModel, x: Floats, samples: Samples, excluded: Sequence[Floats] = ()
) -> Fit:
    """The out-of-distribution scores that suit the model's steps, from raw `x` (n, features)."""
    strata: Ints = np.zeros(len(x), dtype=np.int64)
    if model.is_portable:
        data = NoveltyData(x, strata if samples.cohorts is None else samples.cohorts, samples.units)
        return fit_rank_novelty(data, model.ranked_genes)
    if model.takes_any_scale:
        return Fit()
    if model.pipeline.outcome_kind == "class":
        strata = samples.y
    logged, *others = map(model.reference.compute_logs, (x, *excluded))
    return fit_novelty(NoveltyData(logged, strata, samples.units), model.needed, others)


def _require_trainable(dataset: Dataset, spec: str, options: ModelOptions) -> None:
    samples, kind = dataset.design, dataset.outcome.kind
    if options.survival_time is not None and (kind != "survival" or not options.survival_time > 0):
        raise SettingError(
            f"--survival-time must be a positive time, for a survival outcome. It is "
            f"{options.survival_time:g}, and {spec!r} has a {kind} outcome."
        )
    if kind == "class":
        dataset.require_classes(spec, smallest=2)
        if options.target:
            options.target.require_two_classes(spec, dataset)
        if make_inner_folds(samples, 2, options.seed).min() < 0:
            raise DataError(
                f"A class of {spec!r} has too few groups to hold one out, so probabilities cannot "
                "be calibrated. Drop or merge it, or change the groups, with `relabel`."
            )
        return
    if options.target:
        raise SettingError(
            f"--{options.target.measure} needs two classes, and {spec!r} has a {kind} outcome."
        )
    if (unit_count := len(set(samples.units))) < MIN_UNIT_COUNT or not samples.outcome.levels.any():
        raise DataError(
            f"A {kind} outcome must vary over at least {MIN_UNIT_COUNT} patients; {spec!r} has "
            f"{unit_count}, with {len(set(samples.outcome.levels))} distinct outcome(s)."
        )
    if kind == "survival":
        survival = get_survival(samples.outcome)
        if (event_count := int(survival.event.sum())) < MIN_EVENT_COUNT:
            raise DataError(f"{spec!r} has {event_count} event(s); {MIN_EVENT_COUNT} are needed.")
        if (options.survival_time or 0) > survival.time.max():
            raise SettingError(
                f"--survival-time {options.survival_time:g} is after the last follow-up of "
                f"{spec!r}, at {survival.time.max():g}."
            )


def _build(method: str, dataset: Dataset, training: Training, options: ModelOptions) -> Pipeline:
    positive = dataset.classes.index(dataset.positive) if dataset.classes else 1
    pipeline_options = PipelineOptions(
        "ranks" if options.is_portable else "full",
        listed_columns=tuple(options.listed_columns),
        postprocessing="point" if dataset.classes else "full",
        decision_rule=DecisionRule(options.target, positive),
        survival_time=options.survival_time,
        allows_lab_shift=options.is_portable,
    )
    return build_pipeline(method, training, pipeline_options)


def _fit_pipeline(pipeline: Pipeline, training: Training) -> Fit:
    fit = fit_with_postprocessors(pipeline, training)
    for _, part in fit.walk():
        for unit, (requested, allowed) in part.reduced.items():
            log.info("The data allow %d %s of %d.", allowed, unit, requested)
    cohorts = training.samples.cohorts
    if cohorts is None or not cohorts.any():
        return fit
    return replace(fit, parts=fit.parts | _fit_across_cohorts(pipeline, training, fit))


def _fit_across_cohorts(pipeline: Pipeline, training: Training, fit: Fit) -> dict[str, Fit]:
    """The parts of the post-processors that must cover a new lab, from left-out cohorts."""
    shift, interval = (
        next((one for one in pipeline.postprocessors if isinstance(one, kind)), None)
        for kind in (LabShift, PredictionInterval)
    )
    if not (shift or interval):
        return {}
    cohorts = np.asarray(training.samples.cohorts)
    splits = [
        Split(np.flatnonzero(cohorts != code), np.flatnonzero(cohorts == code), training.seed)
        for code in np.unique(cohorts)
        if interval or len(set(training.y[cohorts != code])) >= training.n_classes
    ]
    if not splits:
        return {}
    kept = tuple(one for one in pipeline.postprocessors if one not in (shift, interval))
    result = fit_splits({0: replace(pipeline, postprocessors=kept)}, training, splits)[0]
    if interval:
        outcome = training.outcome.take(np.concatenate([split.test for split in splits]))
        limits = interval.fit(result.predictions, outcome)["limits"]
        low, high = np.transpose([limits, fit.get_part(interval.name)["limits"]])
        return {interval.name: Fit({"limits": np.array([low.min(), high.max()])})}
    assert isinstance(shift, LabShift)
    assert isinstance(training.outcome, ClassOutcome)
    left_out = [
        (result.predictions.take(result.rows(number)), training.outcome.take(split.test))
        for number, split in enumerate(splits)
    ]
    return {shift.name: shift.update(fit.get_part(shift.name), left_out)}


def _describe(
    dataset: Dataset, spec: str, method: str, pipeline: Pipeline, logarithm: Logarithm, seed: int
) -> Description:
    follow_up = dataset.follow_up
    return Description(
        method=normalize_name(method),
        steps=format_steps(pipeline),
        dataset=spec,
        dataset_checksum=dataset.checksum,
        classes=dataset.classes,
        positive_class=dataset.positive if dataset.classes else "",
        scale=logarithm.scale,
        seed=seed,
        version=__version__,
        samples=dataset.samples,
        labels=list_labels(dataset),
        groups=dataset.groups,
        features=dataset.features,
        covariates=dataset.covariates,
        outcome=dataset.outcome.kind,
        score_kind=pipeline.outcome_kind,
        target=dataset.target,
        assay=dataset.assay,
        time_unit=follow_up.unit if follow_up else None,
        horizon=float(follow_up.horizon) if follow_up and follow_up.horizon else None,
        postprocessors=format_postprocessors(pipeline.postprocessors),
    )


def list_labels(dataset: Dataset) -> tuple[str, ...]:
    """What a description records as each sample's class."""
    return tuple(label or CENSORED * bool(dataset.classes) for label in dataset.labels)


def _add_input_checks(
    model: TrainedModel,
    x: Floats,
    samples: Samples,
    logarithm: Logarithm,
    excluded: Sequence[Floats],
) -> TrainedModel:
    values = model.to_reference_scale(x)
    reference = Reference.from_values(
        values,
        Logarithm("log") if model.takes_any_scale else logarithm,
        model.needed,
        is_applied=any(isinstance(step, Prepare) for step in model.pipeline.list_steps()),
    )
    logged = reference.compute_watched_logs(values)
    model = model.with_parts(
        reference=Fit(reference.arrays),
        bounds=Fit({} if model.takes_any_scale else fit_bounds(reference, x, model.needed)),
        fingerprints=Fit(fit_fingerprints(reference, logged, len(model.needed))),
    )
    return model.with_parts(novelty=fit_model_novelty(model, x, samples, excluded))
