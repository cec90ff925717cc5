"""In a left-out cohort, does the model's score add to that cohort's covariates?"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses.base import Analysis, Results, Summary
from microsql.analyses.cohorts.context import Validation
from microsql.analyses.cohorts.left_out import read_left_out_scores
from microsql.arrays import Floats
from microsql.data.samples import Samples
from microsql.findings import Finding
from microsql.inference import conditional_test
from microsql.inference.score_comparison import measure_score
from microsql.methods.clinical.design import build_design, fit_design
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.regression import regress
from microsql.resampling.splitters.folds import count_max_folds, split_k_fold

REPEAT_COUNT = 5


class ExternalAddedValue(Analysis[Validation]):
    @property
    def applies(self) -> bool:
        return any(dataset.covariates for dataset in self.context.cohorts.values())

    def finish(self, results: Results) -> Summary:
        context, method, rows, findings = self.context, next(iter(self.context.methods)), [], []
        for name, test in read_left_out_scores(context, results, method).items():
            dataset = context.cohorts[name]
            if not dataset.covariates:
                findings.append(Finding("cohort_lacks_covariates", {}, name))
            if not dataset.covariates or not np.ptp(test.outcome.levels):
                continue
            samples = replace(dataset.design.take(test.rows), outcome=test.outcome)
            # A probability's ranks are its logit's, and do not crowd at 0 and 1.
            scores = ContinuousOutcome(test.scores).to_robust().values[:, None]
            result = conditional_test.test_conditional_association(scores, samples, 0, context.seed)
            values: dict[str, Any] = {"covariates": [one.name for one in dataset.covariates]}
            values |= {
                "metric": dataset.outcome.get_ranking_metric().name,
                "p_value": result.p_value,
            }
            values |= self._cross_validate(samples, scores)
            rows.append(values | {"method": method, "tested_on": name, "n_tested": result.n_tested})
            findings.append(Finding("external_added_value", values, name))
        return Summary({"cohort_added_value": pl.DataFrame(rows)}, findings)

    def _cross_validate(self, samples: Samples, scores: Floats) -> dict[str, float | None]:
        """The metric of regressions within the cohort, without and with the fixed `scores`."""
        metrics: dict[str, list[float]] = {"covariates_alone": [], "with_score": []}
        folds = {}
        if count_max_folds(samples) > 1:
            folds = split_k_fold(
                samples, self.context.settings.folds, REPEAT_COUNT, self.context.seed
            )
        for split in folds.values():
            design = build_design(fit_design(samples.take(split.train)), samples)
            for name, columns in zip(metrics, (design, np.hstack([design, scores])), strict=True):
                regression = regress(samples.outcome.take(split.train), columns[split.train])
                predicted = regression.predict(columns[split.test])[:, -1]
                if metric := measure_score(samples.outcome.take(split.test), predicted):
                    metrics[name].append(metric.estimate)
        return {name: float(np.mean(one)) if one else None for name, one in metrics.items()}
