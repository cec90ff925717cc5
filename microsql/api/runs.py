"""Running studies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import polars as pl

from microsql.api.base import Queries, to_name_list
from microsql.warehouse.sql_files import query

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

    from microsql.runner.run import Progress, Run


class RunMethods(Queries):
    def run(
        self,
        study: str | PathLike[str],
        *,
        datasets: str | Sequence[str] = (),
        methods: str | Sequence[Any] | Mapping[str, Any] | BaseEstimator = (),
        settings: Mapping[str, object] | None = None,
        seed: int | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        again: bool = False,
        progress: Progress | None = None,
    ) -> Run:
        """Run a preset or a TOML study file, or resume the same run if it was interrupted.

        A finished run with the same data, settings, seed and code is returned as it is, unless
        `again` is set. `workers` is a number of threads, and `scheduler` the address of a Dask
        cluster to use instead. `progress` is called with the completed fraction.

        A method is notation, or a scikit-learn classifier, regressor or pipeline. A mapping names
        them, as in `methods={"rf": RandomForestClassifier(), "auto": "auto"}`.
        """
        from microsql.runner.run import run_study
        from microsql.studies.presets import prepare_study

        prepared, specs = prepare_study(
            str(study), to_name_list(datasets), methods, settings or {}, seed
        )
        return run_study(
            self._file,
            prepared,
            specs,
            workers=workers,
            scheduler=scheduler,
            again=again,
            progress=progress or (lambda fraction: None),
        )

    def runs(self) -> pl.DataFrame:
        """Every run, oldest first."""
        return self.sql(query("list_runs"))

    def delete(self, kind: str, *names: str | int, compact: bool = True) -> int:
        """Delete each named `run`, `dataset` or `model`, and return the bytes freed.

        Results that were derived from them are kept. If a name is unknown, nothing is deleted.
        """
        from microsql.warehouse.deleting import delete

        return delete(self._file, kind, names, compact)

    def compact(self) -> int:
        """Rewrite the file without the space of deleted rows, and return the bytes freed."""
        from microsql.warehouse.compaction import compact

        return compact(self._file)
