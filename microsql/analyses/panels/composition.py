"""The panel that all samples give: its formula, how often its genes are chosen, and substitutes."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.data.samples import Samples
from microsql.methods.core.subsets import Training
from microsql.methods.panel.step import Panel
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.softmax import softmax
from microsql.seeds import derive_seed

SUBSAMPLE_COUNT = 50
TRIED_SUBSTITUTE_COUNT = 12
MAX_SUBSTITUTE_COUNT = 5
SUBSTITUTE_TOLERANCE = 0.01
"""The most that a substitute may lower the metric."""


def tabulate_genes(panel: Panel, training: Training, dataset: Dataset) -> pl.DataFrame:
    """Rows of `panel_genes`. For each class, the positive weights sum to 1."""
    fit = panel.fit_formula(training, panel.get_path(training).select(panel.genes))
    counts, coefficients = count_selections(panel, training), fit["coefficients"]
    weights = coefficients / np.maximum(coefficients.clip(min=0).sum(axis=0), 1e-300)
    outputs: dict[int, str | None] = dict(enumerate(dataset.classes)) or {0: None}
    if len(outputs) == 2:
        outputs = {dataset.classes.index(dataset.positive): dataset.positive}
    constraints = panel.get_constraints(training)
    roles = ["reference"] * len(constraints.references) + ["included"] * len(constraints.included)
    roles += ["selected"] * (len(weights) - len(roles))
    values, is_logged = panel.read_training(training, fit["columns"])
    undetected = (
        [None] * len(weights)
        if is_logged.all()
        else (values[~is_logged] <= 0).mean(axis=0).tolist()
    )
    rows = [
        {"position": index + 1, "feature": dataset.features[column]}
        | {"symbol": dataset.genes.symbols[column], "role": roles[index], "class": label}
        | {"weight": weights[index, output]}
        | {"frequency": counts[constraints.gene_codes[column]] / SUBSAMPLE_COUNT}
        | {"undetected": undetected[index]}
        for index, column in enumerate(fit["columns"])
        for output, label in outputs.items()
    ]
    return pl.DataFrame(rows, schema_overrides={"symbol": pl.String, "class": pl.String})


def count_selections(panel: Panel, training: Training) -> Counter[int]:
    """By gene code, in how many of SUBSAMPLE_COUNT half-samples the panel has the gene.

    Cross-validation's training sets overlap so much that they agree even on noise.
    """
    counts, codes = Counter[int](), panel.get_constraints(training).gene_codes
    for rows in _draw_halves(training):
        path = panel.get_path(training.take(rows))
        counts.update(codes[path.candidates.columns[path.select(panel.genes)]].tolist())
    return counts


def tabulate_substitutes(panel: Panel, training: Training, dataset: Dataset) -> pl.DataFrame:
    """Rows of `panel_substitutes`: genes that can replace one of the panel's at no loss."""
    path, rows = panel.get_path(training), []
    indices, columns = path.select(panel.genes), path.candidates.columns
    own_metric = _measure_panel(panel, training, indices)
    for position, index in enumerate(indices):
        found = []
        for other in path.rank_substitutes(indices, position)[:TRIED_SUBSTITUTE_COUNT]:
            replaced = np.where(indices == index, other, indices)
            change = _measure_panel(panel, training, replaced) - own_metric
            if change >= -SUBSTITUTE_TOLERANCE:
                found.append((columns[other], change))
        rows += [
            (
                dataset.features[columns[index]],
                rank,
                dataset.features[j],
                dataset.genes.symbols[j],
                change,
            )
            for rank, (j, change) in enumerate(found[:MAX_SUBSTITUTE_COUNT], 1)
        ]
    schema = {"feature": pl.String, "rank": pl.Int64, "substitute": pl.String, "symbol": pl.String}
    return pl.DataFrame(rows, schema | {"metric_change": pl.Float64}, orient="row")


def _measure_panel(panel: Panel, training: Training, indices: Ints) -> float:
    """The ranking metric on the training samples, as the mean over their cohorts."""
    scores: Floats = panel.score_of(panel.fit_formula(training, indices), training)
    outcome, metrics = training.outcome, []
    for cohort in panel.get_cohorts(training):
        own, part = outcome.take(cohort.indices), scores[cohort.indices]
        if outcome.kind == "class":
            predictions = Predictions(part, np.zeros(len(part), int), softmax(part))
        else:
            # A cohort's offset says nothing of the genes.
            mean = own.compute_residuals(np.zeros_like(part))[0].mean()
            value = part[:, 0] - part.mean() + mean
            baseline = np.full(len(part), mean)
            predictions = Predictions(
                part, np.zeros(len(part), int), value=value, baseline=baseline
            )
        metrics.append(outcome.get_ranking_metric().compute(own, predictions))
    return float(np.nanmean(metrics))


def partition_units(samples: Samples, count: int, rng: np.random.Generator) -> Ints:
    """Each sample's part, of `count`. Units stay whole, and cohorts and strata are balanced."""
    _, firsts, units = np.unique(samples.units, return_index=True, return_inverse=True)
    cohorts = np.zeros(len(samples)) if samples.cohorts is None else samples.cohorts
    order = np.lexsort((rng.random(len(firsts)), samples.y[firsts], cohorts[firsts]))
    return (order.argsort() % count)[units]


def _draw_halves(training: Training) -> Iterator[Ints]:
    rng = np.random.default_rng(derive_seed(training.seed, "panel halves"))
    for _ in range(SUBSAMPLE_COUNT // 2):
        halves = partition_units(training.samples, 2, rng)
        yield from (np.flatnonzero(halves == half) for half in (0, 1))
