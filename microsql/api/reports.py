"""Reports and figures."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import polars as pl

from microsql.api.base import Queries

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ReportMethods(Queries):
    def report(
        self,
        run: int | None = None,
        out: str | PathLike[str] | None = None,
        *,
        figures: str | PathLike[str] | None = None,
        format: Literal["svg", "pdf", "png"] = "svg",
        example: Mapping[str, object] | None = None,
        sample_ids: bool = False,
    ) -> Path:
        """Write one HTML page on a run, by default the latest, and return its path.

        Without `out` it goes beside the warehouse. The directory `figures` gets each figure in
        `format`, with its numbers as CSV. `example` chooses the cell and gene that a ROC report
        shows, as in `{"method": "knn", "n_genes": 4}`. The page and the files have no sample or
        patient id unless `sample_ids` is set.
        """
        from microsql.report.files import write_report

        return write_report(self._file, run, out, figures, format, example, sample_ids=sample_ids)

    def figures(
        self, run: int | None = None, *, example: Mapping[str, object] | None = None
    ) -> dict[str, Figure]:
        """The figures of a run's report as matplotlib figures, by name."""
        from microsql.report.document import read_document
        from microsql.report.drawing import Figures, draw_chart

        document = read_document(self._file, run, example)
        return Figures({chart.name: draw_chart(document, chart) for chart in document.charts})

    def figure_data(
        self, run: int | None = None, *, example: Mapping[str, object] | None = None
    ) -> dict[str, pl.DataFrame]:
        """The numbers that each of `figures` draws, under the same names, with sample ids."""
        from microsql.report.document import read_document

        document = read_document(self._file, run, example)
        return {chart.name: document.get_chart_data(chart) for chart in document.charts}
