"""Deriving the ensemble study's shipped choices."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from microsql.api.base import Queries, to_name_list

if TYPE_CHECKING:
    from microsql.runner.run import Progress


class EnsembleMethods(Queries):
    def derive_ensemble(
        self,
        *,
        datasets: str | Sequence[str] = (),
        out: str | PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> pl.DataFrame:
        """The sub-bands of `tw` and `oldtw` and the weights of `wf`, leaving out each data set.

        The last row leaves none out. `out` is a JSON file to write them to, in the shipped form.
        """
        from microsql.jobs.ensemble_choices import derive_choices

        path = None if out is None else Path(out)
        return derive_choices(
            self._file, to_name_list(datasets), path, progress or (lambda fraction: None)
        )
