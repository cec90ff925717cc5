"""The `cohort` adjustment: a new cohort's unlabelled values, moved onto the training cohort's.

Standardising each cohort puts the boundary at the cohort's mean, which is wrong when the class
proportions differ. Here the proportions are estimated first, on the scores of a `signature`.
Other outcomes have no such boundary, so each gene just gets its training mean and spread.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.methods.core.fit import Fit
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Training, Trial
from microsql.methods.transfer.class_mixture import fit_mixture
from microsql.methods.transfer.signature import (
    EPSILON,
    Moments,
    Signature,
    compute_limited_values,
    compute_raw_scores,
)
from microsql.outcomes.classes import compute_proportions
from microsql.outcomes.softmax import softmax

MIN_ALIGNED_SAMPLE_COUNT = 10
MIN_MAJORITY_PROPORTION = 0.8
"""The proportion of samples that, each judged by itself, fall in one class."""
MIN_OFFSET_Z_SCORE = 2.0
"""Standard errors by which their mean must exceed what the genes' shifts could have caused."""
Z_SCORE_PER_CLASS_PATTERN = 30.0
"""And as many for each unit of `measure_class_pattern`, as labs also shift genes in concert."""
MAX_ONE_CLASS_SPREAD = 0.35
"""The spread of scores, where one training class has 0 and the classes together have 1."""
MIN_VARIANCE_RATIO = 2.5
"""The ratio of those two variances above which a narrow spread means anything."""
MIN_COHERENCE = 2.5
"""How many times more than unrelated genes the best genes vary together, where classes mix."""
MARKER_COUNT = 128
FACTOR_COUNT, SAMPLES_PER_FACTOR = 8, 4
"""Of the best genes' correlations within classes. So few keep no trace of a single sample."""
VARIANCE_SHRINKAGE = 0.2
"""Of the median variance, added to each gene's before two are compared."""
MIN_RELATIVE_VARIANCE = 0.02
"""The same without classes, where it only keeps a nearly constant gene from being inflated."""
SOFTMAX_SCALE = 4.0


class Placement(IntEnum):
    MIXED = 0
    """The proportions come from the shape of the scores."""
    ONE_CLASS = 1
    """Nearly all samples are of one class, and their own predictions give the proportions."""
    UNCLEAR = 2
    """The scores show one class at most, and the shift hides which. Placed as if MIXED."""
    DOUBTFUL = 3
    """Nearly all predictions are of one class, but a shift may explain that. Placed as if MIXED."""


class Aligned(NamedTuple):
    x: Floats
    proportions: Floats
    placement: Placement
    """What the values suggest, even if the cohort is known to be mixed."""


@dataclass(frozen=True)
class Align(Transformer):
    """Align the tested samples as a set, if they are a batch that training did not see.

    They are taken to hold several classes, as a cohort that is to be scored must.
    Unlike any other step it lets samples affect each other, so no notation can name it.
    """

    name = "align"
    keeps_features = True

    def fit(self, training: Training) -> Fit:
        if training.outcome.kind != "class":
            return Fit({"means": training.x.mean(axis=0), "variances": training.x.var(axis=0)})
        moments, rule, centres, scatter = Signature().learn(training)
        arrays = {"means": moments.means, "variances": moments.variances}
        arrays["factors"] = _estimate_factors(training, moments, rule["columns"][:MARKER_COUNT])
        return rule.with_arrays(arrays | {"centres": centres, "scatter": scatter})

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return align_cohort(fit, x).x

    def fit_and_apply(self, trial: Trial) -> tuple[Fit, Trial]:
        training, tested = trial.training, trial.tested
        new, old = tested.samples.batches, training.samples.batches
        if (
            new is None
            or old is None
            or np.isin(new, old).any()
            or len(new) < MIN_ALIGNED_SAMPLE_COUNT
        ):
            return Fit(), trial
        x, proportions, placement = align_cohort(self.fit_cached(training), tested.x, is_mixed=True)
        chosen = {"shares": proportions, "placement": np.array(placement)}
        return Fit(chosen=chosen), replace(trial, tested=tested.with_values(x))


