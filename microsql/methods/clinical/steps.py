"""The steps that use covariates or follow-up. Covariates are fitted first, and hardly penalised."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats, Ints
from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.kernels.statistics.group_folds import assign_folds
from microsql.methods.clinical.design import build_design, fit_design, get_design_map
from microsql.methods.clinical.gene_score import fit_gene_score
from microsql.methods.core.arrays import AffineMap
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.response import (
    clip_genes,
    convert_to_scores,
    get_gene_limit,
    standardize_outcome,
)
from microsql.methods.core.steps import Predictor
from microsql.methods.core.subsets import Subset, Training
from microsql.outcomes.base import ALL_KINDS, Outcome, OutcomeKind
from microsql.outcomes.regression import regress
from microsql.settings import Count, Positive

DEFAULT_RIDGES: dict[OutcomeKind, tuple[float, ...]] = {
    "class": (10.0, 300.0),
    "continuous": (10.0, 300.0),
    "survival": (300.0, 4000.0),
}
MIN_SQUARED_Z_SCORE = 2.5
"""The genes count only once their inner z-score, squared, is above this. Chance often gives 1."""
MIN_SLOPE = 0.01
"""Without covariates, genes that show nothing in the inner folds still rank the samples."""


@dataclass(frozen=True)
class ClinicalModel(Predictor):
    genes: tuple[Count, ...] = (8, 32, 128, 512, 2048)
    """The sizes of the panels. Without any, the model has only the covariates."""
    ridges: tuple[Positive, ...] = ()
    """Without any, those that suit the outcome."""
    folds: Annotated[int, Meta(ge=2, le=100)] = 5

    takes_all_genes = True
    reads_annotations = True

    def fit(self, training: Training) -> Fit:
        outcome, location, scale = standardize_outcome(training)
        outcome = self.select_outcome(outcome)
        coding = fit_design(training.samples)
        design = build_design(coding, training.samples)
        if self.genes:
            fit, held_out = self._fit_with_genes(training, outcome, design)
        else:
            alone = regress(outcome, design)
            fit, held_out = Fit({"of_design": alone.coefficients}), alone.predict(design)
        arrays = {name: scale * fit[name] for name in fit.arrays.keys() & {"of_design", "of_genes"}}
        arrays["of_design"][0] += location
        if outcome.kind == "survival":
            arrays["median"] = np.median(held_out, axis=0)
        return replace(fit.with_arrays(arrays), parts={"design": coding})

    def _fit_with_genes(
        self, training: Training, outcome: Outcome, design: Floats
    ) -> tuple[Fit, Floats]:
        """Also gives each sample's linear predictor, with genes that were fitted without it."""
        self.require_finite(training)
        x, mean, factor = _scale_genes(training.x)
        bounds, limit = {}, get_gene_limit(outcome)
        if limit < np.inf:
            margins = limit * np.sqrt(np.einsum("ij,ij->j", x, x) / len(x))
            np.clip(x, -margins, margins, out=x)
            margins = margins / np.where(factor > 0, factor, np.inf)
            bounds = {"low": mean - margins, "high": mean + margins}
        sizes = sorted({min(size, training.n_genes) for size in self.genes})
        folds = _assign_inner_folds(training.samples, self.folds, training.seed)
        ridges = self.ridges or DEFAULT_RIDGES[outcome.kind]
        score = fit_gene_score(x, design, outcome, folds, sizes, ridges)
        slope = _estimate_slope(outcome, design, score.held_out)
        joint = regress(outcome, design, offset=slope * score.held_out)
        ranking = score.ranking
        arrays = {
            "columns": ranking,
            "mean": mean[ranking],
            **{name: bound[ranking] for name, bound in bounds.items()},
            "of_genes": slope * factor[ranking, None] * score.of_genes,
            "of_design": joint.coefficients + slope * score.of_design,
        }
        fit = Fit(arrays, chosen={"slope": np.array(slope)})
        return fit, joint.predict(design) + slope * score.held_out

    def compute_linear_predictor(self, fit: Fit, subset: Subset) -> Floats:
        samples, coding = subset.samples, fit.get_part("design")
        if samples.covariates is None and coding["centre"].size:
            raise DataError("The model needs each sample's covariates, so use `predict`.")
        predictor = fit["of_design"][0] + build_design(coding, samples) @ fit["of_design"][1:]
        if self.genes:
            x = clip_genes(fit, subset.columns(fit["columns"]))
            predictor += (x - fit["mean"]) @ fit["of_genes"]
        return predictor - fit.arrays.get("median", 0.0)

    def score_of(self, fit: Fit, subset: Subset) -> Floats:
        return convert_to_scores(self.compute_linear_predictor(fit, subset))

    def score(self, fit: Fit, x: Floats) -> Floats:
        return self.score_of(fit, Subset.from_unlabelled(x))

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        return fit["columns"] if self.genes else np.arange(0)

    def get_affine_map(self, fit: Fit) -> AffineMap | None:
        if not self.genes:
            return None
        covariates = get_design_map(fit.get_part("design"), fit["of_design"][1:])
        intercepts = fit["of_design"][0] - fit.arrays.get("median", 0.0)
        intercepts = intercepts - fit["mean"] @ fit["of_genes"]
        bounds = fit.arrays.get("low"), fit.arrays.get("high")
        return AffineMap(
            fit["columns"], fit["of_genes"], intercepts, *bounds, covariates=covariates
        )


