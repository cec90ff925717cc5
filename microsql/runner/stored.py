"""What a study's finish step can read."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from microsql.runner.recorder import Recorder
from microsql.warehouse import runs

ROWS_PER_PART = 500_000


@dataclass(frozen=True)
class StoredRows:
    """The rows that one data set's tasks gave, in no fixed order."""

    recorder: Recorder
    dataset: str
    _tables: dict[str, pl.DataFrame] = field(default_factory=dict)

    def __call__(self, table: str) -> pl.DataFrame:
        if table not in self._tables:
            # Opening the warehouse takes longer than reading all the small tables.
            with self.recorder.open_for_reading() as (connection, run_id):
                for name in {table, *self.recorder.table_names} - self._tables.keys():
                    key = connection, run_id, self.dataset, name
                    if name == table or runs.count_rows(*key) < ROWS_PER_PART:
                        self._tables[name] = runs.read_stored_rows(*key)
        return self._tables[table]

    def iter_parts(self, table: str, keys: tuple[str, ...]) -> Iterator[pl.DataFrame]:
        """The same rows, a bounded number at a time. Those that agree in `keys` come together."""
        with self.recorder.open_for_reading() as (connection, run_id):
            n_parts = 1 + runs.count_rows(connection, run_id, self.dataset, table) // ROWS_PER_PART
        for number in range(n_parts):
            part = runs.Part(keys, number, n_parts)
            with self.recorder.open_for_reading() as (connection, run_id):
                rows = runs.read_stored_rows(connection, run_id, self.dataset, table, part)
            if len(rows):
                yield rows
