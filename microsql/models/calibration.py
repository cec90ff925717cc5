"""The fit that a model keeps: its pipeline's, with the post-processors."""

from dataclasses import replace

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.subsets import Source, Subset, Training
from microsql.methods.postprocessing.calibration import Calibration
from microsql.outcomes.classes import ClassOutcome
from microsql.resampling.engine import get_inner_splits, predict_out_of_fold, score_splits
from microsql.seeds import derive_seed

SYNTHETIC_SAMPLE_COUNT = 32


def fit_with_postprocessors(pipeline: Pipeline, training: Training) -> Fit:
    """Fit the steps on `training`, and the post-processors as `fit_splits` does."""
    fit = pipeline.fit(training)
    calibration = next((p for p in pipeline.postprocessors if isinstance(p, Calibration)), None)
    if calibration is None:
        inner = predict_out_of_fold({0: pipeline} if pipeline.needs_out_of_fold else {}, training)
        parts = pipeline.fit_postprocessors(inner.get(0), training.outcome).parts
        return replace(fit, parts=fit.parts | parts)
    synthetic = _draw_synthetic_samples(training)
    scores, inner_scores = _score_inner_folds(pipeline, training, synthetic)
    parts = pipeline.fit_postprocessors(pipeline.name_scores(scores), training.outcome).parts
    # The final fit's scores can be far larger than the inner fits', as where a covariance
    # is nearly singular. The slope must not turn that into confidence.
    inner_size, final_size = (
        np.sqrt(np.mean(calibration.compute_logits(parts["calibration"], one) ** 2))
        for one in (
            inner_scores,
            pipeline.predictor.to_ranking_scores(pipeline.score(fit, synthetic)),
        )
    )
    if final_size > inner_size:
        parts["calibration"] = _shrink(parts["calibration"], training, inner_size / final_size)
    return replace(fit, parts=fit.parts | parts)


def _score_inner_folds(
    pipeline: Pipeline, training: Training, synthetic: Subset
) -> tuple[Floats, Floats]:
    """Out-of-fold scores of the training samples, and each inner fit's of the synthetic ones."""
    n = len(training.samples)
    samples = training.samples.take(np.append(np.arange(n), _draw_donors(training)[:, 0]))
    data = Subset(Source(np.concatenate([training.x, synthetic.x])), samples)
    splits = [
        split._replace(test=np.append(split.test, np.arange(n, len(samples))))
        for split in get_inner_splits(training)
    ]
    scores = score_splits({0: pipeline}, data, splits)[0].scores
    rows = np.concatenate([split.test for split in splits])
    return scores[rows < n][rows[rows < n].argsort()], scores[rows >= n]


def _shrink(calibration: Fit, training: Training, factor: float) -> Fit:
    """Shrinking the evidence, and not the slope alone, changes no predicted class."""
    assert isinstance(training.outcome, ClassOutcome)
    prior = np.log(np.maximum(training.outcome.estimate_proportions(), 0.5 / len(training.y)))
    offsets = prior + factor * (calibration["offsets"] - prior)
    return calibration.with_arrays({"slope": calibration["slope"] * factor, "offsets": offsets})


def _draw_synthetic_samples(training: Training) -> Subset:
    """Samples that no fit has seen: each gene has the value of a random training sample."""
    donors = _draw_donors(training)
    values = np.take_along_axis(training.x, donors, axis=0)
    return Subset.from_unlabelled(values, training.samples.take(donors[:, 0]))


def _draw_donors(training: Training) -> Ints:
    rng = np.random.default_rng(derive_seed(training.seed, "made-up samples"))
    return rng.integers(len(training.samples), size=(SYNTHETIC_SAMPLE_COUNT, training.n_genes))
