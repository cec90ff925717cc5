"""Odds ratios, hazard ratios or differences for the covariates and the held-out score."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses.clinical_tables.characteristics import read_covariates
from microsql.analyses.clinical_tables.scores import HeldOutScores
from microsql.arrays import Floats
from microsql.findings import SIGNIFICANCE, Finding
from microsql.inference.intervals import CONFIDENCE, REFIT_INFLATION
from microsql.inference.multiplicity import adjust_holm
from microsql.inference.regression_effects import estimate_effects
from microsql.outcomes.base import Outcome
from microsql.outcomes.softmax import log_probabilities
from microsql.outcomes.survival import SurvivalOutcome

MEASURES = {"class": "odds ratio", "survival": "hazard ratio", "continuous": "difference"}
PROPORTIONALITY = "proportional_hazards_p_value"
SCORE_TERM = "gene score"
MIN_REFERENCE_PROPORTION = 0.25
"""Of the largest level. A rare reference would widen every other level's interval."""
MAX_LOG_ODDS = 10.0
"""A probability that is rounded to 0 or 1 must not decide the score's standard deviation."""


def tabulate_effects(scores: HeldOutScores) -> pl.DataFrame:
    """The rows of `multivariable_regression`, from the samples that have every covariate."""
    covariates = read_covariates(scores.dataset)
    is_complete = ~np.isnan([one.values[scores.rows] for one in covariates]).any(axis=0)
    if not is_complete.any():
        return pl.DataFrame()
    scores = scores._replace(rows=scores.rows[is_complete], values=scores.values[is_complete])
    blocks = [_encode(name, values[scores.rows], levels) for name, values, levels in covariates]
    blocks.append(([{"term": SCORE_TERM, "is_score": True}], _standardize(scores)[:, None]))
    terms = [term for block_terms, _ in blocks for term in block_terms]
    # Each outcome helped to fit the other samples' scores, and a patient's samples are dependent.
    outcome, sizes = scores.outcome, np.bincount(scores.units)
    inflations = np.full(len(terms), sizes @ sizes / len(outcome))
    inflations[-1] *= REFIT_INFLATION if scores.is_cross_validated else 1
    estimate = partial(_estimate_terms, outcome, len(np.unique(scores.units)))
    designs = [design for _, design in blocks]
    by_block = np.split(inflations, np.cumsum([design.shape[1] for design in designs])[:-1])
    unadjusted = pl.concat(map(estimate, designs, by_block)).drop(PROPORTIONALITY)
    columns = {
        "position": np.arange(len(terms)) + 1,
        "class": scores.label,
        "measure": MEASURES[outcome.kind],
        "n_samples": len(outcome),
        "n_events": count_events(outcome),
    }
    parts = [
        pl.DataFrame(terms, infer_schema_length=None),
        pl.DataFrame(columns),
        estimate(np.hstack(designs), inflations),
        unadjusted.select(pl.all().name.prefix("unadjusted_")),
    ]
    return pl.concat(parts, how="horizontal")


def check_proportional_hazards(effects: pl.DataFrame, cohort: str | None) -> list[Finding]:
    """A finding on the terms of `tabulate_effects` that fail the test after Holm's adjustment."""
    tested = effects.drop_nulls(PROPORTIONALITY)
    p_values = adjust_holm(tested[PROPORTIONALITY].to_numpy())
    terms = tested.filter(p_values < SIGNIFICANCE)["term"].unique(maintain_order=True).to_list()
    return [Finding("non_proportional_hazards", {"terms": terms}, cohort)] * bool(terms)


def count_events(outcome: Outcome) -> int | None:
    """The events, or the samples of class 1. A continuous outcome has none."""
    if isinstance(outcome, SurvivalOutcome):
        return int(outcome.event.sum())
    return int(outcome.strata.sum()) if outcome.kind == "class" else None


def _encode(
    name: str, values: Floats, levels: tuple[str, ...]
) -> tuple[list[dict[str, Any]], Floats]:
    """A number as it is, or a category's indicators against its first level that is not rare."""
    if not levels:
        return [{"term": name}], values[:, None]
    counts = np.bincount(values.astype(int))
    reference = int(np.argmax(counts >= MIN_REFERENCE_PROPORTION * counts.max()))
    codes = [code for code in np.flatnonzero(counts) if code != reference]
    terms = [{"term": name, "level": levels[k], "reference": levels[reference]} for k in codes]
    return terms, (values[:, None] == np.array(codes)).astype(float)


def _standardize(scores: HeldOutScores) -> Floats:
    values = scores.values
    if scores.label is not None:
        log_odds = log_probabilities(values) - log_probabilities(1 - values)
        values = log_odds.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
    return values / values.std(ddof=1) if np.ptp(values) else values


def _estimate_terms(
    outcome: Outcome, unit_count: int, design: Floats, inflations: Floats
) -> pl.DataFrame:
    """Wald intervals and p-values, with each column's variance multiplied by its inflation."""
    from scipy.special import stdtr, stdtrit

    coefficients, errors, proportionality = estimate_effects(outcome, design)
    errors, is_ratio = errors * np.sqrt(inflations), outcome.kind != "continuous"
    degrees_of_freedom = np.inf if is_ratio else max(unit_count - design.shape[1] - 1, 1)
    half = stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2) * errors
    limits = np.array([coefficients, coefficients - half, coefficients + half])
    with np.errstate(all="ignore"):
        estimate, low, high = np.exp(limits) if is_ratio else limits
        p_values = 2 * stdtr(degrees_of_freedom, -np.abs(coefficients) / errors)
    columns = {"estimate": estimate, "low": low, "high": high, "p_value": p_values}
    return pl.DataFrame(columns | {PROPORTIONALITY: proportionality}, nan_to_null=True)
