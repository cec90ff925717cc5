"""Covariates that restate the outcome."""

from dataclasses import replace

import numpy as np

from microsql.data.dataset import Dataset
from microsql.findings import Finding
from microsql.methods.clinical.design import fit_and_build_design
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.regression import regress
from microsql.outcomes.softmax import softmax

MIN_LEAKING_SCORE = 0.98
"""An AUC, C-index or R2."""


def find_leaking_covariates(dataset: Dataset) -> list[Finding]:
    """Those that alone, or by where they are missing, all but determine the outcome."""
    samples, outcome, findings = dataset.design, dataset.outcome, []
    for j, covariate in enumerate(dataset.covariates):
        assert samples.covariates is not None
        levels = samples.n_levels[j : j + 1]
        design = fit_and_build_design(
            replace(samples, covariates=samples.covariates[:, [j]], n_levels=levels)
        )
        scores = regress(outcome, design).predict(design)
        scores = np.round(softmax(scores) if outcome.kind == "class" else scores, 9)
        baseline = np.full(len(scores), scores.mean())
        predictions = replace(Predictions.from_scores(scores, outcome.kind), baseline=baseline)
        if outcome.get_ranking_metric().compute(outcome, predictions) >= MIN_LEAKING_SCORE:
            findings.append(Finding("covariate_leakage", {}, covariate.name))
    return findings
