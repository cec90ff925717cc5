"""Do the genes rank patients by their time to the event, the censored among them?

For a survival outcome the risks are those of the headline. For a horizon's classes they are those
of `cox`, which also learns from the patients who have no class.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from microsql.analyses import added_value
from microsql.analyses.base import Analysis, Results, Summary, Work
from microsql.analyses.context import Evaluation, slice_folds
from microsql.analyses.fold_metrics import TestedFold, estimate_metric, read_folds
from microsql.analyses.model_selection import read_nested_predictions
from microsql.analyses.task import Rows
from microsql.arrays import Floats
from microsql.data.dataset import Dataset
from microsql.errors import SettingError
from microsql.findings import Finding
from microsql.inference.hazard_ratio import estimate_hazard_ratio
from microsql.inference.intervals import Interval, build_interval_columns, get_interval
from microsql.methods.clinical.design import fit_and_build_design
from microsql.outcomes.survival import C_INDEX, SurvivalOutcome, get_survival
from microsql.resampling.engine import get_full_training, score_splits
from microsql.resampling.splitters.censored import with_censored

TEST, ADJUSTED_TEST = "follow-up", "follow-up given covariates"


class Prognosis(Analysis[Evaluation]):
    @property
    def applies(self) -> bool:
        return self.context.dataset.follow_up is not None

    def plan(self) -> Mapping[str, Work]:
        context, work = self.context, dict[str, Work]()
        get_timed_survival(context)
        if not context.settings.permutations:
            work[TEST] = added_value.plan_test(context)
        if context.kind == "class":
            work["folds"] = context.plan_regression_folds(1 + bool(context.dataset.covariates))
            if context.dataset.covariates:
                work[ADJUSTED_TEST] = added_value.plan_test(context)
        return work

    def compute(self, part: str, items: range) -> Rows:
        context, data = self.context, get_full_training(self.context.usable)
        if part != "folds":
            samples = replace(data.samples, outcome=get_survival(data.samples.outcome))
            given = samples.drop_covariates() if part == TEST else samples
            return added_value.compute_test_rows(context, part, context.usable, given)
        folds = slice_folds(with_censored(context.ranking_folds, data.samples, context.seed), items)
        splits, cox = list(folds.values()), context.build("cox")
        genes = replace(data, samples=data.samples.drop_covariates())
        results = score_splits({"genes": cox}, genes, splits)
        if context.usable.covariates:
            alone = context.build("cox(genes=[])", preparation="none")
            results |= score_splits({"covariates": alone, "both": cox}, data, splits)
        keys = [(*key, context.usable.samples[i]) for key, one in folds.items() for i in one.test]
        tested = pl.DataFrame(keys, ["repeat", "fold", "sample"], orient="row")
        # A failed fit ranks nobody.
        scores = (
            tested.with_columns(model=pl.lit(model), risk=np.nan_to_num(result.scores[:, 0]))
            for model, result in results.items()
        )
        return {"risk_scores": pl.concat(scores)}

    def finish(self, results: Results) -> Summary:
        context, usable = self.context, self.context.usable
        samples, survival = usable.design, get_timed_survival(context)
        folds = self._read_risks(results, "genes")
        rows = np.concatenate([fold.rows for fold in folds])
        risks = np.nan_to_num(np.concatenate([fold.predictions.scores[:, 0] for fold in folds]))
        risk = np.bincount(rows, risks) / np.bincount(rows)
        tests = (
            results["permutation_tests"]
            if context.settings.permutations
            else results["association_tests"].filter(test=TEST)
        )
        row = count_follow_up(survival) | {"p_value": tests["p_value"].item()}
        row |= build_interval_columns("c_index", estimate_metric(C_INDEX, folds, samples, survival))
        auc = estimate_metric(survival.get_horizon_auc(), folds, samples, survival)
        row |= build_interval_columns("horizon_auc", auc)
        row |= build_interval_columns(
            "hazard_ratio", estimate_hazard_ratio(survival, risk > 0, samples.units)
        )
        values: dict[str, Any] = {
            name: get_interval(row, name) for name in ("c_index", "horizon_auc", "hazard_ratio")
        }
        values |= count_follow_up(survival) | {"is_headline": context.kind == "survival"}
        findings = [Finding("prognosis", values | {"unit": get_time_unit(usable)})]
        if usable.covariates:
            row |= self._adjust(results, survival, risk)
            values = {
                "scores": [row["c_index_covariates"], row["c_index_both"]],
                "hazard_ratio": get_interval(row, "adjusted_hazard_ratio"),
                "test": self._read_adjusted_test(results) if context.kind == "class" else None,
            }
            findings.append(Finding("adjusted_prognosis", values))
        patients = tabulate_risks(usable, survival, risk)
        return Summary({"prognoses": pl.DataFrame([row]), "risk_groups": patients}, findings)

    def _adjust(self, results: Results, survival: SurvivalOutcome, risk: Floats) -> dict[str, Any]:
        samples, row = self.context.usable.design, dict[str, Any]()
        for model in ("covariates", "both"):
            c_index = estimate_metric(C_INDEX, self._read_risks(results, model), samples, survival)
            row |= build_interval_columns(f"c_index_{model}", c_index)
        ratio: Interval | None = estimate_hazard_ratio(
            survival, risk > 0, samples.units, fit_and_build_design(samples)
        )
        row["adjusted_p_value"] = self._read_adjusted_test(results)["p_value"]
        return row | build_interval_columns("adjusted_hazard_ratio", ratio)

    def _read_adjusted_test(self, results: Results) -> dict[str, Any]:
        name = ADJUSTED_TEST if self.context.kind == "class" else added_value.TEST
        return added_value.read_test(results, name, self.context.usable)

    def _read_risks(self, results: Results, model: str) -> list[TestedFold]:
        if self.context.kind == "class":
            risks = results["risk_scores"].filter(model=model)
            frame = risks.with_columns(scores=pl.concat_list("risk"))
        elif model == "genes":
            frame = read_nested_predictions(self.context, results)
        else:
            frame = results["added_value_scores"].filter(method=model)
        return read_folds(frame, self.context.usable, "survival")


def get_timed_survival(context: Evaluation) -> SurvivalOutcome:
    """The follow-up of all usable samples, with the time that time-dependent metrics refer to."""
    survival, time_point = get_survival(context.usable.outcome), context.settings.time_point
    timed = replace(survival, horizon=time_point or survival.choose_horizon())
    if time_point and not (timed.is_case.any() and timed.is_control.any()):
        raise SettingError(
            f"time_point={time_point:g} must lie between the first event in {context.name!r}, at "
            f"{survival.time[survival.event == 1].min():g}, and the end of follow-up, at "
            f"{survival.time.max():g}."
        )
    return timed


def get_time_unit(dataset: Dataset) -> str | None:
    return dataset.follow_up.unit if dataset.follow_up else None


def count_follow_up(survival: SurvivalOutcome) -> dict[str, Any]:
    return {
        "horizon": survival.horizon,
        "n_samples": len(survival),
        "n_events": int(survival.event.sum()),
        "n_censored_early": int((~survival.is_case & ~survival.is_control).sum()),
    }


def tabulate_risks(dataset: Dataset, survival: SurvivalOutcome, risk: Floats) -> pl.DataFrame:
    """The rows of `risk_groups`."""
    columns = {"time": survival.time, "event": survival.event == 1, "risk": risk}
    return pl.DataFrame({"sample": dataset.samples, **columns})
