"""Decision thresholds, predictive values and calibration."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from microsql.report.evaluate.evaluation import Evaluation
from microsql.report.legends import add_legend_beside
from microsql.report.marks import CHANCE, draw_roc_frame
from microsql.report.parts import Chart, Part, Table
from microsql.report.style import create_panels, get_line_style
from microsql.report.words import format_decimal, format_interval

MEASURES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}


def report_operating_points(evaluation: Evaluation) -> Iterator[Part]:
    points = evaluation["operating_points"].sort("class", "rule")
    if points.is_empty():
        return
    # The answer's table already has the sensitivity and specificity of the default rule.
    names = list(MEASURES) if points["wanted"].count() else ["ppv", "npv"]
    rows = [
        {
            "Class": point["class"],
            "Decision threshold": point["rule"]
            + f" {point['wanted'] or 0:g}" * bool(point["wanted"]),
            "Prevalence": f"{100 * point['prevalence']:.3g}%",
            **{MEASURES[name]: format_interval(point, name, is_stacked=True) for name in names},
        }
        for point in points.iter_rows(named=True)
    ]
    caption = (
        "Each decision threshold was set in the training sets and applied to the held-out samples. "
        "Estimates have 95% confidence intervals. PPV and NPV, positive and negative predictive "
        "value at the stated prevalence."
    )
    title = f"Predictive values of {evaluation.selected_method}"
    yield Table(title, caption, pl.DataFrame(rows), text_columns=2, name="thresholds")


def report_probabilities(evaluation: Evaluation) -> Iterator[Part]:
    checks = evaluation["calibration"].sort("class")
    if checks.is_empty():
        return
    curves = [
        evaluation["precision_recall"]
        .sort("class", "threshold", descending=[False, True])
        .select("class", curve=pl.lit("precision-recall"), x="recall", y="precision"),
        evaluation["calibration_curve"]
        .sort("class", "bin")
        .select(
            "class", "n_samples", curve=pl.lit("calibration"), x="mean_probability", y="observed"
        ),
    ]
    yield Chart(
        "precision-and-calibration",
        f"Precision-recall curve and calibration of {evaluation.selected_method}",
        "Both are of out-of-fold predicted probabilities. (A) The dotted line is the prevalence. "
        "(B) Samples are grouped in five equal ranges of predicted probability, and a point's area "
        "increases with the size of its group. The dotted line is perfect calibration.",
        pl.concat(curves, how="diagonal").join(
            checks["class", "share"], "class", maintain_order="left"
        ),
        partial(_draw_probabilities, names=evaluation.class_labels),
    )
    rows = [
        {
            "Class": check["class"],
            "Brier score": format_decimal(check["brier"], 3),
            "Baseline": format_decimal(check["baseline_brier"], 3),
            "Calibration slope (95% CI)": format_interval(check, "slope"),
            "Average precision": format_decimal(check["average_precision"]),
        }
        for check in checks.iter_rows(named=True)
    ]
    caption = (
        "The baseline is the Brier score of always predicting the prevalence; lower is better. A "
        "calibration slope below 1 means overconfident predictions, and above 1 underconfident "
        "ones; it is undefined under complete separation. CI, confidence interval."
    )
    title = f"Accuracy of the predicted probabilities of {evaluation.selected_method}"
    yield Table(title, caption, pl.DataFrame(rows), name="calibration")


def _draw_probabilities(figure: Figure, points: pl.DataFrame, names: dict[str, str]) -> None:
    precision, calibration = create_panels(figure, 2.8, columns=2)
    precision.set(
        xlim=(-0.02, 1.02),
        ylim=(-0.02, 1.02),
        xlabel="Recall (sensitivity)",
        ylabel="Precision (PPV)",
    )
    draw_roc_frame(calibration, "Predicted probability", "Observed proportion")
    precision.set_title("A")
    calibration.set_title("B")
    lines = []
    for own in points.partition_by("class"):
        name = own["class"][0]
        style = get_line_style(list(names).index(name), label=names[name], marker="")
        steps, bins = own.partition_by("curve")
        x, y = np.append(0, steps["x"]), np.append(steps["y"][0], steps["y"])
        lines += precision.plot(x, y, drawstyle="steps-pre", **style)
        precision.axhline(own["share"][0], **CHANCE | {"color": style["color"]})
        calibration.plot(bins["x"], bins["y"], **style)
        sizes = 6 + 80 * bins["n_samples"].to_numpy() / bins["n_samples"].sum()
        calibration.scatter(bins["x"], bins["y"], sizes, color=style["color"], clip_on=False)
    add_legend_beside(figure, lines, "Class")
