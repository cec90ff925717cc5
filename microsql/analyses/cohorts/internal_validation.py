"""How does each method do within each cohort, and what is that cohort's verdict?"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.cohorts.context import SECONDS_PER_VALUE, Validation
from microsql.analyses.task import Rows
from microsql.checks.verdict import decide_verdict
from microsql.messages import tabulate_findings
from microsql.methods.builder import build_pipeline
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.folds import split_k_fold


class InternalValidation(Analysis[Validation]):
    """A part for each cohort, whose items are its cross-validation and its verdict."""

    def plan(self) -> Mapping[str, Work]:
        fit_count = self.context.settings.folds * len(self.context.methods)
        return {
            name: Work(2, SECONDS_PER_VALUE * dataset.values.size * fit_count / 2)
            for name, dataset in self.context.cohorts.items()
        }

    def compute(self, part: str, items: range) -> Rows:
        rows, cohort = Rows(), pl.lit(part)
        if 0 in items:
            scores = self._cross_validate(part)
            rows["cohort_own_scores"] = scores.with_columns(cohort=cohort)
        if 1 in items:
            verdict = decide_verdict(self.context.usable[part])
            rows["findings"] = tabulate_findings(verdict.findings).with_columns(cohort=cohort)
        return rows

    def finish(self, results: Results) -> Summary:
        return Summary({})

    def _cross_validate(self, cohort: str) -> pl.DataFrame:
        """Under the `sample` adjustment, on all of the cohort's features."""
        dataset = self.context.cohorts[cohort]
        context, data, outcome = self.context, get_full_training(dataset), dataset.outcome
        splits = list(
            split_k_fold(dataset.design, context.settings.folds, 1, context.seed).values()
        )
        options = context.get_options((cohort,))
        methods = {
            name: build_pipeline(one, data, options) for name, one in context.methods.items()
        }
        tested, rows = outcome.take(np.concatenate([split.test for split in splits])), []
        for name, result in fit_splits(methods, data, splits).items():
            predictions, row = result.predictions, dict[str, object](method=name)
            for metric in {outcome.get_metrics()[0], outcome.get_ranking_metric()}:
                if metric.support == "concordance":
                    # Each fit's scores have their own scale.
                    by_fold = [
                        metric.compute(outcome.take(split.test), predictions.take(result.rows(i)))
                        for i, split in enumerate(splits)
                    ]
                    row[metric.name] = pl.Series(by_fold).drop_nans().mean()
                else:
                    row[metric.name] = metric.compute(tested, predictions)
            rows.append(row)
        return pl.DataFrame(rows).fill_nan(None)
