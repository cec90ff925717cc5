"""Which rows and columns of a plain table hold text, ids or other metadata, and not values."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from microsql.arrays import Floats
from microsql.blocks import split_into_blocks
from microsql.data import column_roles as roles
from microsql.data.column_profile import is_categorical
from microsql.formats import names
from microsql.formats.matrix import Columns, Hints, build_named_columns
from microsql.formats.text.grid import Cells, Grid
from microsql.formats.text.numbers import are_whole, format_cell_number, is_consecutive

# Numeric annotations stand near an edge. Further in, a name such as `run` is a gene's.
EDGE = 60
MAX_CODED_CLASS_COUNT = 20
MIN_SAMPLED_COUNT, MAX_SAMPLED_COUNT = 30, 2000
Patterns = Sequence[roles.NamePattern]
SAMPLE_PATTERNS = (roles.SAMPLE_ID, names.ROW_ID, roles.PATIENT, roles.COVARIATE)
CODED_PATTERNS = (roles.LABEL, roles.LABEL_LIKE, roles.NUISANCE)
FEATURE_PATTERNS = (names.FEATURE_ID, names.ROW_ID, names.DESCRIPTION, names.FEATURE_METADATA)


class TableLayout:
    """`worded` and `numeric` list the columns by what most of their cells hold."""

    def __init__(self, grid: Grid, hints: Hints) -> None:
        self.grid, self.hints, self.header = grid, hints, grid.header
        self.has_header = any(self.header)
        self.known_features = set(hints.known_features)
        self.kept = self.known_features | set(hints.features)
        self._requested = {name.strip().casefold() for name in hints.annotations}
        self._cells: dict[int, Cells] = {}
        n_rows, width = grid.numbers.shape
        n_numbers = np.zeros(width, dtype=np.int64)
        for rows in split_into_blocks(n_rows, width):
            n_numbers += (~np.isnan(grid.numbers[rows])).sum(axis=0, dtype=np.int32)
        self.word_rows = self._find_word_rows(n_numbers > 0)
        # A number with the other decimal mark is an error to report, and no word.
        is_number = grid.words["text"].str.contains(r"^-?\d+[.,]\d+$").to_numpy()
        elsewhere = ~np.isin(grid.word_rows, self.word_rows) & ~is_number
        is_worded = np.bincount(grid.word_columns[elsewhere], minlength=width) > n_numbers
        # A spoiled column amid the measurements is an error to report, and no annotation.
        for column in np.flatnonzero(is_worded & (n_numbers > 0)).tolist():
            is_interior = 1 < column < width - 1 and not is_worded[[column - 1, column + 1]].any()
            is_worded[column] = not is_interior and self.header[column] not in hints.known_samples
        is_blank = (n_numbers == 0) & ~is_worded
        is_blank[is_blank] = list(map(self._is_padding, np.flatnonzero(is_blank).tolist()))
        self.worded: list[int] = np.flatnonzero(is_worded).tolist()
        self.numeric: list[int] = np.flatnonzero(~is_worded & ~is_blank).tolist()
        self.first = min(self.worded[:1] + self.numeric[:1], default=0)
        self.corner = self.header[self.first]

    @cached_property
    def inner_header(self) -> int | None:
        """A row that heads the genes' ids, below rows about the samples such as a lane's."""
        top = self.grid.numbers[:-1][:EDGE, self.numeric[:EDGE]]
        for row in np.flatnonzero(np.isnan(top).all(axis=1))[::-1].tolist():
            cells = (self.column(column)[row] for column in self.worded[:EDGE])
            if any(cell in names.FEATURE_ID or cell in names.PLAIN_ID for cell in cells if cell):
                return int(row)
        return None

    def rename_inner_columns(self) -> None:
        """The columns about the genes take their names from the inner header."""
        if self.inner_header is not None:
            for column, name in enumerate(self.grid.row(self.inner_header)):
                if name and (column in self.worded or not self.header[column]):
                    self.header[column] = name

    @cached_property
    def fixed_columns(self) -> set[int]:
        """Those of `sample_metadata` that are annotations whatever their values."""
        return {*self.worded, *self._find_requested(map(self.name, range(len(self.header))))}

    @cached_property
    def fixed_rows(self) -> set[int]:
        return {*self.word_rows, *self._find_requested(self._row_names)}

    def _find_requested(self, ids: Iterable[str | None]) -> list[int]:
        candidates = enumerate(ids if self._requested else ())
        return [index for index, name in candidates if name and name.casefold() in self._requested]

    @cached_property
    def sample_metadata(self) -> list[int]:
        """With samples in rows: the columns that measure nothing."""
        headings = [roles.normalize_name(self.header[column]) for column in self.worded[:EDGE]]
        metadata = self._find_annotation_columns(SAMPLE_PATTERNS, self._near_edges)
        for column in self._near_edges:
            name = roles.normalize_name(self.header[column])
            is_recoded = any(len(heading) > 1 and heading in name for heading in headings)
            if self.header[column] in self.kept:
                continue
            if is_recoded or name == "y":
                metadata |= {column} if self._has_codes(column) else set()
            elif any(name in kind for kind in CODED_PATTERNS):
                metadata |= {column} if are_whole(self.grid.numbers[:, column]) else set()
        if not any(is_categorical(self.column(column)) for column in sorted(metadata)[:EDGE]):
            metadata |= self._find_unnamed_class_column(sorted(set(self.numeric) - metadata))
        return sorted(metadata)

    @cached_property
    def feature_metadata(self) -> list[int]:
        """With samples in columns: the columns that are no samples."""
        metadata = self._find_annotation_columns(FEATURE_PATTERNS, self.numeric[:5000])
        has_tests = any(self.header[column] in names.TEST_RESULT for column in metadata)
        if has_tests and "A" not in self.header:  # Else B may be a sample.
            unlisted = filter(self._is_unlisted, self._near_edges)
            metadata |= {n for n in unlisted if self.header[n] in names.STATISTIC}
        metadata |= self._find_non_sample_columns(set(self.numeric) - metadata - {self.first})
        has_id_hint = not self.worded or self.hints.known_samples or self.known_features
        return sorted(metadata | ({self.first} if has_id_hint and self.starts_with_ids else set()))

    @cached_property
    def metadata_rows(self) -> list[int]:
        """With samples in columns: the rows of words or classes, and those above the genes."""
        ids = self._row_names
        rows = {*self.fixed_rows, *range(0 if self.inner_header is None else self.inner_header + 1)}
        for row in {*range(min(EDGE, len(ids))), *range(max(0, len(ids) - EDGE), len(ids))}:
            name = ids[row] or ""
            is_named = any(name in kind for kind in CODED_PATTERNS)
            is_unnamed = not name and row < 2 and all(ids[2:4])
            if (is_named or is_unnamed) and name not in self.kept:
                rows |= {row} if _are_codes(self.grid.numbers[row, self.numeric]) else set()
        return sorted(rows)

    @cached_property
    def starts_with_ids(self) -> bool:
        """Whether the first column has words, a name for ids, or whole numbers that differ."""
        name, levels = self.header[self.first], self.grid.numbers[:, self.first]
        if self.first in self.worded:
            return True
        if not self.has_header:
            cells = self.column(self.first)
            has_counters = any(re.match(names.SUMMARY, cells[end] or "") for end in (0, -1))
            is_numbered = len(set(cells)) == len(cells) >= MIN_SAMPLED_COUNT and are_whole(levels)
            is_known = not self.known_features.isdisjoint(cells)
            return is_known or has_counters or (is_numbered and len(self.header) == 2)
        if name in names.FEATURE_ID or name in names.ROW_ID:
            return True
        is_sample = name in self.hints.known_samples or self.hints.n_samples == len(self.numeric)
        stems = {names.get_stem(self.header[column]) for column in self.numeric[:2]}
        is_measured = is_sample or name in self.known_features or len(stems) == 1
        return not is_measured and are_whole(levels) and len(set(levels)) > 0.95 * len(levels)

    def column(self, column: int, rows: Sequence[int] | None = None) -> Cells:
        if column not in self._cells:
            self._cells[column] = self.grid.column(column)
        cells = self._cells[column]
        return cells if rows is None or len(rows) == len(cells) else [cells[row] for row in rows]

    def name(self, column: int) -> str:
        return self.header[column] or f"column {column + 1}"

    def columns(self, columns: Sequence[int], rows: Sequence[int] | None = None) -> Columns:
        return build_named_columns((self.name(n), self.column(n, rows)) for n in columns)

    def rows(self, rows: Sequence[int], columns: Sequence[int]) -> Columns:
        pairs = []
        for row in rows:
            cells = self.grid.row(row)
            name = self._row_names[row] or f"row {self.grid.line_numbers[row]}"
            pairs.append((name, [cells[column] for column in columns]))
        return build_named_columns(pairs)

    @property
    def _row_names(self) -> Cells:
        is_numbered = self.worded and is_consecutive(self.grid.numbers[:, self.first])
        return self.column(self.worded[0] if is_numbered else self.first)

    @property
    def _near_edges(self) -> list[int]:
        return sorted({*self.numeric[:EDGE], *self.numeric[-EDGE:]})

    def _find_word_rows(self, has_numbers: np.ndarray) -> list[int]:
        """A row of words, such as the classes under the sample ids, is no fault of its columns."""
        grid, n_rows = self.grid, len(self.grid.numbers)
        n_words = np.bincount(grid.word_rows[has_numbers[grid.word_columns]], minlength=n_rows)
        return [
            row
            for row in np.flatnonzero(n_words > 1).tolist()
            if not EDGE <= row < n_rows - EDGE
            and n_words[row] > 3 * np.count_nonzero(~np.isnan(grid.numbers[row]))
        ]

    def _find_annotation_columns(self, patterns: Patterns, columns: Sequence[int]) -> set[int]:
        """The columns of text, and the numeric ones that the user or their name sets aside."""
        metadata = {
            column
            for column in columns
            if (self.header[column] or (self.has_header and column == self.first))
            and any(self.header[column] in pattern for pattern in patterns)
            and self.header[column] not in self.kept
        }
        # A table that was saved and read again gains another column of row numbers each time.
        if self.has_header and self.worded:
            leading = [n for n in self.numeric[:3] if n < self.worded[0]]
            metadata |= {n for n in leading if is_consecutive(self.grid.numbers[:, n])}
        return metadata | self.fixed_columns

    def _is_padding(self, column: int) -> bool:
        """Of an empty column. Among others such as X1 and X2, X9 may be a gene or a sample."""
        name, middle = self.header[column], self.header[min(3, len(self.header) - 1)]
        is_in_series = names.get_stem(name) == names.get_stem(middle)
        return not name or (name in names.PADDING and not is_in_series)

    def _is_unlisted(self, column: int) -> bool:
        return self.header[column] not in self.hints.known_samples

    def _find_non_sample_columns(self, columns: set[int]) -> set[int]:
        """Numbers about the genes: named unlike a series of samples, and of another kind."""
        stems, numbers = {n: names.get_stem(self.header[n]) for n in columns}, self.grid.numbers
        counts = Counter(stems.values())
        unique = {n for n in columns if counts[stems[n]] == 1 and self._is_unlisted(n)}
        if not 0 < len(unique) <= len(columns) / 3 or len(numbers) < MIN_SAMPLED_COUNT:
            return set()
        sampled = numbers[:: 1 + len(numbers) // MAX_SAMPLED_COUNT].T
        typical = sampled[sorted(columns - unique)[:EDGE]]
        found = {n for n in unique if self.header[n] in names.AGGREGATE}
        if are_whole(typical):
            found |= {n for n in unique if (sampled[n] % 1 > 0).any()}
        if len(typical) > 1 and all(_correlate_ranks(v, typical[0]) > 0.7 for v in typical[1:6]):
            found |= {n for n in unique if not _correlate_ranks(sampled[n], typical[0]) > 0.3}
        return found

    def _has_codes(self, column: int) -> bool:
        return _are_codes(self.grid.numbers[:, column])

    def _find_unnamed_class_column(self, measured: list[int]) -> set[int]:
        """Codes in the last or first column, where the columns between them hold none."""
        has_hints = self.hints.known_samples or self.hints.n_samples or self.known_features
        if len(measured) < 3 or (self.has_header and (has_hints or len(self.grid.numbers) < 10)):
            return set()
        between = measured[1 : -1 : 1 + len(measured) // EDGE]
        if any(map(self._has_codes, between)):
            return set() if self.has_header else set(filter(self._has_codes, measured[-1:]))
        return set(list(filter(self._has_codes, (measured[0], measured[-1])))[-1:])


def _correlate_ranks(a: Floats, b: Floats) -> float:
    """The rank correlation, or NaN where there is none."""
    pairs = pl.DataFrame({"a": a, "b": b}).drop_nans()
    return float(pairs.select(pl.corr("a", "b", method="spearman").fill_null(np.nan)).item())


def _are_codes(numbers: Floats) -> bool:
    for sampled in (numbers[:200], numbers):
        if len(np.unique(sampled)) > MAX_CODED_CLASS_COUNT:
            return False
    return are_whole(numbers) and is_categorical(list(map(format_cell_number, numbers)))
