"""Misclassified samples, and the principal components of all samples."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import CARETUP

from microsql.report.evaluate.evaluation import ClassLegend, Evaluation
from microsql.report.heat_maps import draw_colour_bar, pivot_to_matrix
from microsql.report.labels import label_inches, measure_text_width
from microsql.report.legends import add_legend_below, add_legend_beside
from microsql.report.marks import label_rows, list_distinct
from microsql.report.parts import Chart, Part, Table
from microsql.report.style import INK, LABEL_SIZE, NARROW, create_panels, get_marker_style

MAX_LISTED = 15
MIN_MAP_WIDTH = 4.0
"""Inches, beside the longest row labels."""


def draw_class_strip(
    figure: Figure, cells: pl.DataFrame, height: float, legend: ClassLegend
) -> Axes:
    """Axes with a column for each sample of `cells`, under a strip that shows their classes."""
    names = legend.labels
    classes = cells.unique("sample", maintain_order=True)["class"].to_numpy()
    labels_fit = all(
        measure_text_width(names[c]) < MIN_MAP_WIDTH * np.mean(classes == c) for c in names
    )
    height, legend_height = max(height, 1.2), 0 if labels_fit else 0.2 + 0.16 * (len(names) // 4)
    ratios = [0.16, height]
    strip, axes = create_panels(
        figure, height + 0.6 + legend_height, 2, sharex=True, height_ratios=ratios
    )
    for index, (name, label) in enumerate(names.items()):
        first, last = np.flatnonzero(classes == name)[[0, -1]]
        strip.axvspan(
            first - 0.5, last + 0.5, color=get_marker_style(index)["color"], alpha=0.3, lw=0
        )
        if labels_fit:
            strip.text((first + last) / 2, 0, label, size=LABEL_SIZE, ha="center", va="center")
        else:
            strip.plot((first + last) / 2, 0, **get_marker_style(index))
        for each in (strip, axes) if first else ():
            each.axvline(first - 0.5, color=INK, lw=0.7)
    strip.set_ylim(-1, 1)
    strip.set_yticks([0], [legend.title])
    for each in (strip, axes):
        each.spines[:].set_visible(False)
        each.tick_params(length=0)
    axes.set(xticks=[], xlabel=f"Samples (n = {len(classes):,})")
    if not labels_fit:
        add_legend_below(
            figure, [(label, get_marker_style(i)) for i, label in enumerate(names.values())]
        )
    return axes


def report_error_map(evaluation: Evaluation) -> Iterator[Part]:
    overall = evaluation["sample_errors"]
    if overall.is_empty():
        return
    flagged = overall.filter("suspect").sort(-pl.col("error_rate"), "sample")
    cells = evaluation.read("evaluate_errors").join(overall, "sample", suffix="_overall")
    cells = cells.sort("position", "class", "error_rate_overall", "sample")
    yield Chart(
        "sample-errors",
        "Misclassification rate by method and sample",
        "Each cell is the proportion of the repeats of the cross-validation in which the method "
        "misclassified the sample."
        + " Triangles mark samples that nearly all methods misclassify."
        * bool(len(flagged)),
        cells.select("label", "sample", "class", "error_rate", "suspect"),
        partial(_draw_errors, legend=evaluation.legend),
    )
    if len(flagged) and evaluation.source.shows_sample_ids:
        yield Table(
            "Consistently misclassified samples",
            "They suggest wrong labels only if most other samples are classified correctly."
            + f" The view sample_errors has all {len(flagged)}." * (len(flagged) > MAX_LISTED),
            flagged.head(MAX_LISTED).select(
                pl.col("sample").alias("Sample"),
                pl.col("class").alias("Observed class"),
                pl.col("mistaken_for").alias("Predicted class"),
                Misclassified=pl.format("{}%", (100 * pl.col("error_rate")).round().cast(int)),
            ),
            text_columns=3,
        )


def _draw_errors(figure: Figure, cells: pl.DataFrame, legend: ClassLegend) -> None:
    methods = list_distinct(cells["label"])
    axes = draw_class_strip(figure, cells, 0.13 * len(methods), legend)
    rates = pivot_to_matrix(cells, "label", "sample", "error_rate")
    image = axes.imshow(rates, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    label_rows(axes, methods)
    axes.set_ylabel("Method")
    flagged = np.flatnonzero(cells.unique("sample", maintain_order=True)["suspect"])
    edge = axes.get_xaxis_transform()
    [flags] = axes.plot(flagged, 0 * flagged, marker=CARETUP, c=INK, ls="", transform=edge)
    flags.set(clip_on=False, in_layout=False)
    axes.xaxis.labelpad = 8
    draw_colour_bar(figure, image, figure.axes, "Misclassification rate")


def report_components(evaluation: Evaluation) -> Iterator[Part]:
    flagged = evaluation["sample_errors"].filter("suspect")["sample"]
    samples = evaluation["sample_components"].join(evaluation.samples.drop("order"), "sample")
    samples = samples.with_columns(suspect=pl.col("sample").is_in(flagged.implode()))
    yield Chart(
        "pca",
        "Principal component analysis of all genes",
        "Each point is a sample. The components are computed without the outcome, and before any "
        "batch correction."
        + " Circles mark samples that nearly all methods misclassify."
        * bool(len(flagged)),
        samples.sort("class", "sample"),
        partial(_draw_components, legend=evaluation.legend),
    )


def _draw_components(figure: Figure, samples: pl.DataFrame, legend: ClassLegend) -> None:
    names = legend.labels
    [axes] = create_panels(figure, 3.3, width=NARROW + label_inches(names.values()))
    size = float(np.clip(70 / np.sqrt(len(samples)), 2.5, 4.5))
    for index, (name, label) in enumerate(names.items()):
        own = samples.filter(pl.col("class") == name)
        axes.plot(
            own["pc1"], own["pc2"], label=label, alpha=0.85, ms=size, **get_marker_style(index)
        )
    add_legend_beside(figure, list(axes.lines), legend.title)
    flagged = samples.filter("suspect")
    axes.plot(flagged["pc1"], flagged["pc2"], "o", ms=9, mfc="none", mec=INK, mew=0.6)
    first, second = samples["pc1_share"][0], samples["pc2_share"][0]
    axes.set_xlabel(f"PC1 ({first:.0%} of the variance)")
    axes.set_ylabel(f"PC2 ({second:.0%} of the variance)")
