"""The evidence over the left-out cohorts: the pooled estimates, and each cohort's ROC curve."""

import polars as pl
from matplotlib.figure import Figure

from microsql.inference.intervals import ENDS
from microsql.report.labels import shorten_labels
from microsql.report.legends import add_legend_beside
from microsql.report.marks import draw_roc_frame
from microsql.report.outcomes import get_metric_title
from microsql.report.parts import Chart, Part, Table
from microsql.report.source import Source
from microsql.report.style import GREY, NARROW, create_panels, get_line_style
from microsql.report.words import DASH, format_decimal, format_interval, format_table_p_value


def report_evidence(source: Source, method: str) -> list[Part]:
    """The pooled table has every method, and the rest is of `method`."""
    points = source.view("cohort_operating_points").filter(method=method).sort("tested_on")
    parts = _report_pooled(source.view("pooled_validation"), list(source.settings["methods"]))
    if len(points):
        key = ["method", "trained_on", "tested_on", "class"]
        curves = source.view("cohort_roc").filter(adjustment="sample").join(points, key)
        parts += [_build_roc_chart(curves), _build_points_table(points)]
    return parts + _report_added_value(source.view("cohort_added_value"))


def _report_pooled(pooled: pl.DataFrame, methods: list[str]) -> list[Part]:
    order = pl.col("method").cast(pl.Enum(methods))
    rows = [
        {
            "Method": row["method"],
            "Measure": get_metric_title(row["metric"]),
            "Cohorts": str(row["n_cohorts"]),
            "Pooled": format_interval(row, "estimate", is_stacked=True),
            "Prediction interval": DASH
            if row["prediction_low"] is None
            else " to ".join(format_decimal(row[f"prediction{end}"]) for end in ENDS[1:]),
            "I²": f"{row['i_squared']:.0%}",
            "p for heterogeneity": format_table_p_value(row["heterogeneity_p_value"]),
        }
        for row in pooled.sort(order, "metric").iter_rows(named=True)
    ]
    caption = (
        "Each cohort was tested with a model from the others. The 95% confidence interval is for "
        "the average lab, and the 95% prediction interval for the next one. I² is the proportion "
        "of the variance that is between cohorts."
    )
    return [
        Table("Random-effects meta-analysis", caption, pl.DataFrame(rows), 2, name="pooled")
    ] * bool(rows)


def _build_roc_chart(curves: pl.DataFrame) -> Chart:
    names = ("tested_on", "threshold", "false_positive_rate", "true_positive_rate")
    data = curves.select(*names, "sensitivity", "specificity", "target_sensitivity")
    caption = (
        f"For {curves['class'][0]}, in each cohort with a model from the others. A marker is the "
        "decision threshold that was set in training, and the dashed line is the target "
        "sensitivity."
    )
    data = data.sort("tested_on", "threshold", descending=[False, True])
    return Chart(
        "cohort-roc",
        f"ROC curves of {curves['method'][0]} in each left-out cohort",
        caption,
        data,
        _draw_curves,
    )


def _build_points_table(points: pl.DataFrame) -> Table:
    headings = {
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "specificity_at_target": f"Specificity at sensitivity {points['target_sensitivity'][0]:g}",
    }
    rows = [
        {"Cohort": row["tested_on"]}
        | {
            heading: format_interval(row, name, is_stacked=True)
            for name, heading in headings.items()
        }
        for row in points.iter_rows(named=True)
    ]
    caption = (
        "With 95% confidence intervals. The first two columns are at the decision threshold that "
        "was set on the training cohorts. The last is read from the cohort's own ROC curve, and "
        "shows what a threshold set in that lab could reach."
    )
    return Table(
        f"Sensitivity and specificity of {points['method'][0]}",
        caption,
        pl.DataFrame(rows),
        name="thresholds",
    )


def _report_added_value(added: pl.DataFrame) -> list[Part]:
    rows = [
        {
            "Cohort": row["tested_on"],
            "Covariates": ", ".join(row["covariates"]),
            "Measure": get_metric_title(row["metric"]),
            "Covariates alone": format_decimal(row["covariates_alone"]),
            "With the score": format_decimal(row["with_score"]),
            "p": format_table_p_value(row["p_value"]),
        }
        for row in added.sort("tested_on").iter_rows(named=True)
    ]
    caption = (
        "The model's score is fixed. Its combination with the covariates is cross-validated in "
        "the left-out cohort, and p is from a permutation test of the score given the covariates."
    )
    return [
        Table("Added value of the score over the covariates", caption, pl.DataFrame(rows), 3)
    ] * bool(rows)


def _draw_curves(figure: Figure, data: pl.DataFrame) -> None:
    [axes], lines = create_panels(figure, 3.0, width=NARROW + 0.4), []
    cohorts = data.partition_by("tested_on")
    labels = shorten_labels(own["tested_on"][0] for own in cohorts)
    for index, (own, label) in enumerate(zip(cohorts, labels, strict=True)):
        rates = ([0, *own[name]] for name in ("false_positive_rate", "true_positive_rate"))
        lines += axes.plot(*rates, **get_line_style(index, markevery=[], lw=1), label=label)
        style = get_line_style(index, linestyle="none", markersize=5)
        axes.plot(1 - own["specificity"][0], own["sensitivity"][0], **style)
    axes.axhline(data["target_sensitivity"][0], color=GREY, lw=0.7, ls="--")
    draw_roc_frame(axes, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    add_legend_beside(figure, lines)
