"""Applying a model to new samples. No sample's prediction depends on another sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.checks.novelty import find_novel_samples
from microsql.data.samples import UNKNOWN
from microsql.errors import DataError
from microsql.methods.core.subsets import Subset
from microsql.models.input_checks.batches import assign_batches
from microsql.models.input_checks.overlap import match_training_samples
from microsql.models.input_checks.scale_check import find_wrong_scale
from microsql.models.model import TrainedModel
from microsql.outcomes.predictions import Predictions, Status

MIN_OBSERVED_PROPORTION = 0.5
"""Of the needed genes, and of the best 10 and 100 where they are ranked, in each sample."""
BLOCK_CELLS = 200_000


class NewSamples(NamedTuple):
    """Samples in a model's order of features."""

    values: Floats
    """(m, features)."""
    is_absent: Bools
    """(features,): those that the source lacks, whose values are all NaN."""
    covariates: Floats | None = None
    """(m, covariates), if the model has any."""
    named_batches: Ints | None = None
    """From `match_batch_names`."""
    has_other_assay: Bools | None = None
    """(m,): the samples that come from a kind of assay which the model cannot take."""

    @classmethod
    def from_values(cls, values: Floats) -> "NewSamples":
        return cls(values, np.zeros(values.shape[1], dtype=bool))

    def take(self, rows: Ints | slice) -> "NewSamples":
        by_sample = {name: one for name, one in self._asdict().items() if name != "is_absent"}
        return self._replace(
            **{name: one[rows] for name, one in by_sample.items() if one is not None}
        )


class ScoredSamples(NamedTuple):
    scores: Floats
    """(m, outputs): the last step's, or NaN unless `status` is OK."""
    status: Ints
    batches: Ints
    """The training batch whose effect was removed from each sample, or UNKNOWN."""

    def postprocess(self, model: TrainedModel, **options: bool) -> Predictions:
        """`model.postprocess`, with the status of the input checks."""
        predictions = model.postprocess(self.scores, **options)
        status = np.where(self.status == Status.OK, predictions.status, self.status)
        return replace(predictions, status=status)


def predict_samples(model: TrainedModel, samples: NewSamples) -> Predictions:
    return score_samples(model, samples).postprocess(model)


def score_samples(
    model: TrainedModel, samples: NewSamples, *, checks_novelty: bool = True
) -> ScoredSamples:
    """Check each sample, and score those that pass."""
    count, size = len(samples.values), max(64, BLOCK_CELLS // samples.values.shape[1])
    blocks = [
        _score_block(model, samples.take(slice(start, start + size)), checks_novelty)
        for start in range(0, count, size)
    ]
    return ScoredSamples(*map(np.concatenate, zip(*blocks, strict=True)))


def screen_samples(model: TrainedModel, x: Floats, *, checks_novelty: bool = True) -> Ints:
    """The `Status` that the scale and novelty checks give each row of `x` (m, features)."""
    status = np.full(len(x), Status.OK)
    if checks_novelty:
        status[_find_novel_rows(model, x)] = Status.OUT_OF_DISTRIBUTION
    if not model.takes_any_scale:
        bounds = model.get_part("bounds").arrays
        status[find_wrong_scale(model.reference, bounds, x)] = Status.WRONG_SCALE
    return status


def _find_novel_rows(model: TrainedModel, x: Floats) -> Ints:
    novelty, values = model.get_part("novelty"), to_novelty_scale(model, x)
    rows = np.flatnonzero(find_novel_samples(novelty, values))
    if len(rows) and len(seen := rows[match_training_samples(model, x[rows]) >= 0]):
        is_novel = find_novel_samples(novelty, values[seen], are_training_samples=True)
        return np.setdiff1d(rows, seen[~is_novel])
    return rows


def to_novelty_scale(model: TrainedModel, x: Floats) -> Floats:
    return x if model.takes_any_scale else model.reference.compute_logs(x)


def has_enough_values(model: TrainedModel, x: Floats) -> Bools:
    """(m,). Raises `DataError` for an infinite value."""
    if np.isfinite(x).all():
        return np.ones(len(x), dtype=bool)
    if np.isinf(x).any():
        raise DataError("The samples have infinite values. Leave those cells empty.")
    is_observed = ~np.isnan(x.take(model.needed, axis=1))
    if model.pipeline.predictor.is_self_normalizing:
        return np.asarray(is_observed.all(axis=1))
    counts = (10, 100, None) if (np.diff(model.needed) < 0).any() else (None,)
    proportions = [is_observed[:, :count].mean(axis=1) for count in counts]
    return np.min(proportions, axis=0) >= MIN_OBSERVED_PROPORTION


def create_empty_scores(model: TrainedModel, count: int) -> Floats:
    is_class = model.pipeline.outcome_kind == "class"
    return np.full((count, len(model.description.classes) if is_class else 1), np.nan)


def create_input(model: TrainedModel, samples: NewSamples, batches: Ints) -> Subset:
    """What the pipeline is given for `samples`, which passed the checks."""
    values = np.ascontiguousarray(samples.values)
    # Ranks and median ratios pass over absent genes, where typical values would hide depth.
    if not (model.takes_any_scale or model.unlogs):
        values = model.reference.fill_absent(values, samples.is_absent)
    return model.create_subset(values, samples.covariates, batches)


def _score_block(model: TrainedModel, samples: NewSamples, checks_novelty: bool) -> ScoredSamples:
    x = np.ascontiguousarray(samples.values)
    is_complete = has_enough_values(model, x)
    status = screen_samples(model, x, checks_novelty=checks_novelty)
    if samples.has_other_assay is not None:
        status[samples.has_other_assay] = Status.WRONG_SCALE
    status[~is_complete] = Status.TOO_FEW_VALUES
    scores, batches = create_empty_scores(model, len(x)), np.full(len(x), UNKNOWN)
    if len(rows := np.flatnonzero(status == Status.OK)):
        usable = samples if len(rows) == len(x) else samples.take(rows)
        batches[rows] = assign_batches(model, usable.values, usable.named_batches)
        scores[rows] = model.pipeline.score(model.fit, create_input(model, usable, batches[rows]))
    return ScoredSamples(scores, status, batches)
