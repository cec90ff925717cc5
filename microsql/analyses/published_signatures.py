"""How do published signatures, with their own weights, compare with the model?

Nothing of a signature is fitted, and its sign is never changed.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary
from microsql.analyses.cohorts.context import Validation
from microsql.analyses.cohorts.left_out import read_left_out_scores
from microsql.analyses.context import Evaluation
from microsql.analyses.fold_metrics import TestedFold, read_folds
from microsql.analyses.model_selection import read_nested_predictions
from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.errors import DataError
from microsql.findings import Finding
from microsql.formats.readers.gene_lists import GeneListFile
from microsql.formats.readers.signatures import Signature, parse_signatures
from microsql.genes.lists import find_genes
from microsql.inference.intervals import (
    FoldScores,
    Interval,
    build_interval_columns,
    estimate_paired_difference,
)
from microsql.inference.meta_analysis import pool_effects
from microsql.inference.score_comparison import (
    Z_QUANTILE,
    compare_scores,
    estimate_score_interval,
    measure_score,
)
from microsql.methods.builder import choose_logarithm
from microsql.methods.preparation.prepare import Prepare
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.resampling.engine import get_full_training
from microsql.words import format_examples


class SignatureScores(NamedTuple):
    name: str
    scores: Floats | None
    """(n,), or None if the data set has none of the genes."""
    gene_count: int
    absent: list[str]


class Comparison(NamedTuple):
    model_estimate: float
    difference: Interval
    """The signature's metric minus the model's."""
    p_value: float


def score_signatures(
    signatures: Sequence[Signature], dataset: Dataset, prepare: Prepare
) -> Iterator[SignatureScores]:
    """Each signature's weighted sum of log2 values, over the genes that `dataset` has.

    Counts and intensities are first divided by the sample's size factor. A gene's probes are
    averaged, and a missing value is the gene's mean.
    """
    found = find_genes(dataset.genes, {one.name: list(one.weights) for one in signatures})
    logarithm = choose_logarithm(get_full_training(dataset), prepare)
    x, is_logged = dataset.values, logarithm.scale == "log"
    if not is_logged:
        # Zero has no logarithm, so it becomes half of the sample's smallest positive value.
        floors = x.min(axis=1, where=x > 0, initial=np.finfo(float).max, keepdims=True) / 2
        sizes = logarithm.sizes(x)[:, None]
    for signature in signatures:
        genes, weights = [], []
        for gene, columns in found[signature.name].columns_by_gene.items():
            logs = (
                x[:, columns] if is_logged else np.log2(np.maximum(x[:, columns], floors) / sizes)
            )
            if (is_measured := ~np.isnan(logs).all(axis=0)).any():
                logs = logs[:, is_measured]
                genes.append((gene, fill_missing(logs, compute_observed_means(logs)).mean(axis=1)))
                weights.append(signature.weights[gene])
        if signature.is_directional:
            weights = [weight / weights.count(weight) for weight in weights]
        present = dict(genes)
        scores = np.array(weights) @ np.array(list(present.values())) if present else None
        absent = [gene for gene in signature.weights if gene not in present]
        yield SignatureScores(signature.name, scores, len(present), absent)


def load_signatures(file: GeneListFile, datasets: Sequence[Dataset]) -> list[Signature]:
    """Raises `DataError` if none of `datasets` has a gene of any signature."""
    signatures = parse_signatures(file, datasets[0].genes)
    ids = list(dict.fromkeys(gene for one in signatures for gene in one.weights))
    if not any(find_genes(one.genes, {"": ids})[""].columns for one in datasets):
        raise DataError(
            f"None of the genes in {file.name} ({format_examples(ids, 3)}) is among the data's "
            f"({format_examples(datasets[0].features, 3)}). Give the same kind of id, or add "
            "symbols with `annotate`."
        )
    return signatures


class SignaturesInFolds(Analysis[Evaluation]):
    """Against the headline's predictions, by the paired test that compares methods."""

    @property
    def applies(self) -> bool:
        return bool(self.context.signatures)

    @cached_property
    def positive(self) -> int:
        dataset = self.context.dataset
        return dataset.classes.index(dataset.positive) if dataset.classes else 0

    def finish(self, results: Results) -> Summary:
        context, dataset = self.context, self.context.dataset
        outcome, units, rows = dataset.outcome, dataset.design.units, []
        if dataset.classes:
            outcome = ClassOutcome(1 * (dataset.codes == self.positive), 2)
        folds = read_folds(read_nested_predictions(context, results), dataset)
        whole = context.all_genes.drop_censored() if context.gene_lists else dataset
        for one in score_signatures(context.signatures, whole, context.prepare):
            comparison = None if one.scores is None else self._compare(outcome, one.scores, folds)
            rows.append(_build_row(one, context.name, outcome, units, comparison))
        return _summarize(rows, dataset)

    def _compare(
        self, outcome: Outcome, scores: Floats, folds: Sequence[TestedFold]
    ) -> Comparison | None:
        units, pairs = self.context.dataset.design.units, []
        totals = np.zeros((2, len(scores)))
        for rows, predictions in folds:
            own = np.nan_to_num(predictions.scores[:, self.positive])
            totals[:, rows] += own, np.ones(len(rows))
            metrics = [measure_score(outcome.take(rows), one) for one in (scores[rows], own)]
            pairs += [[one.estimate for one in metrics if one]] * all(metrics)
        if 2 * len(pairs) <= len(folds):
            # Folds of one sample have nothing to rank, so their predictions are pooled.
            return _compare_fixed(outcome, scores, totals[0] / np.maximum(totals[1], 1), units)
        test_proportion = float(np.mean([len(fold.rows) for fold in folds])) / len(scores)
        support = outcome.get_ranking_metric().support
        first, second = (
            FoldScores(values, test_proportion, len(np.unique(units)), support)
            for values in np.array(pairs).T
        )
        return Comparison(second.values.mean(), *estimate_paired_difference(first, second))


