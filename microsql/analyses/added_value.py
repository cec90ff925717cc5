"""Do the genes add anything to the covariates?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.context import Evaluation, slice_folds
from microsql.analyses.fold_metrics import read_folds, score_folds
from microsql.analyses.task import Rows
from microsql.checks.covariate_leakage import find_leaking_covariates
from microsql.data.dataset import Dataset
from microsql.data.samples import Samples
from microsql.findings import Finding
from microsql.inference import conditional_test
from microsql.inference.intervals import (
    build_interval_columns,
    compute_score_interval,
    estimate_paired_difference,
    get_interval,
)
from microsql.methods.builder import choose_logarithm
from microsql.resampling.engine import get_full_training
from microsql.resampling.rows import compute_fold_rows, get_prediction_table
from microsql.seeds import derive_seed

MODELS = ("covariates", "genes", "both")
TEST = "class given covariates"
TEST_SCHEMA = {
    "test": pl.String,
    "p_value": pl.Float64,
    "n_tested": pl.Int64,
    "n_permutations": pl.Int64,
}


class AddedValue(Analysis[Evaluation]):
    @property
    def applies(self) -> bool:
        return bool(self.context.dataset.covariates)

    def plan(self) -> Mapping[str, Work]:
        return {"folds": self.context.plan_regression_folds(1), "test": plan_test(self.context)}

    def compute(self, part: str, items: range) -> Rows:
        context, dataset = self.context, self.context.dataset
        if part == "test":
            samples = replace(dataset.design, outcome=dataset.outcome.to_robust())
            return compute_test_rows(context, TEST, dataset, samples)
        methods = {
            "covariates": context.build(
                "adjusted(genes=[])", preparation="none", postprocessing="none"
            ),
            "genes": context.build(
                context.candidates[context.reference_method], postprocessing="none"
            ),
            "both": context.build("adjusted", postprocessing="none"),
        }
        rows = compute_fold_rows(methods, dataset, slice_folds(context.ranking_folds, items))
        return {"added_value_scores": rows[get_prediction_table(dataset)]}

    def finish(self, results: Results) -> Summary:
        dataset, stored = self.context.dataset, results["added_value_scores"]
        metric = dataset.outcome.get_ranking_metric()
        scores = {
            model: score_folds(
                metric, read_folds(stored.filter(method=model), dataset), dataset.design
            )
            for model in MODELS
        }
        row: dict[str, Any] = {"gene_method": self.context.reference_method, "metric": metric.name}
        for model, one in scores.items():
            row |= build_interval_columns(f"score_{model}", one and compute_score_interval(one))
        both, alone = scores["both"], scores["covariates"]
        row |= build_interval_columns(
            "gain", both and alone and estimate_paired_difference(both, alone)[0]
        )
        names, leaks = [one.name for one in dataset.covariates], find_leaking_covariates(dataset)
        covariates = {
            "position": range(len(names)),
            "covariate": names,
            "kind": ["category" if one.levels else "number" for one in dataset.covariates],
            "n_missing": np.isnan(np.asarray(dataset.design.covariates)).sum(axis=0),
            "gives_class_away": [name in [leak.subject for leak in leaks] for name in names],
        }
        values = {
            "metric": metric.name,
            "covariates": names,
            "scores": [row[f"score_{model}"] for model in MODELS],
            "gain": get_interval(row, "gain"),
            "test": read_test(results, TEST, dataset),
        }
        rows = {"added_values": pl.DataFrame([row]), "run_covariates": pl.DataFrame(covariates)}
        return Summary(rows, [Finding("added_value", values), *leaks])


def plan_test(context: Evaluation) -> Work:
    count = max(context.settings.permutations, conditional_test.MIN_PERMUTATION_COUNT)
    return Work(1, 0.01 + 1e-10 * count * context.usable.values.size)


def compute_test_rows(context: Evaluation, name: str, dataset: Dataset, samples: Samples) -> Rows:
    """The test of the genes of `dataset` against the outcome of `samples`, given covariates."""
    test = conditional_test.test_conditional_association(
        choose_logarithm(get_full_training(dataset), context.prepare).apply(dataset.values),
        samples,
        context.settings.permutations,
        derive_seed(context.seed, "association", name),
    )
    return {"association_tests": pl.DataFrame([(name, *test)], TEST_SCHEMA, orient="row")}


def read_test(results: Results, name: str, dataset: Dataset) -> dict[str, Any]:
    """A stored test's p-value, the number of samples that it used, and the number of all."""
    test = results["association_tests"].filter(test=name).select("p_value", "n_tested")
    return test.row(0, named=True) | {"n_samples": len(dataset.samples)}
