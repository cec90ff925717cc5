"""The step `panel`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from microsql.arrays import Bools, Floats, Ints
from microsql.data.scale import Scale
from microsql.errors import DataError, SettingError
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.fit import Fit, record_reduction
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Predictor
from microsql.methods.core.subsets import Subset, Training, Trial
from microsql.methods.panel.assay import (
    compute_log_values,
    fit_profile,
    infer_file_logged,
    infer_logged,
    summarize_rows,
)
from microsql.methods.panel.candidates import NoiseModel, select_candidates
from microsql.methods.panel.cohorts import (
    Cohort,
    get_blocks,
    split_cohorts,
    summarize_cohorts,
)
from microsql.methods.panel.constraints import Constraints, resolve_constraints
from microsql.methods.panel.path import ForwardPath
from microsql.methods.panel.scaling import fit_slopes
from microsql.outcomes.base import ALL_KINDS
from microsql.outcomes.regression import regress
from microsql.settings import Positive

MAX_GENE_COUNT = 1000
MIN_CANDIDATE_COUNT = 200
ONE_COHORT_NOISE = NoiseModel(absolute=0.3, relative=0.3)
SEVERAL_COHORTS_NOISE = NoiseModel(absolute=2.0, relative=1.0)
SHRINKAGE_FOLD_COUNT = 4
MIN_SHRINKAGE = 0.01
"""It is positive so that the scores still rank the samples."""


@register("panel")
@dataclass(frozen=True)
class Panel(Predictor):
    """A linear formula on the log2 values of a few genes, whose weights sum to zero.

    It reads no other gene, and a sample's RNA input or depth does not change its result.
    """

    genes: Annotated[int, Meta(ge=2, le=MAX_GENE_COUNT)] = 5
    include: tuple[str, ...] = ()
    """Genes that must be in the panel."""
    exclude: tuple[str, ...] = ()
    """Genes that must not."""
    references: tuple[str, ...] = ()
    """Genes in the panel whose mean every other gene is measured against."""
    noise: Positive = 1.0
    """A multiple of the default noise penalty. More of it prefers genes with larger changes."""
    scale: Literal["detect", "counts", "linear", "log"] = "detect"
    """Of the training values."""
    candidates: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    """If given, the only columns that the search may choose, counted from 0."""

    supported_outcomes = ALL_KINDS
    takes_all_genes = True
    reads_in_place = True
    reads_annotations = True
    is_self_normalizing = True

    def __post_init__(self) -> None:
        required = len(set(self.references)) + max(len(set(self.include)), 1)
        if required > self.genes:
            raise SettingError(
                f"panel(genes={self.genes}) is too small for {len(self.references)} references and "
                f"{max(len(self.include), 1)} other genes. Set genes={required} or more."
            )

    def fit(self, training: Training) -> Fit:
        outcome = self.select_outcome(training.outcome)
        # Class scores are calibrated afterwards. A value or a hazard ratio is used as it is.
        shrinkage = 1.0 if outcome.kind == "class" else self._estimate_shrinkage(training)
        return self.fit_formula(training, self.get_path(training).select(self.genes), shrinkage)

    def score(self, fit: Fit, x: Floats) -> Floats:
        return self.score_of(fit, Subset.from_unlabelled(x))

    def score_of(self, fit: Fit, subset: Subset) -> Floats:
        values = subset.source.get_part(subset.rows, fit["columns"])
        logs = compute_log_values(fit, values, infer_logged(fit, values, _summarize(subset)))
        return logs @ fit["coefficients"] + fit["intercepts"]

    def fit_and_score(self, trial: Trial) -> tuple[Fit, Floats]:
        """Each tested cohort has one scale, as a file has in `predict`."""
        fit, tested = self.fit_cached(trial.training), trial.tested
        values, summaries = tested.source.get_part(tested.rows, fit["columns"]), _summarize(tested)
        is_logged = np.ones(len(values), bool)
        for rows in () if tested.samples.assay else split_cohorts(tested.samples):
            is_logged[rows] = infer_file_logged(fit, values[rows], summaries[rows])
        logs = compute_log_values(fit, values, is_logged)
        return fit, logs @ fit["coefficients"] + fit["intercepts"]

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        return fit["columns"]

    def normalize(self, fit: Fit, x: Floats) -> Floats:
        values, normalized = x[:, fit["columns"]], x.copy()
        is_logged = infer_logged(fit, values, summarize_rows(x))
        normalized[:, fit["columns"]] = compute_log_values(fit, values, is_logged)
        return normalized

    def get_preparation_formula(self, fit: Fit) -> str:
        return "log2(x) for counts or intensities, x for log2 values, -x for Ct values"

    def get_array_schema(self) -> Mapping[str, ArraySpec]:
        shapes = dict.fromkeys(("means", "variances", "limits"), "g")
        shapes |= {"coefficients": "gk", "intercepts": "k", "peaks": "22", "has_small_values": "1"}
        schema = {name: ArraySpec(shape) for name, shape in shapes.items()}
        return schema | {"columns": ArraySpec("g", values="index")}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return AffineMap(fit["columns"], fit["coefficients"], fit["intercepts"])

    def get_path(self, training: Training) -> ForwardPath:
        """The forward selection, which panels that differ only in size share."""
        count = max(MIN_CANDIDATE_COUNT, 2 * self.genes)
        key = ("panel path", replace(self, genes=MAX_GENE_COUNT), count)
        return training.shared(key, lambda: self._start_path(training, count))

    def fit_formula(self, training: Training, indices: Ints, shrinkage: float = 1.0) -> Fit:
        """The fit on the path's candidates at `indices`, with its slopes times `shrinkage`."""
        path, outcome = self.get_path(training), self.select_outcome(training.outcome)
        columns, weights = path.candidates.columns[indices], path.compute_weights(indices)
        values, is_logged = self.read_training(training, columns)
        profile = fit_profile(values, is_logged, _summarize(training))
        scores = compute_log_values(Fit(profile), values, is_logged) @ weights
        slopes, intercepts = fit_slopes(outcome, scores, get_blocks(training))
        slopes *= shrinkage
        center = np.median(scores, axis=0) if outcome.kind == "survival" else scores.mean(axis=0)
        formula = {"coefficients": weights @ slopes, "intercepts": intercepts - center @ slopes}
        return Fit(
            profile | formula | {"columns": columns},
            columns,
            np.abs(formula["coefficients"]).max(axis=1),
            reduced=record_reduction("genes", self.genes, len(columns)),
        )

    def get_constraints(self, data: Subset) -> Constraints:
        """The columns of the named genes. Raises `SettingError` if they do not fit the data."""
        names = {"include": self.include, "exclude": self.exclude, "references": self.references}
        return data.source.shared(
            ("panel constraints", data.samples.genes, *names.values(), self.candidates),
            lambda: resolve_constraints(data.samples.genes, data.n_genes, names, self.candidates),
        )

    def get_cohorts(self, training: Training) -> list[Cohort]:
        """The log2 values and moments of each training cohort, which all panels share."""
        # Ct values and protein levels arrive as log2 expression.
        assumed: Scale | None = "log" if training.samples.assay else None
        scale = assumed if self.scale == "detect" else self.scale
        return training.shared(("panel cohorts", scale), lambda: summarize_cohorts(training, scale))

    def _start_path(self, training: Training, candidate_count: int) -> ForwardPath:
        constraints = self.get_constraints(training)
        cohorts = self.get_cohorts(training)
        default = ONE_COHORT_NOISE if len(cohorts) == 1 else SEVERAL_COHORTS_NOISE
        noise_model = NoiseModel(*(self.noise * part for part in default))
        candidates = select_candidates(cohorts, constraints, noise_model, candidate_count)
        codes = constraints.gene_codes[candidates.columns]
        if len(set(codes.tolist())) <= max(len(constraints.references), 1):
            raise DataError("panel needs two or more genes, of which one is no reference.")
        return ForwardPath(
            candidates, codes, len(constraints.references), len(constraints.included)
        )

    def read_training(self, training: Training, columns: Ints) -> tuple[Floats, Bools]:
        """The raw values (n, columns), and whether each row is logged."""
        is_logged = np.empty(len(training.samples), bool)
        for cohort in self.get_cohorts(training):
            is_logged[cohort.indices] = cohort.scale == "log"
        return training.source.get_part(training.rows, columns), is_logged

    def _estimate_shrinkage(self, training: Training) -> float:
        """The outcome's slope on the scores of panels that were chosen without each sample."""
        folds = training.get_inner_folds(SHRINKAGE_FOLD_COUNT)
        if folds is None:
            return 1.0
        scores, outcome = np.empty((len(folds), 1)), self.select_outcome(training.outcome)
        for fold in range(folds.max() + 1):
            rows = np.flatnonzero(folds != fold)
            inner = training.shared(("panel fold", fold), partial(training.take, rows))
            fit = self.fit_formula(inner, self.get_path(inner).select(self.genes))
            logs = compute_log_values(fit, *self.read_training(training, fit["columns"]))
            centred = logs[folds == fold] - logs[rows].mean(axis=0)
            scores[folds == fold] = centred @ fit["coefficients"]
        spread = max(float(scores.std()), 1e-300)
        slope = regress(outcome, get_blocks(training)[:, 1:], scores / spread).slope / spread
        return float(np.clip(slope, MIN_SHRINKAGE, 1))


def _summarize(subset: Subset) -> Floats:
    source = subset.source
    return source.shared("row summaries", lambda: summarize_rows(source.x))[subset.source_rows]
