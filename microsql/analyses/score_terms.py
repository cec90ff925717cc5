"""A score as the mean of a term for each test sample, for any outcome."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.outcomes.base import Outcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.predictions import Predictions

METRICS = {"class": "accuracy", "survival": "c_index", "continuous": "r2"}


def compute_score_terms(outcome: Outcome, rows: Ints, predictions: Predictions) -> Floats:
    """A term for each test sample at `rows`. Their mean estimates the score, and their variance
    its sampling error. A failed fit scores as a prediction without the genes, or as an error."""
    if outcome.kind == "class":
        return np.where(predictions.predicted_class == outcome.strata[rows], 1.0, 0.0)
    if isinstance(outcome, ContinuousOutcome):
        assert predictions.value is not None
        predicted = np.where(predictions.status, outcome.values.mean(), predictions.value)
        squares = np.square(outcome.values[rows] - outcome.values.mean())
        return (squares - np.square(outcome.values[rows] - predicted)) / outcome.values.var()
    # A small test set may have no comparable pair, so the cohort gives the expected number.
    pairs, risk = outcome.get_ordered_pairs(), np.nan_to_num(predictions.scores[:, 0])
    signs = pairs[np.ix_(rows, rows)] * np.sign(risk[:, None] - risk)
    expected = 2 * max(pairs.sum(), 1) / len(pairs) / (len(pairs) - 1) * max(len(rows) - 1, 1)
    terms = 0.5 + (signs.sum(axis=0) + signs.sum(axis=1)) / 2 / expected
    # Each pair has two samples, so a sample's influence is twice its deviation.
    return 2 * terms - terms.mean()