def align_cohort(fit: Fit, x: Floats, *, is_mixed: bool = False) -> Aligned:
    """`x` has MIN_ALIGNED_SAMPLE_COUNT or more rows, prepared as those of the `Align` fit were."""
    if "centres" not in fit.arrays:
        return Aligned(_match_moments(fit, x), np.ones(1), Placement.MIXED)
    cohort = _Cohort(fit, x)
    predicted_proportions = compute_proportions(
        (compute_raw_scores(fit, x) - cohort.middle).argmax(axis=1), len(fit["means"])
    )
    placement = cohort.classify_placement(
        has_majority=predicted_proportions.max() >= MIN_MAJORITY_PROPORTION
    )
    if placement == Placement.ONE_CLASS and not is_mixed:
        return Aligned(
            cohort.centred + predicted_proportions @ fit["means"], predicted_proportions, placement
        )
    proportions, offset_weights = cohort.fit_mixture(cohort.centred)
    values = cohort.with_training_spreads(proportions)
    values[:, fit["columns"]] *= cohort.compute_agreement(values, offset_weights)
    proportions, offset_weights = cohort.fit_mixture(values)
    values += cohort.level + offset_weights @ cohort.gaps
    return Aligned(values, proportions, placement)


def _match_moments(fit: Fit, x: Floats) -> Floats:
    variances = fit["variances"], x.var(axis=0)
    expected, observed = (
        one + MIN_RELATIVE_VARIANCE * np.median(one) + EPSILON for one in variances
    )
    return fit["means"] + (x - x.mean(axis=0)) * np.sqrt(expected / observed)


