"""ROC curves and the confusion matrix."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from microsql.report.evaluate.evaluation import Evaluation
from microsql.report.heat_maps import (
    draw_colour_bar,
    draw_heat_map,
    label_columns,
    measure_column_labels,
    pivot_to_matrix,
)
from microsql.report.labels import CLASS_ROOM, label_inches, shorten_labels
from microsql.report.legends import add_legend_beside
from microsql.report.marks import draw_roc_frame, label_rows, list_distinct
from microsql.report.parts import Chart, Part
from microsql.report.style import (
    create_panels,
    get_line_style,
)
from microsql.report.words import format_decimal


def report_roc_curves(evaluation: Evaluation) -> Iterator[Part]:
    if evaluation.kind != "class":
        return
    curves = evaluation.read("evaluate_roc")
    if curves.is_empty():
        yield "There are no ROC curves, as there is no AUC after leave-one-out or a failed fit."
        return
    if len(evaluation.classes) == 2:
        title = f"ROC curves for {curves['class'][0]}"
        reading = "Each curve is one method at its best number of genes"
    else:
        title = f"ROC curves of {evaluation.headline['label']}"
        reading = "Each curve is one class against all others"
    caption = (
        f"{reading}. Curves pool the out-of-fold predicted probabilities, and each area under the "
        "curve (AUC) is a mean over folds. Neither is corrected for model selection."
    )
    yield Chart("roc-curves", title, caption, curves, _draw_roc_curves)


def _draw_roc_curves(figure: Figure, curves: pl.DataFrame) -> None:
    by, title = ("class", "Class") if curves["class"].n_unique() > 1 else ("label", "Method")
    names = list_distinct(curves[by])
    [axes] = create_panels(figure, 3.1, width=4.4 + label_inches(names, CLASS_ROOM))
    draw_roc_frame(axes, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    shown = shorten_labels(names, CLASS_ROOM)
    for index, own in enumerate(curves.partition_by(by)):
        rates = [np.append(0, own[f"{side}_positive_rate"]) for side in ("false", "true")]
        style = get_line_style(index, markevery=(0.05 + 0.4 * index / len(names), 0.4))
        axes.plot(*rates, label=f"{shown[index]} (AUC {format_decimal(own['auc'][0])})", **style)
    add_legend_beside(figure, axes.lines[1:], title)


def report_confusion(evaluation: Evaluation) -> Iterator[Part]:
    if evaluation.kind != "class":
        return
    yield Chart(
        "confusion-matrix",
        f"Confusion matrix of {evaluation.selected_method}",
        "Numbers of samples by observed and out-of-fold predicted class, averaged over the repeats "
        "of the cross-validation.",
        evaluation["confusion_matrix"].sort("class", "predicted"),
        _draw_confusion,
    )


def _draw_confusion(figure: Figure, cells: pl.DataFrame) -> None:
    classes = list_distinct(cells["class"])
    side = max(1.5, 0.33 * len(classes))
    height = side + 0.5 + measure_column_labels(classes, side)
    [axes] = create_panels(figure, height, width=side + label_inches(classes, CLASS_ROOM) + 1.1)
    counts, proportions = (
        pivot_to_matrix(cells, "class", "predicted", v) for v in ("n_samples", "share")
    )

    def format_count(row: int, column: int) -> str:
        return format_decimal(counts[row, column], 1).removesuffix(".0")

    mesh = draw_heat_map(axes, proportions, (0, 1), format_count)
    label_rows(axes, classes, CLASS_ROOM)
    label_columns(axes, classes, side)
    axes.set(xlabel="Predicted class", ylabel="Observed class")
    draw_colour_bar(figure, mesh, [axes], "Proportion of the row")
