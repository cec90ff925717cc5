"""Every gene's fold change against its significance."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from microsql.findings import FDR
from microsql.report.evaluate.evaluation import Evaluation
from microsql.report.labels import shorten_labels
from microsql.report.marks import space_positions
from microsql.report.parts import Chart, Part
from microsql.report.style import BLUE, GREY, VERMILION, create_panels

N_NAMED = 6
"""On each side."""


def report_volcano(evaluation: Evaluation) -> Iterator[Part]:
    genes = evaluation["differential_expression"].drop_nulls(["log2_fold_change", "p_value"])
    if genes.is_empty():
        return
    is_single = genes["class"].n_unique() == 1
    shown = genes.sort("p_value", "feature", "class").unique(
        "feature", keep="first", maintain_order=True
    )
    if evaluation.kind != "class":
        higher = "with " + ("risk" if evaluation.kind == "survival" else "the outcome")
    else:
        higher = f"in {genes['class'][0] if is_single else 'the class that differs most'}"
    yield Chart(
        "volcano",
        "Differential expression",
        f"Each point is a gene, and those to the right are higher {higher}. Coloured genes have a "
        f"false discovery rate below {FDR:.0%} by the moderated t-test.",
        shown,
        partial(_draw_volcano, unit=" per standard deviation" * (evaluation.kind != "class")),
    )


def _draw_volcano(figure: Figure, genes: pl.DataFrame, unit: str) -> None:
    [axes] = create_panels(figure, 3.2)
    x, y = genes["log2_fold_change"].to_numpy(), -np.log10(genes["p_value"].to_numpy().clip(1e-300))
    found, names = genes["fdr"].to_numpy() < FDR, genes["symbol"].fill_null(genes["feature"])
    reach, top = 1.05 * np.abs(x).max() or 1.0, 1.05 * max(y.max(), 2)
    dots: dict[str, Any] = {"ls": "none", "marker": "o", "ms": 2, "mew": 0, "rasterized": True}
    axes.plot(x[~found], y[~found], color=GREY, alpha=0.4, **dots)
    for side, color, align in ((-1, BLUE, "right"), (1, VERMILION, "left")):
        own = np.flatnonzero(found & (side * x > 0))
        axes.plot(x[own], y[own], color=color, **dots)
        if not len(best := own[:N_NAMED]):
            continue
        heights = space_positions(y[best], top / 16, top / 32, top * 31 / 32)
        for row, name, height in zip(
            best, shorten_labels(names[best].to_list(), 1.0), heights, strict=True
        ):
            line = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "relpos": ((1 - side) / 2, 0.5)}
            position = (side * reach, height)
            axes.annotate(name, (x[row], y[row]), position, ha=align, va="center", arrowprops=line)
    axes.set(xlim=(-1.6 * reach, 1.6 * reach), ylim=(0, top))
    axes.set(xlabel=f"Log2 fold change{unit}", ylabel="\N{MINUS SIGN}log10 p")
