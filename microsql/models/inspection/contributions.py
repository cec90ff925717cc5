"""Why this prediction? Each term's contribution to a linear model's score."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from microsql.arrays import Ints
from microsql.errors import SettingError
from microsql.models.inspection.formula import derive_formula
from microsql.models.inspection.tables import OUTPUT_NAMES, list_term_names
from microsql.models.model import TrainedModel
from microsql.models.prediction import NewSamples, create_input
from microsql.outcomes.predictions import Predictions, Status

OTHER_TERMS, BASELINE = "(other terms)", "(baseline)"
SCHEMA = {
    "sample": pl.String,
    "score_of": pl.String,
    "score": pl.Float64,
    "rank": pl.Int64,
    "feature": pl.String,
    "contribution": pl.Float64,
}


def tabulate_contributions(
    model: TrainedModel,
    samples: NewSamples,
    predictions: Predictions,
    batches: Ints,
    ids: Sequence[str],
    count: int,
) -> pl.DataFrame:
    """The `count` largest contributions of each predicted sample, the rest, and the baseline.

    A contribution is a coefficient times the term's deviation from a typical training sample,
    whose score is the baseline. A sample's rows sum to its `score`: the risk, the predicted value,
    or the log odds of the positive class (of more than two, the predicted one) against the others.
    """
    if (formula := derive_formula(model)) is None:
        raise SettingError(
            f"--explain needs a linear model, and {model.pipeline} is none. Train with --method "
            "enet, or with auto for one lab."
        )
    description, rows = model.description, np.flatnonzero(predictions.status == Status.OK)
    if not len(rows):
        return pl.DataFrame(schema=SCHEMA)
    terms = formula.compute_terms(model, create_input(model, samples.take(rows), batches[rows]))
    typical = formula.compute_terms(model, model.create_subset(model.arrays["probe"]))[0]
    typical = np.where(np.isnan(formula.fill_values), typical, formula.fill_values)
    names = description.classes or (OUTPUT_NAMES[description.outcome],)
    outputs, factor = np.zeros(len(rows), dtype=np.int64), 1.0
    if predictions.predicted_class is not None:
        # The logits sum to zero, so this gives one class's against the mean of the others.
        outputs, factor = predictions.predicted_class[rows], len(names) / (len(names) - 1)
        if len(names) == 2:
            outputs = np.full(len(rows), names.index(description.positive_class))
    coefficients = factor * formula.coefficients.T[outputs]
    contributions = coefficients * (terms - typical)
    baselines = coefficients @ typical + factor * formula.intercepts[outputs]
    order = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :count]
    largest, totals = np.take_along_axis(contributions, order, axis=1), contributions.sum(axis=1)
    features = np.array([*list_term_names(model, formula), OTHER_TERMS, BASELINE], dtype=object)
    width, last = order.shape[1] + 2, np.tile([-2, -1], (len(rows), 1))
    columns = {
        "sample": np.array(ids, dtype=object)[rows].repeat(width).tolist(),
        "score_of": np.array(names, dtype=object)[outputs].repeat(width).tolist(),
        "score": (baselines + totals).repeat(width),
        "rank": [*range(1, width - 1), None, None] * len(rows),
        "feature": features[np.hstack([order, last])].ravel().tolist(),
        "contribution": np.column_stack([largest, totals - largest.sum(axis=1), baselines]).ravel(),
    }
    return pl.DataFrame(columns, SCHEMA)
