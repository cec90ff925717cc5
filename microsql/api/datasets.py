"""Adding, changing and listing data sets."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from microsql.api.base import Queries, to_name_list

if TYPE_CHECKING:
    from microsql.jobs.receipt import Receipt


class DatasetMethods(Queries):
    def ingest(
        self,
        source: Any,
        *,
        name: str | None = None,
        labels: Any = None,
        label: str | None = None,
        label_pattern: str | None = None,
        group: str | None = None,
        group_pattern: str | None = None,
        batch: str | None = None,
        time: str | None = None,
        event: str | None = None,
        horizon: float | Literal["none"] | None = None,
        time_unit: Literal["days", "weeks", "months", "years"] | None = None,
        target: str | None = None,
        positive: str | None = None,
        samples_in: Literal["rows", "columns"] | None = None,
        annotations: str | Sequence[str] = (),
        features: str | Sequence[str] = (),
        decimal: str | None = None,
        worksheet: str | None = None,
        measure: str | None = None,
        cls_from: Literal["genepattern", "gsea"] | None = None,
        assay: Literal["ct", "delta_ct", "protein", "none"] | None = None,
        unlabelled: bool = False,
        replace: bool = False,
        progress: Callable[[float], None] | None = None,
    ) -> Receipt:
        """Store a file, a polars or pandas frame, an array or an AnnData as a data set.

        `source` may also be a directory, an archive, a glob pattern or a list of files. `progress`
        is then called with the fraction read. `measure` chooses a quantity, such as counts or TPM.
        `labels` is a sample sheet (a file or frame), a mapping from sample to class, or the
        classes in the samples' order. `label`, `group` and `batch` name columns of the source or
        sheet. So do `target`, a continuous outcome, and `time` and `event`, a survival outcome in
        `time_unit`. With `horizon`, the class is whether the event came by that time. `time` may
        be "A,B": a time that is split by status, or start and end dates.
        `annotations` names numeric columns to read as sample annotations, and `features` columns
        to read as features. `assay` overrides the detection of Ct values and protein levels.
        """
        from microsql.data.labelling.options import Labelling
        from microsql.formats.matrix import Hints
        from microsql.jobs.ingest import ingest

        return ingest(
            self._file,
            source,
            name,
            labels=labels,
            labelling=Labelling(
                label,
                label_pattern,
                group,
                group_pattern,
                positive=positive,
                batch=batch,
                time=time,
                event=event,
                horizon=horizon,
                time_unit=time_unit,
                target=target,
            ),
            hints=Hints(
                samples_in,
                decimal,
                worksheet,
                to_name_list(annotations),
                to_name_list(features),
                measure=measure,
                cls_from=cls_from,
                assay=assay,
                progress=progress,
            ),
            unlabelled=unlabelled,
            replace=replace,
        )

    def relabel(
        self,
        dataset: str,
        *,
        labels: Any = None,
        label: str | None = None,
        label_pattern: str | None = None,
        group: str | None = None,
        group_pattern: str | None = None,
        batch: str | None = None,
        time: str | None = None,
        event: str | None = None,
        horizon: float | Literal["none"] | None = None,
        time_unit: Literal["days", "weeks", "months", "years"] | None = None,
        target: str | None = None,
        merge: Mapping[str, str | Sequence[str]] | None = None,
        drop: str | Sequence[str] = (),
        positive: str | None = None,
        assay: Literal["ct", "delta_ct", "protein", "none"] | None = None,
    ) -> Receipt:
        """Change a data set's outcome, groups or batches. Earlier runs keep their own.

        `merge` maps each new class to its old ones. Samples of a dropped class lose their label.
        `labels` is a further sample sheet, whose columns are joined to the data set first.
        `horizon="none"`, or `time` and `event` without a horizon, makes the outcome survival.
        """
        from microsql.data.labelling.options import Labelling
        from microsql.jobs.ingest import relabel

        merged = {new: to_name_list(old) for new, old in (merge or {}).items()}
        labelling = Labelling(
            label,
            label_pattern,
            group,
            group_pattern,
            merged,
            to_name_list(drop),
            positive,
            batch=batch,
            time=time,
            event=event,
            horizon=horizon,
            time_unit=time_unit,
            target=target,
        )
        return relabel(self._file, dataset, labelling, labels, assay)

    def annotate(self, dataset: str, table: Any, *, symbol: str | None = None) -> Receipt:
        """Join a table to a data set: a GEO platform or other table of genes, or a sample sheet."""
        from microsql.jobs.ingest import annotate

        return annotate(self._file, dataset, table, symbol)

    def fetch(
        self,
        *names: str,
        all: bool = False,
        mirror: str | None = None,
        replace: bool = False,
        progress: Callable[[Receipt], None] | None = None,
    ) -> list[Receipt]:
        """Download and ingest the papers' data sets, from `mirror` or $MICROSQL_MIRROR if set."""
        from microsql.jobs.fetch import fetch

        report = progress or (lambda receipt: None)
        return fetch(self._file, names, all=all, mirror=mirror, replace=replace, report=report)

    def datasets(self) -> pl.DataFrame:
        """Every data set, by name."""
        hidden = "citation, checksum, assay, "
        hidden += "target_column, time_column, event_column, horizon, time_unit"
        return self.sql(f"select * exclude ({hidden}) from datasets order by dataset")
