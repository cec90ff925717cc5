"""All cohorts side by side: their samples and their genes. No score depends on it."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.cohorts.context import Validation
from microsql.analyses.task import Rows
from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.data.platforms import SharedGenes
from microsql.findings import SIGNIFICANCE, Finding
from microsql.inference.sample_geometry import compute_principal_components
from microsql.inference.signal_test import get_contrasts
from microsql.methods.core.subsets import Source, Training
from microsql.methods.preparation.debatch import Debatch
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.transfer.align import MIN_ALIGNED_SAMPLE_COUNT, Align, align_cohort
from microsql.methods.transfer.ranks import Ranks

DRAWN_GENES = 3000
LISTED_GENES = 100


class CohortDescription(Analysis[Validation]):
    def plan(self) -> Mapping[str, Work]:
        context = self.context
        if not context.is_pooled:
            return {}
        return {"all": Work(1, context.estimate_seconds(tuple(context.cohorts)))}

    def compute(self, part: str, items: range) -> Rows:
        context = self.context
        return describe_cohorts(
            context.cohorts, context.shared_genes[tuple(context.cohorts)], context.seed
        )

    def finish(self, results: Results) -> Summary:
        context = self.context
        if not context.is_pooled:
            pairs = [genes.finding for genes in context.shared_genes.values()]
            return Summary({}, [Finding("cohorts_not_pooled"), *pairs])
        counts = [
            len(genes.names) for pair, genes in context.shared_genes.items() if len(pair) == 2
        ]
        shared = context.shared_genes[tuple(context.cohorts)]
        agreed = results["cohort_genes"].sort("rank")["feature"].unique(maintain_order=True)
        values = {
            "max_pair_count": max(counts) if max(counts) > min(counts) else None,
            "genes": shared.genes.format_name(agreed.head(5).to_list()),
        }
        return Summary({}, [shared.finding, Finding("consistent_genes", values)])


def describe_cohorts(cohorts: Mapping[str, Dataset], genes: SharedGenes, seed: int) -> Rows:
    raw = {
        name: Training(Source(genes.gather_values({name: dataset})), dataset.design, seed=seed)
        for name, dataset in cohorts.items()
    }
    reference = max(raw.values(), key=lambda training: len(training.y))
    ranked = {
        name: Ranks().apply_to(Ranks().fit_cached(reference), one) for name, one in raw.items()
    }
    alignment = Align().fit(Ranks().transform_training(reference))
    drawn = np.flatnonzero(Ranks().fit_cached(reference)["is_ranked"])
    drawn = drawn[:: 1 + len(drawn) // DRAWN_GENES]
    stages = {
        "none": [_take_logs(one.with_values(one.columns(drawn))) for one in raw.values()],
        "sample": [x[:, drawn] for x in ranked.values()],
        "cohort": [
            x[:, drawn]
            if raw[name] is reference or len(x) < MIN_ALIGNED_SAMPLE_COUNT
            else align_cohort(alignment, x, is_mixed=True).x[:, drawn]
            for name, x in ranked.items()
        ],
    }
    components = [
        _tabulate_components(cohorts, stage, np.concatenate(x)) for stage, x in stages.items()
    ]
    corrected = {
        name: Debatch().transform_training(raw[name].with_values(x)).x for name, x in ranked.items()
    }
    consistent = _find_consistent_genes(cohorts, corrected, genes.names)
    symbols = pl.DataFrame(
        [genes.names, genes.genes.symbols],
        dict.fromkeys(("feature", "symbol"), pl.String),
        orient="col",
    )
    return {
        "cohort_components": pl.concat(components),
        "cohort_genes": consistent.join(symbols, "feature", "left", maintain_order="left"),
    }


def _take_logs(training: Training) -> Floats:
    return Prepare().transform_training(training).x


def _tabulate_components(
    cohorts: Mapping[str, Dataset], adjustment: str, x: Floats
) -> pl.DataFrame:
    x = x - x.mean(axis=0)
    coordinates, shares = compute_principal_components(x @ x.T, 2)
    rows = [
        (name, sample, label)
        for name, dataset in cohorts.items()
        for sample, label in zip(dataset.samples, dataset.labels, strict=True)
    ]
    return pl.DataFrame(
        rows, dict.fromkeys(("cohort", "sample", "class"), pl.String), orient="row"
    ).with_columns(
        adjustment=pl.lit(adjustment),
        pc1=coordinates[:, 0],
        pc2=coordinates[:, 1],
        pc1_share=shares[0],
        pc2_share=shares[1],
    )


def _find_consistent_genes(
    cohorts: Mapping[str, Dataset], values: Mapping[str, Floats], features: tuple[str, ...]
) -> pl.DataFrame:
    """Genes that mark a class in the same direction in every cohort, by their weakest cohort.

    A gene is listed if it has p < 0.05 in each, and chance would hardly give one such among all.
    """
    from scipy.special import stdtr

    first = next(iter(cohorts.values()))
    classes = [k for k in first.classes if all(k in one.classes for one in cohorts.values())]
    if len(classes) == 2 and first.positive in classes:
        classes = [first.positive]
    marked_classes: list[str | None] = [*classes] if first.classes else [None]
    sizes, p_values = np.zeros((2, max(len(marked_classes), 1), len(cohorts), len(features)))
    for k, label in enumerate(marked_classes):
        for c, (name, dataset) in enumerate(cohorts.items()):
            if label is None:
                sizes[k, c], p_values[k, c] = _correlate_genes(dataset, values[name])
                continue
            is_member, units = np.array(dataset.labels) == label, dataset.design.units
            a, b = (
                _take_one_per_unit(values[name][side], units[side])
                for side in (is_member, ~is_member)
            )
            freedom = len(a) + len(b) - 2
            variance = (len(a) * a.var(axis=0) + len(b) * b.var(axis=0)) / freedom
            gap = a.mean(axis=0) - b.mean(axis=0)
            np.divide(gap, np.sqrt(variance), out=sizes[k, c], where=variance > 1e-18)
            t = np.abs(sizes[k, c]) / np.sqrt(1 / len(a) + 1 / len(b))
            p_values[k, c] = stdtr(freedom, -t)
    agrees = (sizes > 0).all(axis=1) | (sizes < 0).all(axis=1)
    # Under the null in every cohort, one-sided p-values all fall below p with chance p ** cohorts.
    weakest = np.where(agrees, p_values.max(axis=1), 1.0)
    marked, weakest = weakest.argmin(axis=0), weakest.min(axis=0)
    order = np.argsort(weakest, kind="stable")[:LISTED_GENES]
    chance = 2 * len(marked_classes) * len(features) * weakest[order] ** len(cohorts)
    rows = [
        (rank, features[j], marked_classes[marked[j]], name, sizes[marked[j], c, j])
        for rank, j in enumerate(
            order[(chance < SIGNIFICANCE) & (weakest[order] < SIGNIFICANCE)], 1
        )
        for c, name in enumerate(cohorts)
    ]
    schema = {"rank": pl.Int64, "feature": pl.String, "class": pl.String, "cohort": pl.String}
    return pl.DataFrame(rows, {**schema, "effect_size": pl.Float64}, orient="row")


def _take_one_per_unit(x: Floats, units: np.ndarray) -> Floats:
    """A patient counts once."""
    return x[np.unique(units, return_index=True)[1]]


def _correlate_genes(dataset: Dataset, x: Floats) -> tuple[Floats, Floats]:
    """Each gene's correlation with the outcome's normal or log-rank score, and its one-sided p."""
    from scipy.special import stdtr

    rows = np.unique(dataset.design.units, return_index=True)[1]
    score, x = (
        get_contrasts(dataset.outcome.take(rows).to_robust())[:, 0],
        x[rows] - x[rows].mean(axis=0),
    )
    r = (score @ x / np.maximum(np.linalg.norm(x, axis=0), 1e-9)).clip(-0.999999, 0.999999)
    return r, stdtr(len(rows) - 2, -np.abs(r) * np.sqrt((len(rows) - 2) / (1 - r**2)))