def _estimate_factors(training: Training, moments: Moments, genes: Ints) -> Floats:
    errors = training.x[:, genes] - moments.means[:, genes][training.y]
    errors /= _compute_total_sds(moments.means, moments.variances, genes) * np.sqrt(len(errors))
    _, sizes, axes = np.linalg.svd(errors, full_matrices=False)
    return (sizes[:, None] * axes)[: min(FACTOR_COUNT, len(errors) // SAMPLES_PER_FACTOR)]


def _compute_total_sds(means: Floats, variances: Floats, genes: Ints) -> Floats:
    """Standard deviations in a cohort with equal classes."""
    return np.sqrt(variances[genes] + means[:, genes].var(axis=0) + EPSILON)


class _Cohort:
    def __init__(self, fit: Fit, x: Floats) -> None:
        self.fit, self.x = fit, x
        self.level, self.middle = fit["means"].mean(axis=0), fit["centres"].mean(axis=0)
        self.gaps = fit["means"] - self.level
        self.centred = x - x.mean(axis=0)
        self.variances = np.einsum("ij,ij->j", self.centred, self.centred) / (len(x) - 1)
        totals = fit["variances"] + (self.gaps**2).mean(axis=0)
        both = (totals > EPSILON) & (self.variances > EPSILON)
        self.typical, own = (
            np.median(v[both]) if both.any() else 1.0 for v in (totals, self.variances)
        )
        self.centred *= np.sqrt(self.typical / own)
        self.variances *= self.typical / own
        self.between = float(fit["centres"].var(axis=0).sum())
        self.within = max(float(fit["scatter"].trace()), 1e-4 * self.between, EPSILON)
        self.has_clear_classes = 1 + self.between / self.within > MIN_VARIANCE_RATIO

    def classify_placement(self, *, has_majority: bool) -> Placement:
        if has_majority and self.compute_offset_errors() > max(
            MIN_OFFSET_Z_SCORE, Z_SCORE_PER_CLASS_PATTERN * self.measure_class_pattern()
        ):
            return Placement.ONE_CLASS
        if (
            self.has_clear_classes
            and self.compute_spread() < MAX_ONE_CLASS_SPREAD
            and self.compute_coherence() < MIN_COHERENCE
        ):
            return Placement.UNCLEAR
        return Placement.DOUBTFUL if has_majority else Placement.MIXED

    @cached_property
    def best(self) -> Ints:
        return self.fit["columns"][:MARKER_COUNT]

    @cached_property
    def standardised(self) -> Floats:
        return self.centred[:, self.best] / np.sqrt(self.variances[self.best] + EPSILON)

    @cached_property
    def whitening(self) -> Floats:
        """Scores sum to zero, so one dimension is dropped."""
        variances, axes = np.linalg.eigh(self.fit["scatter"] - 1.0)
        return axes[:, 1:] / np.sqrt(np.maximum(variances[1:], 1e-3 * self.within))

    def compute_scores(self, deviations: Floats, offset_weights: Floats | None = None) -> Floats:
        """Of samples that deviate so from the middle between the classes, plus `offset_weights`."""
        columns = self.fit["columns"]
        values = deviations[:, columns] + self.level[columns]
        if offset_weights is not None:
            values += offset_weights @ self.gaps[:, columns]
        return compute_raw_scores(
            self.fit.with_arrays({"columns": np.arange(len(columns))}), values
        )

    def fit_mixture(self, deviations: Floats) -> tuple[Floats, Floats]:
        centres = (self.fit["centres"] - self.middle) @ self.whitening
        return fit_mixture(self.compute_scores(deviations) @ self.whitening, centres)

    def compute_spread(self) -> float:
        variance = max(self.compute_scores(self.centred).var(axis=0).sum(), EPSILON)
        return float(
            np.log(variance / self.within) / np.log1p(self.between / self.within + EPSILON)
        )

    def compute_offset_errors(self) -> float:
        """The cohort's mean score, in standard errors of independent shifts of the genes."""
        fit = self.fit
        shifts = compute_limited_values(fit, self.x).mean(axis=0)
        offset = shifts @ fit["coefficients"] + fit["offsets"] - self.middle
        known = np.column_stack([np.vander(fit["centre"], 3), self.gaps[:, fit["columns"]].T])
        shifts -= known @ np.linalg.lstsq(known, shifts)[0]
        error = float(np.linalg.norm(shifts[:, None] * fit["coefficients"]))
        return float(np.linalg.norm(offset) / max(error, EPSILON))

    def compute_coherence(self) -> float:
        effects = self.gaps[:, self.best] / np.sqrt(self.fit["variances"][self.best] + self.typical)
        axes = np.linalg.svd(effects, full_matrices=False)[2][: len(effects) - 1]
        return float(((self.standardised @ axes.T) ** 2).mean())

    def measure_class_pattern(self) -> float:
        """How far the best genes correlate as a mix of classes makes them, beyond how they do
        within a class: 0 for one class, and 1 for equal classes in the training lab.

        Unlike the spread of scores, it does not depend on each gene's shift or gain.
        """
        fit, z, pairs = self.fit, self.standardised, np.triu_indices(len(self.best), 1)
        effects = self.gaps[:, self.best] / _compute_total_sds(
            fit["means"], fit["variances"], self.best
        )
        between, within = effects.T @ effects / len(effects), fit["factors"].T @ fit["factors"]
        design = np.column_stack([between[pairs], within[pairs]])
        return float(np.linalg.lstsq(design, (z.T @ z)[pairs] / len(z))[0][0])

    def with_training_spreads(self, proportions: Floats) -> Floats:
        """Each gene varies as it would in a training cohort with these proportions."""
        expected = self.fit["variances"] + proportions @ (self.gaps - proportions @ self.gaps) ** 2
        floor = VARIANCE_SHRINKAGE * self.typical
        return self.centred * np.sqrt((expected + floor) / (self.variances + floor))

    def compute_agreement(self, deviations: Floats, offset_weights: Floats) -> Floats:
        """A factor for each gene of the rule: less for one that does not follow the others here,
        as a dead or mistaken probe does not."""
        columns = self.fit["columns"]
        classes = softmax(SOFTMAX_SCALE * self.compute_scores(deviations, offset_weights))
        expected = (classes - classes.mean(axis=0)) @ self.gaps[:, columns]
        observed = deviations[:, columns]
        norms = np.linalg.norm(expected, axis=0) * np.linalg.norm(observed, axis=0)
        factors = ((expected * observed).sum(axis=0) / (norms + EPSILON)).clip(0) ** 0.5
        importance = np.abs(self.fit["coefficients"] * self.gaps[:, columns].T).sum(axis=1)
        return factors / max(factors @ importance / max(importance.sum(), EPSILON), 0.1)
