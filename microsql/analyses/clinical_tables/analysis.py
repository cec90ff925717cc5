"""The clinical tables of `evaluate`, of `validate` and of a validation by `predict`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from microsql.analyses.base import Analysis, Results, Summary
from microsql.analyses.clinical_tables.characteristics import (
    list_characteristics,
    tabulate_baseline,
)
from microsql.analyses.clinical_tables.decision_curve import (
    tabulate_class_curve,
    tabulate_survival_curve,
)
from microsql.analyses.clinical_tables.multivariable import (
    check_proportional_hazards,
    tabulate_effects,
)
from microsql.analyses.clinical_tables.scores import HeldOutScores
from microsql.analyses.clinical_tables.subgroups import check_heterogeneity, tabulate_subgroups
from microsql.analyses.cohorts.context import Validation
from microsql.analyses.cohorts.left_out import filter_left_out
from microsql.analyses.context import Evaluation
from microsql.analyses.model_selection import read_nested_predictions
from microsql.analyses.prognosis import get_timed_survival
from microsql.analyses.task import Rows, concatenate_rows
from microsql.data.dataset import Dataset
from microsql.findings import Finding
from microsql.outcomes.survival import HorizonOutcome

read_out_of_fold = partial(HeldOutScores.from_frame, is_cross_validated=True)
read_external = partial(HeldOutScores.from_frame, is_cross_validated=False)


class ClinicalTables(Analysis[Evaluation]):
    """Of the headline's out-of-fold predictions."""

    def finish(self, results: Results) -> Summary:
        context, dataset = self.context, self.context.dataset
        nested = read_nested_predictions(context, results)
        labels = _list_compared_classes(dataset, dataset.classes)
        scores = [self._read_scores(nested, label) for label in labels]
        curves = [self._tabulate_class_curve(results, one) for one in scores if one.label]
        if context.kind == "survival" and results.get_row("brier_scores"):
            probability = 1 - pl.col("survival_probability")
            risks = read_out_of_fold(dataset, results["survival_probabilities"], probability)
            survival = get_timed_survival(context).take(risks.rows)
            curves.append(tabulate_survival_curve(survival, risks.values))
        cox = []
        if dataset.classes and dataset.follow_up:
            cox.append(read_out_of_fold(context.usable, results["risk_groups"], pl.col("risk")))
        averages = [one.average_repeats() for one in scores]
        rows, findings = _summarize(dataset, averages, cox, curves)
        return Summary(rows, findings if results.is_credible else [])

    def _read_scores(self, frame: pl.DataFrame, label: str | None) -> HeldOutScores:
        dataset = self.context.dataset
        index = 0 if label is None else dataset.classes.index(label)
        return read_out_of_fold(dataset, frame, pl.col("scores").list.get(index), label)

    def _tabulate_class_curve(self, results: Results, scores: HeldOutScores) -> pl.DataFrame:
        context, models = self.context, {"net_benefit": scores}
        for model in ("covariates", "both") if context.dataset.covariates else ():
            rows = results["added_value_scores"].filter(method=model)
            models[f"net_benefit_{model}"] = self._read_scores(rows, scores.label)
        stated = context.settings.prevalence if scores.label == context.dataset.positive else None
        return tabulate_class_curve(models, stated or _estimate_prevalence(context.usable, scores))


class CohortClinicalTables(Analysis[Validation]):
    """Of the first method, in each cohort when that was left out."""

    def finish(self, results: Results) -> Summary:
        context, rows, findings = self.context, [], list[Finding]()
        tests, predictions = (
            filter_left_out(results[table], context, next(iter(context.methods)))
            for table in ("cohort_scores", "cohort_predictions")
        )
        for name, trained_on, classes in (
            tests["tested_on", "trained_on", "classes"].sort("tested_on").rows()
        ):
            risks = results["risk_groups"].filter(tested_on=name, trained_on=trained_on)
            summary = summarize_external_test(
                name, context.usable[name], classes, predictions.filter(tested_on=name), risks
            )
            rows.append(summary.rows)
            findings += summary.findings
        return Summary(concatenate_rows(*rows), findings)


def summarize_external_test(
    name: str,
    usable: Dataset,
    classes: Sequence[str],
    predictions: pl.DataFrame,
    risks: pl.DataFrame | None = None,
) -> Summary:
    """The tables for the cohort `name`, from one test's rows of `cohort_predictions`.

    `classes` are the model's, and `risks` are rows of `risk_groups` for a horizon's Cox model.
    """
    if usable.follow_up and not classes:
        # A survival model is scored on the follow-up, whatever classes a horizon makes of it.
        follow_up = replace(usable.follow_up, horizon=None)
        usable = replace(usable, follow_up=follow_up, labels=(None,) * len(usable.samples))
    dataset, scores = usable.drop_censored(), []
    scored = predictions.filter("is_scored", pl.col("sample").is_in(dataset.samples))
    for label in _list_compared_classes(dataset, classes):
        if label is None:
            score = pl.col("risk" if dataset.follow_up else "predicted_value")
        else:
            score = pl.col("probabilities").list.get(classes.index(label))
        scores.append(read_external(dataset, scored, score, label))
    curves = [
        tabulate_class_curve({"net_benefit": one}, _estimate_prevalence(usable, one))
        for one in scores
        if one.label
    ]
    cox = [read_external(usable, risks, pl.col("risk"))] if classes and risks is not None else []
    rows, findings = _summarize(dataset, scores, cox, curves, name)
    named = {table: frame.with_columns(tested_on=pl.lit(name)) for table, frame in rows.items()}
    return Summary(named, findings)


def _list_compared_classes(dataset: Dataset, classes: Sequence[str]) -> list[str | None]:
    """The positive class of two, each of more, or None for another outcome."""
    shared: list[str | None] = [label for label in classes if label in dataset.classes]
    if len(classes) == 2 and shared:
        return [dataset.positive] if dataset.positive in shared else shared[-1:]
    return shared if classes else [None]


def _estimate_prevalence(usable: Dataset, scores: HeldOutScores) -> float | None:
    """By Kaplan-Meier where censoring took samples' classes, and else None."""
    if isinstance(usable.outcome, HorizonOutcome) and usable.censored_rows and scores.label:
        return float(usable.outcome.estimate_proportions()[usable.classes.index(scores.label)])
    return None


def _summarize(
    dataset: Dataset,
    scores: Sequence[HeldOutScores],
    cox_scores: Sequence[HeldOutScores],
    curves: Sequence[pl.DataFrame],
    cohort: str | None = None,
) -> Summary:
    characteristics = list_characteristics(dataset)
    regressed = [one for one in (*scores, *cox_scores) if dataset.covariates and len(one.rows)]
    tables = {
        "baseline_characteristics": [tabulate_baseline(dataset, characteristics)],
        "decision_curves": curves,
        "subgroup_scores": [tabulate_subgroups(one, characteristics) for one in scores],
        "regression_effects": [tabulate_effects(one) for one in regressed],
    }
    rows: Rows = concatenate_rows(
        *({table: frame} for table, frames in tables.items() for frame in frames if len(frame))
    )
    checks = {
        "subgroup_scores": check_heterogeneity,
        "regression_effects": check_proportional_hazards,
    }
    findings = [
        finding
        for table, check in checks.items()
        if table in rows
        for finding in check(rows[table], cohort)
    ]
    return Summary(rows, findings)
