"""Does a gene list do better than random lists of its size?

Every list is scored by one untuned rule: the sum of its standardised genes, each weighted by its
association with the outcome in training. A fold is therefore fitted once for all lists.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.context import Evaluation, slice_folds
from microsql.analyses.task import Rows
from microsql.arrays import Floats, Ints
from microsql.findings import SIGNIFICANCE, Finding
from microsql.genes.lists import FoundGenes, find_all_genes, find_genes
from microsql.inference.multiplicity import adjust_holm
from microsql.inference.permutation_test import compute_permutation_p_value
from microsql.methods.core.pipeline import apply_transformers
from microsql.methods.core.subsets import Trial
from microsql.outcomes.auc import compute_class_aucs
from microsql.outcomes.base import Outcome
from microsql.resampling.engine import build_trial, get_full_training
from microsql.seeds import derive_seed

RANDOM_LIST_COUNT = 999


class RandomSignatures(Analysis[Evaluation]):
    @property
    def applies(self) -> bool:
        return bool(self.context.gene_lists)

    @property
    def found(self) -> dict[str, FoundGenes]:
        find = partial(find_genes, self.context.all_genes.genes, self.context.gene_lists)
        return get_full_training(self.context.all_genes).source.shared("listed genes", find)

    def plan(self) -> Mapping[str, Work]:
        n, p = self.context.all_genes.values.shape
        n_listed = sum(20 + len(found.columns) for found in self.found.values())
        return {"folds": Work(len(self.context.ranking_folds), n * (1e-8 * p + 5e-7 * n_listed))}

    def compute(self, part: str, items: range) -> Rows:
        from scipy.sparse import csr_array

        context, rows = self.context, []
        # The folds' rows come first in `all_genes`, before any that were censored.
        data, steps = get_full_training(context.all_genes), context.build("auto").transformers
        folds = slice_folds(context.ranking_folds, items)
        terms = {
            key: _compute_gene_terms(apply_transformers(steps, build_trial(data, split))[1])
            for key, split in folds.items()
        }
        for name, found in self.found.items():
            if not found.columns:
                continue
            lists = self._draw_lists(found.columns)
            starts = np.arange(len(lists) + 1) * lists.shape[1]
            members = csr_array(
                (np.ones(lists.size), lists.ravel(), starts), (len(lists), data.n_genes)
            )
            for key, own in terms.items():
                scores = (members @ own.reshape(len(own), -1)).reshape(-1, *own.shape[1:])
                aucs = _compute_concordances(
                    data.samples.outcome.take(folds[key].test), scores.round(9)
                )
                rows.append((*key, name, aucs.ravel().tolist()))
        columns = ["repeat", "fold", "signature", "aucs"]
        return {"signature_folds": pl.DataFrame(rows, columns, orient="row")}

    def _draw_lists(self, columns: list[int]) -> Ints:
        """(1 + RANDOM_LIST_COUNT, size): `columns`, then draws from them and any varying gene."""
        source = get_full_training(self.context.all_genes).source
        varies = source.shared(
            "varies", lambda: np.fmin.reduce(source.x) < np.fmax.reduce(source.x)
        )
        pool = np.union1d(np.flatnonzero(varies), columns)
        rng = np.random.default_rng(derive_seed(self.context.seed, "random lists", len(columns)))
        drawn = [rng.choice(pool, len(columns), replace=False) for _ in range(RANDOM_LIST_COUNT)]
        return np.array([columns, *drawn])

    def finish(self, results: Results) -> Summary:
        context, stored = self.context, results["signature_folds"].sort("repeat", "fold")
        by_list, rows = stored.partition_by("signature", as_dict=True), list[dict[str, Any]]()
        for name, found in self.found.items():
            rows.append({"signature": name, "n_listed": len(context.gene_lists[name])})
            rows[-1] |= {"n_features": len(found.columns), "absent": found.absent}
            if found.columns:
                own, *others = _average_folds(by_list[name,]["aucs"]).tolist()
                p_value = compute_permutation_p_value(own, np.array(others))
                rows[-1] |= {"auc": own, "random_aucs": others, "p_value": p_value}
        tested = [row for row in rows if "auc" in row]
        adjusted = adjust_holm(np.array([row["p_value"] for row in tested])).tolist()
        for row, p_value in zip(tested, adjusted, strict=True):
            row["p_adjusted"] = p_value
        listed = {
            "n_listed": len(context.dataset.features),
            "n_features": len(context.all_genes.features),
            "absent": list(dict.fromkeys(gene for row in rows for gene in row["absent"])),
        }
        findings = [Finding("listed_genes", listed), _find_comparison(rows, context.kind)]
        if not (
            union := find_all_genes(context.all_genes.genes, context.gene_lists)
        ).match.is_exact:
            findings.append(union.match.summarize(context.settings.genes_in, union.ids))
        return Summary({"signature_tests": pl.DataFrame(rows, infer_schema_length=None)}, findings)


def _find_comparison(rows: list[dict[str, Any]], kind: str) -> Finding:
    if len(rows) == 1:
        values = {name: rows[0][name] for name in ("auc", "p_value")}
        values["quantiles"] = np.quantile(rows[0]["random_aucs"], [0.5, 0.95]).tolist()
        values["metric"] = "auc" if kind == "class" else "c_index"
        return Finding("random_signatures", values | {"n_random": RANDOM_LIST_COUNT})
    better, adjusted = (
        [row["signature"] for row in rows if row.get(column, 1) < SIGNIFICANCE]
        for column in ("p_value", "p_adjusted")
    )
    values = {"n_lists": len(rows), "n_better": len(better), "significant": adjusted}
    return Finding("random_signatures_by_list", values)


def _compute_gene_terms(trial: Trial) -> Floats:
    """(genes, tested samples, outputs): each gene's term in each score."""
    x, outcome = trial.training.x, trial.training.outcome
    mean, variance = x.mean(axis=0), x.var(axis=0)
    residuals = outcome.to_robust().compute_residuals(np.zeros((len(x), outcome.n_outputs)))[0]
    contrasts = residuals - residuals.mean(axis=0)
    if outcome.kind == "class":
        # Each class's mean less the overall mean.
        contrasts /= np.bincount(outcome.levels, minlength=outcome.n_outputs).clip(1)
    weights = contrasts.T @ x / np.where(variance > 1e-18 * mean**2, variance, np.inf)
    return (trial.tested.x - mean).T[:, :, None] * weights.T[:, None]


def _compute_concordances(outcome: Outcome, scores: Floats) -> Floats:
    """Map scores (lists, n, outputs) to each output's AUC or C-index, or NaN if it has no pair."""
    if outcome.kind == "class":
        return compute_class_aucs(outcome.levels, scores)
    higher, lower = np.nonzero(outcome.get_ordered_pairs())
    if not len(higher):
        return np.full(len(scores), np.nan)
    return np.array([(1 + np.sign(one[higher] - one[lower]).mean()) / 2 for one in scores[..., 0]])


def _average_folds(folds: pl.Series) -> Floats:
    """Each list's mean over the folds that define an output, and then over the outputs."""
    aucs = folds.explode().to_numpy().reshape(len(folds), 1 + RANDOM_LIST_COUNT, -1)
    return np.ma.masked_invalid(aucs).mean(axis=0).mean(axis=1).filled(0.5)
