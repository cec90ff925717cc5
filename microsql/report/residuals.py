"""Observed against predicted values of a continuous outcome, and the residuals."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from microsql.report.labels import shorten_labels
from microsql.report.legends import add_legend_below
from microsql.report.marks import CHANCE
from microsql.report.parts import Chart
from microsql.report.style import VERMILION, create_panels, get_marker_style


def build_residuals_chart(values: pl.DataFrame, target: str, method: str, origin: str) -> Chart:
    """`values` has `sample`, `observed`, `predicted` and `cohort`; `origin` is a sentence."""
    values = values.drop_nulls(["observed", "predicted"]).sort("cohort", "sample")
    return Chart(
        "observed-and-predicted",
        f"Observed and predicted {target}, and residuals, for {method}",
        f"{origin} (A) Calibration: the dotted line is perfect agreement, and the solid line the "
        "least-squares regression of observed on predicted values. (B) Residuals, observed minus "
        "predicted.",
        values.with_columns(residual=pl.col("observed") - pl.col("predicted")),
        partial(_draw_residuals, target=target),
    )


def _draw_residuals(figure: Figure, values: pl.DataFrame, target: str) -> None:
    agreement, residuals = create_panels(figure, 3.2, columns=2)
    cohorts, [target] = values.partition_by("cohort"), shorten_labels([target], 1.5)
    size = float(np.clip(45 / np.sqrt(len(values) + 1), 2, 4))
    for index, own in enumerate(cohorts):
        style: dict[str, Any] = get_marker_style(index) | {"ms": size, "alpha": 0.7, "mew": 0.4}
        agreement.plot(own["predicted"], own["observed"], **style)
        residuals.plot(own["predicted"], own["residual"], **style)
    predicted, observed = values["predicted"].to_numpy(), values["observed"].to_numpy()
    if len(set(predicted)) > 1:
        line = np.polynomial.Polynomial.fit(predicted, observed, 1)
        agreement.plot(*line.linspace(2), color=VERMILION if len(cohorts) == 1 else "black")
    ends = (*agreement.get_xlim(), *agreement.get_ylim())
    limits = (min(ends), max(ends))
    agreement.plot(limits, limits, **CHANCE)
    agreement.set(xlim=limits, ylim=limits, title="A", ylabel=f"Observed {target}")
    residuals.axhline(0, **CHANCE)
    residuals.set(title="B", ylabel="Residual")
    for axes in (agreement, residuals):
        axes.set_xlabel(f"Predicted {target}")
    if len(cohorts) > 1:
        names = shorten_labels(own["cohort"][0] for own in cohorts)
        add_legend_below(figure, [(name, get_marker_style(i)) for i, name in enumerate(names)])
