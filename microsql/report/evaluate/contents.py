"""The sections of a report on `evaluate`: the answer, and then the evidence for it."""

import re
from dataclasses import replace

import polars as pl

from microsql.messages.numbers import format_time
from microsql.report import panels
from microsql.report.answer import build_answer
from microsql.report.evaluate import (
    chance,
    classification,
    clinical,
    comparison,
    decision_thresholds,
    gene_sets,
    genes,
    samples,
    volcano,
)
from microsql.report.evaluate.evaluation import Evaluation
from microsql.report.outcomes import get_metric_title
from microsql.report.parts import Chart, Heading, Part, Section, Table
from microsql.report.source import Source
from microsql.report.words import (
    DASH,
    format_decimal,
    format_interval,
    format_significant,
    format_table_p_value,
)

TITLE = "Evaluation"
EVIDENCE = {
    "Participants": (clinical.report_samples,),
    "Performance": (
        classification.report_roc_curves,
        classification.report_confusion,
        decision_thresholds.report_operating_points,
        decision_thresholds.report_probabilities,
        clinical.report_predicted_values,
        clinical.report_prognosis,
    ),
    "Clinical value": (
        clinical.report_signatures,
        clinical.report_added_value,
        clinical.report_clinical_value,
        clinical.report_published_signatures,
    ),
    "Method comparison": (comparison.report_leaderboard, comparison.report_by_gene_count),
    "Significance and sample size": (chance.report_permutation_null, chance.report_learning_curve),
    "Genes": (
        genes.report_stability,
        genes.report_gene_table,
        genes.report_levels,
        volcano.report_volcano,
        gene_sets.report_gene_sets,
    ),
    "Panel": (lambda one: panels.report_panel(*(one[view] for view in panels.VIEWS)),),
    "Samples": (samples.report_error_map, samples.report_components),
}
BASELINES = {
    "class": "always predicting the largest class, {majority_class}",
    "survival": "chance or, for the Brier score, the training set's Kaplan-Meier estimate",
    "continuous": "always predicting the training mean",
}


def build_sections(source: Source) -> list[Section]:
    evaluations = [Evaluation(name, source) for name in source.inputs["dataset"]]
    if len(evaluations) == 1:
        return [Section("Answer", _build_answer(evaluations[0])), *_build_evidence(evaluations[0])]
    return [
        Section("Answer", _build_overview(evaluations)),
        *(_build_dataset_section(one, number) for number, one in enumerate(evaluations, 1)),
    ]


def _build_evidence(evaluation: Evaluation) -> list[Section]:
    sections = (
        Section(title, [part for build in builders for part in build(evaluation)])
        for title, builders in EVIDENCE.items()
    )
    return [section for section in sections if section.parts]


def _build_dataset_section(evaluation: Evaluation, number: int) -> Section:
    prefix = f"{number}-{re.sub('[^A-Za-z0-9]+', '_', evaluation.name)[:40]}-"
    parts = _build_answer(evaluation)
    for section in _build_evidence(evaluation):
        parts += [Heading(section.title), *section.parts]
    named = [
        replace(p, name=prefix + p.name, prefix=prefix) if isinstance(p, Chart) else p
        for p in parts
    ]
    return Section(evaluation.name, named)


def _build_overview(evaluations: list[Evaluation]) -> list[Part]:
    metrics = dict.fromkeys(metric for one in evaluations for metric in one.terms.metrics)
    rows = [
        {"Data set": one.name, "Verdict": one.headline["verdict"], "Method": one.headline["label"]}
        | {get_metric_title(m): format_interval(one.headline, m, is_stacked=True) for m in metrics}
        | {"p": format_table_p_value(one.headline["p_value"])}
        for one in evaluations
    ]
    caption = (
        "Each data set was evaluated separately. Estimates are cross-validated and corrected for "
        "model selection, with 95% confidence intervals. p, permutation test of all genes."
    )
    cells = pl.DataFrame(rows)
    cells = cells.drop(name for name in cells.columns[3:] if (cells[name] == DASH).all())
    return [Table("Performance in each data set", caption, cells, text_columns=3)]


def _build_answer(evaluation: Evaluation) -> list[Part]:
    findings = evaluation.source.findings.filter(dataset=evaluation.name)
    measures = evaluation["headline_measures"].drop_nulls("estimate").sort("position")
    tables = [_tabulate_measures(evaluation, measures)]
    if evaluation.input["n_classes"] > 2:
        tables.append(_tabulate_classes(measures.drop_nulls("class")))
    return build_answer(findings, tables)


def _tabulate_measures(evaluation: Evaluation, measures: pl.DataFrame) -> Part:
    rows = []
    for row in measures.iter_rows(named=True):
        name, digits = get_metric_title(row["measure"]), 2 + (row["measure"] == "Brier score")
        if row["class"] is not None:
            if (evaluation.input["n_classes"], row["class"]) != (
                2,
                evaluation.input["positive_class"],
            ):
                continue
            name += f" for {row['class']}"
        if row["measure"] in ("time-dependent AUC", "Brier score"):
            time = evaluation["prognosis"]["horizon"][0]
            name += f" at {format_time(time, evaluation.input['time_unit'])}"
        if row["measure"] == "RMSE":
            estimate = format_interval(row, "estimate", digits=None)
            rows.append((name, estimate, format_significant(row["baseline"])))
        else:
            estimate = format_interval(row, "estimate", digits=digits)
            rows.append((name, estimate, format_decimal(row["baseline"], digits)))
    caption = (
        "Estimates are from out-of-fold predictions, with any selection among methods made inside "
        f"each training set. The baseline is {BASELINES[evaluation.kind]}. "
    ).format(**evaluation.headline) + f"CI, confidence interval; {evaluation.terms.definition}"
    if evaluation.kind == "survival" and len(bins := evaluation["survival_calibration"]):
        caption += f" The Brier score is that of {evaluation.get_method_label(bins['method'][0])}."
    cells = pl.DataFrame(rows, ["Measure", "Estimate (95% CI)", "Baseline"], orient="row")
    title = f"Cross-validated performance of {evaluation.selected_method}"
    return Table(title, caption, cells, name="performance")


def _tabulate_classes(measures: pl.DataFrame) -> Part:
    rows = [
        {"Class": own["class"][0]}
        | {
            f"{row['measure'].capitalize()} (95% CI)": format_interval(row, "estimate")
            for row in own.iter_rows(named=True)
        }
        for own in measures.partition_by("class")
    ]
    caption = "Each class is compared with all others. CI, confidence interval."
    return Table("Sensitivity and specificity by class", caption, pl.DataFrame(rows))