@register("adjusted")
@dataclass(frozen=True)
class Adjusted(ClinicalModel):
    """Regression on the covariates, plus ridge panels of genes for what they leave unexplained."""

    supported_outcomes = ALL_KINDS
    gives_probabilities = True


@register("cox")
@dataclass(frozen=True)
class Cox(ClinicalModel):
    """Cox regression on any covariates, plus ridge panels of genes. It needs follow-up.

    It is `adjusted` on the times to the event, even where a horizon makes classes of them. Its
    score is the log hazard ratio against the training median.
    """

    supported_outcomes = frozenset({"survival"})


def _scale_genes(x: Floats) -> tuple[np.ndarray, Floats, Floats]:
    """Centred genes in single precision, their means, and what each was multiplied by.

    A gene of median spread gets an sd of 1, and others 2/3 to 2: a flat one is mostly noise.
    """
    mean = x.mean(axis=0)
    centred = np.subtract(x, mean, out=np.empty(x.shape, np.float32))
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(x))
    varies = spread > 1e-9 * np.abs(mean)
    typical = np.median(spread[varies]) if varies.any() else 1.0
    factor = np.maximum(2 * spread / (spread + typical), 2 / 3) / np.where(varies, spread, np.inf)
    centred *= factor
    return centred, mean, factor.astype(float)


def _assign_inner_folds(samples: Samples, fold_count: int, seed: int) -> Ints:
    """The censored, who have no class, are dealt like one more."""
    return assign_folds(samples.y + 1, samples.units, samples.n_classes + 1, fold_count, seed)


def _estimate_slope(outcome: Outcome, design: Floats, held_out: Floats) -> float:
    """Of the gene score. Beside covariates it is shrunk to 0 unless the evidence is clear."""
    joint = regress(outcome, design, held_out)
    if not design.any():
        return max(joint.slope, MIN_SLOPE)
    z = joint.slope / joint.slope_error
    if outcome.kind == "continuous":
        # The likelihood takes the residual variance to be 1.
        residuals, _ = outcome.compute_residuals(joint.predict(design) + joint.slope * held_out)
        z /= max(residuals.std(), 1e-6)
    return joint.slope * (1 - MIN_SQUARED_Z_SCORE / z**2) if z > MIN_SQUARED_Z_SCORE**0.5 else 0.0
