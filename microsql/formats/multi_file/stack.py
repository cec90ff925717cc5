"""One matrix from many files, joined on their genes' ids."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from polars.exceptions import PolarsError

from microsql.arrays import Floats
from microsql.blocks import map_in_threads
from microsql.errors import DataError
from microsql.formats.limits import check_shape
from microsql.formats.matrix import Columns, Hints, Matrix, Sheet
from microsql.formats.multi_file.kinds import detect_layout, find_similarly_named, group_by_layout
from microsql.formats.multi_file.listing import derive_sample_ids, get_relative_names, list_files
from microsql.formats.text.files import decompress_to_file, name_errors, open_decompressed
from microsql.formats.text.lines import TextFile, count_line_breaks
from microsql.formats.text.numbers import are_whole
from microsql.genes.identifiers import Genes
from microsql.genes.matching import match_genes
from microsql.genes.table import EMPTY_TABLE
from microsql.words import format_examples

Reader = Callable[[Path, Hints], Matrix]


def read_multi_file(paths: Sequence[Path], hints: Hints, read: Reader) -> Matrix:
    with list_files(paths) as listed:
        if len(listed) == 1:
            return read(listed[0], hints)
        layouts = {file: detect_layout(file) for file in listed}
        files, typical, first = _select_sample_files(group_by_layout(layouts), hints, read)
        others = sorted(set(listed) - set(files))
        # Tables of several samples, named one by one, need not look alike.
        are_named = len(first.values) > 1 and len(paths) == len(listed)
        files = sorted([*files, *(others if are_named else find_similarly_named(others, files))])
        if skipped := sorted({file.name for file in set(listed) - set(files)}):
            first.notes.append(f"Left out other kinds of file: {format_examples(skipped)}.")
        if len(files) == 1:
            return first
        stack = _Stack(files, typical, first, replace(hints, measure=first.measure), read)
        return stack.build_matrix([layouts[file] == layouts[typical] for file in files])


def _select_sample_files(
    sets: list[list[Path]], hints: Hints, read: Reader
) -> tuple[list[Path], Path, Matrix]:
    """The first set of files that hold genes, a typical one of them, and what that holds."""
    errors = []
    for files in sets:
        if len(files) <= len(sets[0]) / 2:
            break
        typical = sorted(files, key=lambda file: file.stat().st_size)[len(files) // 2]
        try:
            first = read(typical, hints)
        except DataError as error:
            errors.append(error)
        else:
            if first.features and len(set(first.features)) > len(first.features) / 2:
                return files, typical, first
    raise errors[0] if errors else DataError("No file there is a table of genes' values.")


class _Stack:
    def __init__(
        self, files: list[Path], typical: Path, first: Matrix, hints: Hints, read: Reader
    ) -> None:
        self.files, self.typical, self.first = files, typical, first
        self.hints, self.read = hints, read
        self.paths = get_relative_names(files)
        self.read_fast = _make_fast_reader(typical, first)

    def build_matrix(self, has_same_layout: list[bool]) -> Matrix:
        first, n_files = self.first, len(self.files)
        is_one_each = len(first.values) == 1
        check_shape(n_files, first.values.shape[1])
        values = np.empty((n_files if is_one_each else 0, first.values.shape[1]))

        def load(number: int) -> Matrix | str:
            """What is known of the file's samples, or what is wrong with it."""
            file = self.files[number]
            if has_same_layout[number] and (levels := self.read_fast(file)) is not None:
                values[number] = levels
                return Matrix("", values[number : number + 1])
            try:
                part = first if file == self.typical else self.read(file, self.hints)
                part = self._align_features(part)
            except DataError as error:
                return f"{self.paths[number]}: {str(error).removeprefix(f'{file.name}: ')}"
            if is_one_each:
                values[number] = part.values[0]
            kept = values[number : number + 1] if is_one_each else part.values
            return Matrix("", kept, part.samples, sheet=part.sheet)

        parts = self._require_all(map_in_threads(load, self._iter_with_progress()))
        if is_one_each:
            samples: Sequence[str | None] = derive_sample_ids(self.paths)
        else:
            values = np.concatenate([part.values for part in parts])
            samples = [name for part in parts for name in part.samples or [None] * len(part.values)]
        return replace(
            first,
            format=f"{n_files:,} files of {first.format.partition(',')[0]}",
            values=values,
            samples=samples if any(samples) else None,
            sheet=self._build_sheet(parts),
            named_by_file=is_one_each,
        )

    def _iter_with_progress(self) -> Iterator[int]:
        for number in range(len(self.files)):
            if self.hints.progress:
                self.hints.progress(number / len(self.files))
            yield number

    def _align_features(self, part: Matrix) -> Matrix:
        expected, found = self.first.features or [], part.features or []
        if len(self.first.values) == 1 < len(part.values):
            raise DataError(f"It has {len(part.values)} samples, where the other files have one.")
        if list(found) == list(expected):
            return part
        first, later = (Genes.from_ids(name or "" for name in ids) for ids in (expected, found))
        positions = match_genes(first, later, table=EMPTY_TABLE).indices.tolist()
        missing = [name for name, at in zip(expected, positions, strict=True) if at < 0]
        if not missing and len(found) == len(expected):
            return replace(part, values=part.values.take(np.array(positions), axis=1))
        if list(found[:-1]) == list(expected[: len(found) - 1]) and len(found) < len(expected):
            raise DataError(f"It is cut short, after {len(found):,} of {len(expected):,} genes.")
        taken = set(positions)
        extra = [name for at, name in enumerate(found) if at not in taken]
        sides = (("lacks", missing), ("also has", extra))
        listed = " and ".join(f"{verb} {format_examples(ids, 3)}" for verb, ids in sides if ids)
        raise DataError(f"It has other genes: it {listed}.")

    def _require_all(self, results: list[Matrix | str]) -> list[Matrix]:
        errors = [result for result in results if isinstance(result, str)]
        if not errors:
            return [result for result in results if isinstance(result, Matrix)]
        typical = self.paths[self.files.index(self.typical)]
        more = [f"and {len(errors) - 20:,} more"] * (len(errors) > 20)
        raise DataError(
            f"{len(errors):,} of {len(results):,} files do not fit {typical}. Fix or omit them:"
            + "".join(f"\n  {error}" for error in errors[:20] + more)
        )

    def _build_sheet(self, parts: list[Matrix]) -> Sheet:
        sizes = [len(part.values) for part in parts]
        columns: Columns = {key: [] for part in parts for key in part.sheet.columns}
        for (part, size), (key, cells) in product(zip(parts, sizes, strict=True), columns.items()):
            cells += part.sheet.columns.get(key, [None] * size)
        columns.setdefault("file", np.repeat(self.paths, sizes).tolist())
        return Sheet(columns, self.first.sheet.label, {*self.first.sheet.descriptive, "file"})


