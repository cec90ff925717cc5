"""A fit of top-scoring pairs, as a rule that a person can apply to raw values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from microsql.methods.classifiers.rules.top_pairs import TopScoringPairs
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.steps import Selector
from microsql.methods.preparation.impute import Impute
from microsql.methods.preparation.prepare import Prepare
from microsql.models.model import TrainedModel

ORDER_PRESERVING_STEPS = (Impute, Prepare, Selector)
"""They leave one gene above another in a sample, if it was."""


class PairVote(NamedTuple):
    """If the gene `above` is higher in a sample than `below`, the class `favoured` gets a vote."""

    favoured: int
    above: int
    below: int

    def format(self, features: Sequence[str], classes: Sequence[object]) -> str:
        vote = f"{features[self.above]} > {features[self.below]}: {classes[self.favoured]}"
        return f"{vote}, else {classes[0]}" if len(classes) == 2 else vote


def list_pair_votes(pipeline: Pipeline, fit: Fit, n_genes: int) -> list[PairVote]:
    """Class by class, the best pair first. Any other method has none."""
    is_raw = all(isinstance(step, ORDER_PRESERVING_STEPS) for step in pipeline.transformers)
    if not (is_raw and isinstance(pipeline.predictor, TopScoringPairs)):
        return []
    own, inputs = fit.get_part("classifier"), pipeline.get_input_columns(fit, n_genes).tolist()
    column = dict(zip(own["columns"], inputs, strict=True))
    return [
        PairVote(favoured, column[above], column[below])
        for favoured, pairs in enumerate(own["pairs"], start=int(len(own["pairs"]) == 1))
        for above, below in pairs
    ]


def tabulate_pairs(model: TrainedModel) -> pl.DataFrame:
    """The rows of `model_pairs`, of which a model of another method has none."""
    features, classes = model.description.features, model.description.classes
    votes = list_pair_votes(model.pipeline, model.fit, len(features))
    rows = [(classes[one.favoured], features[one.above], features[one.below]) for one in votes]
    return pl.DataFrame(
        rows, dict.fromkeys(["class", "above", "below"], pl.String), orient="row"
    ).with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("class"),
        votes_needed=pl.lit(_count_votes_needed(model, len(votes)), pl.Int64),
    )


def _count_votes_needed(model: TrainedModel, pair_count: int) -> int | None:
    """Of two classes, for the second to be predicted. Calibration can move it from a majority."""
    if len(model.description.classes) != 2 or not pair_count:
        return None
    proportions = np.linspace(0, 1, pair_count + 1)
    predictions = model.postprocess(np.column_stack([1 - proportions, proportions]))
    return int(np.count_nonzero(predictions.predicted_class == 0))
