"""A linear model as one affine map of its prepared values, composed from those of its steps."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.samples import UNKNOWN
from microsql.methods.clinical.design import expand_covariates
from microsql.methods.core.arrays import AffineMap
from microsql.methods.core.subsets import Subset
from microsql.methods.postprocessing.calibration import center_rows
from microsql.methods.postprocessing.lab_shift import mix_probabilities
from microsql.models.model import PROBE_TOLERANCE, TrainedModel
from microsql.outcomes.softmax import softmax


class Formula(NamedTuple):
    """Its terms are the covariates' design columns, and then the genes at `columns`.

    Its outputs are the classes' logits, which sum to zero, or the one risk or predicted value.
    """

    columns: Ints
    coefficients: Floats
    """(terms, outputs)."""
    intercepts: Floats
    low: Floats
    high: Floats
    """With `low`, each term's bounds, which may be infinite."""
    fill_values: Floats
    """What stands in for each term's missing value."""
    batch_gains: Floats
    batch_offsets: Floats
    """(batches, genes): they map a gene's value in a known batch, before its bounds."""
    base_probabilities: Floats | None = None
    """What each class gets whatever the logits; these share the rest."""

    @property
    def covariate_count(self) -> int:
        return len(self.coefficients) - len(self.columns)

    def compute_terms(self, model: TrainedModel, subset: Subset) -> Floats:
        """(m, terms): the values that the coefficients weigh, from the model's input."""
        genes = model.normalize(subset.x).take(self.columns, axis=1)
        if (batches := subset.samples.batches) is not None and len(self.batch_gains):
            corrected = genes * self.batch_gains[batches] + self.batch_offsets[batches]
            genes = np.where(batches[:, None] == UNKNOWN, genes, corrected)
        terms = np.hstack([expand_covariates(subset.samples)[:, : self.covariate_count], genes])
        return np.where(np.isnan(terms), self.fill_values, terms).clip(self.low, self.high)


def derive_formula(model: TrainedModel) -> Formula | None:
    """The formula on the output of the model's first step, or None if it is not linear in that."""
    *transformers, (predictor, predictor_fit) = model.pipeline.pair_with_fits(model.fit)
    last = predictor.get_affine_map(predictor_fit)
    maps = [step.get_affine_map(fit) for step, fit in transformers[1:]]
    is_first_prepared = all(step.keeps_features for step in model.pipeline.transformers[:1])
    if last is None or None in maps or not is_first_prepared:
        return None
    formula = _create_formula(last)
    for earlier in filter(None, maps[::-1]):
        formula = _prepend_scaling(formula, earlier)
    for postprocessor in model.pipeline.postprocessors:
        formula = _append_map(
            formula, postprocessor.get_affine_map(model.fit.get_part(postprocessor.name))
        )
    if model.description.classes:
        formula = _append_map(
            formula, AffineMap(None, center_rows(np.eye(len(formula.intercepts))), 0.0)
        )
        formula = formula._replace(base_probabilities=model.base_probabilities)
    formula = _fill_genes(model, _drop_unused_genes(formula))
    return formula if _reproduces_probe(model, formula) else None


def _create_formula(last: AffineMap) -> Formula:
    assert last.columns is not None
    maps = [one for one in (last.covariates, last) if one is not None]

    def stack(name: str, default: float) -> Floats:
        fields = [(getattr(one, name), len(np.asarray(one.coefficients))) for one in maps]
        return np.concatenate([np.full(n, default) if one is None else one for one, n in fields])

    no_batches = np.empty((0, len(last.columns)))
    return Formula(
        last.columns,
        np.concatenate([one.coefficients for one in maps]),
        np.ravel(sum(one.intercepts for one in maps)),
        stack("low", -np.inf),
        stack("high", np.inf),
        stack("fill_values", np.nan),
        no_batches,
        no_batches,
    )


def _prepend_scaling(formula: Formula, step: AffineMap) -> Formula:
    """The formula on the input of a step that selects or scales genes, from that on its output."""
    own, count = formula.columns, formula.covariate_count
    gains, offsets = (
        np.asarray(one)[own] if np.ndim(one) else np.full(len(own), one)
        for one in (step.coefficients, step.intercepts)
    )
    # A gene that the step makes constant moves into the intercepts.
    is_constant, divisors = gains == 0, np.where(gains == 0, 1.0, gains)
    constants = np.where(
        is_constant, offsets.clip(formula.low[count:], formula.high[count:]), offsets
    )
    coefficients, low, high = formula.coefficients.copy(), formula.low.copy(), formula.high.copy()
    intercepts = formula.intercepts + constants @ coefficients[count:]
    coefficients[count:] *= gains[:, None]
    low[count:], high[count:] = ((bound[count:] - offsets) / divisors for bound in (low, high))
    batch_gains = formula.batch_gains
    batch_offsets = (batch_gains * offsets + formula.batch_offsets - offsets) / divisors
    if step.batch_gains is not None and step.batch_offsets is not None:
        batch_gains, batch_offsets = step.batch_gains[:, own], step.batch_offsets[:, own]
    columns = own if step.columns is None else step.columns[own]
    return Formula(
        columns,
        coefficients,
        intercepts,
        low,
        high,
        formula.fill_values,
        batch_gains,
        batch_offsets,
    )


def _append_map(formula: Formula, later: AffineMap) -> Formula:
    matrix = np.asarray(later.coefficients)
    matrix = matrix if matrix.ndim == 2 else matrix * np.eye(len(formula.intercepts))
    return formula._replace(
        coefficients=formula.coefficients @ matrix,
        intercepts=formula.intercepts @ matrix + later.intercepts,
    )


def _drop_unused_genes(formula: Formula) -> Formula:
    is_used = formula.coefficients[formula.covariate_count :].any(axis=1)
    terms = np.append(np.ones(formula.covariate_count, dtype=bool), is_used)
    by_term = ("coefficients", "low", "high", "fill_values")
    return formula._replace(
        columns=formula.columns[is_used],
        batch_gains=formula.batch_gains[:, is_used],
        batch_offsets=formula.batch_offsets[:, is_used],
        **{name: getattr(formula, name)[terms] for name in by_term},
    )


def _fill_genes(model: TrainedModel, formula: Formula) -> Formula:
    """The first step fills missing values, so an empty sample shows with what."""
    fill_values = formula.fill_values.copy()
    if model.pipeline.transformers:
        empty = np.full((1, len(model.description.features)), np.nan)
        fill_values[formula.covariate_count :] = model.normalize(empty)[0, formula.columns]
    return formula._replace(fill_values=fill_values)


def _reproduces_probe(model: TrainedModel, formula: Formula) -> bool:
    """False for a calibration that is not linear in the logits."""
    terms = formula.compute_terms(model, model.create_subset(model.arrays["probe"]))
    output = terms @ formula.coefficients + formula.intercepts
    if formula.base_probabilities is not None:
        output = mix_probabilities(softmax(output), formula.base_probabilities)
    expected = model.arrays["probe_output"][:, : output.shape[1]]
    return np.allclose(output, expected, PROBE_TOLERANCE, PROBE_TOLERANCE)