def _make_fast_reader(typical: Path, first: Matrix) -> Callable[[Path], Floats | None]:
    """Parses only the two columns that `first` came from. The result is None unless a file has
    the same ids in the same lines, and plain numbers."""
    if (location := first.location) is None or first.sheet.columns or "text" not in first.format:
        return lambda file: None
    with decompress_to_file(typical) as plain:
        delimiter, n_lines = TextFile(plain).delimiter, count_line_breaks(plain.read_bytes())
        max_bytes = 2 * plain.stat().st_size
    ids, start = pl.Series(first.features, dtype=pl.String), int(location.line_numbers[0])
    kind = pl.Int64 if are_whole(first.values) else pl.Float64
    parse = partial(pl.read_csv, has_header=False, separator=delimiter, infer_schema=False)
    columns = sorted((location.id_column, location.value_column))

    def read(file: Path) -> Floats | None:
        with suppress(PolarsError, DataError), name_errors(file), open_decompressed(file) as stream:
            content = stream.read(max_bytes)
            frame = parse(content, skip_lines=start - 1, columns=columns)[: len(ids)]
            found, levels = frame.get_columns()[:: 1 if columns[0] == location.id_column else -1]
            if found.equals(ids) and count_line_breaks(content) == n_lines and not stream.read(1):
                # Among counts, 1.234 may have a mark between thousands.
                return levels.cast(kind).to_numpy()
        return None

    return read