class SignaturesInCohorts(Analysis[Validation]):
    """In each cohort, against the first method as trained on the other cohorts."""

    @property
    def applies(self) -> bool:
        return bool(self.context.signatures)

    def finish(self, results: Results) -> Summary:
        context, rows = self.context, []
        method = next(iter(context.methods))
        for name, test in read_left_out_scores(context, results, method).items():
            dataset = context.cohorts[name]
            units = dataset.design.units[test.rows]
            for one in score_signatures(context.signatures, dataset, Prepare()):
                comparison, scores = None, None if one.scores is None else one.scores[test.rows]
                if scores is not None:
                    comparison = _compare_fixed(test.outcome, scores, test.scores, units)
                row = _build_row(one._replace(scores=scores), name, test.outcome, units, comparison)
                rows.append(row | {"method": method})
        return _summarize(rows, context.first)


def _compare_fixed(
    outcome: Outcome, scores: Floats, model_scores: Floats, units: Ints
) -> Comparison | None:
    first, second = measure_score(outcome, scores), measure_score(outcome, model_scores)
    return first and second and Comparison(second.estimate, *compare_scores(first, second, units))


def _build_row(
    signature: SignatureScores,
    tested_on: str,
    outcome: Outcome,
    units: Ints,
    comparison: Comparison | None,
) -> dict[str, Any]:
    scores = signature.scores
    estimate = None if scores is None else estimate_score_interval(outcome, scores, units)
    model_estimate, difference, p_value = comparison or (None, None, None)
    return {
        **{"signature": signature.name, "tested_on": tested_on, "n_tested": len(outcome)},
        **{"n_genes": signature.gene_count, "absent_genes": signature.absent},
        **{"metric": outcome.get_ranking_metric().name, "model_estimate": model_estimate},
        **build_interval_columns("estimate", estimate),
        **build_interval_columns("difference", difference),
        "p_value": p_value,
    }


def _summarize(rows: list[dict[str, Any]], dataset: Dataset) -> Summary:
    """The table, and for each signature one finding over all cohorts."""
    if not rows:
        return Summary({})
    types = {"absent_genes": pl.List(pl.String)}
    frame, findings = pl.DataFrame(rows, schema_overrides=types, infer_schema_length=None), []
    for (name,), own in frame.partition_by("signature", as_dict=True).items():
        if len(compared := own.drop_nulls("difference")):
            intervals = compared.select(
                "difference", "difference_low", "difference_high"
            ).to_numpy()
            errors = (intervals[:, 2] - intervals[:, 1]) / (2 * Z_QUANTILE)
            is_pooled = len(compared) > 1
            values = {
                "metric": rows[0]["metric"],
                "positive_class": dataset.positive if dataset.classes else None,
                "estimates": compared.select("estimate", "model_estimate").mean().row(0),
                "difference": pool_effects(intervals[:, 0], errors**2).interval
                if is_pooled
                else intervals[0],
                "n_cohorts": len(compared),
            }
            findings.append(Finding("signature_comparison", values, name))
        for absent, cohorts, count in (
            own.filter(pl.col("absent_genes").list.len() > 0)
            .group_by("absent_genes", maintain_order=True)
            .agg("tested_on", pl.first("n_genes"))
            .rows()
        ):
            values = {"absent": absent, "datasets": cohorts, "found_count": count}
            findings.append(Finding("signature_genes_absent", values, name))
    label = pl.lit(dataset.positive if dataset.classes else None, pl.String)
    return Summary({"signature_comparisons": frame.with_columns(label.alias("class"))}, findings)
