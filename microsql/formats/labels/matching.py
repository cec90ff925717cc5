"""Joining a sample sheet to a matrix by sample id."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from microsql.data import column_roles as roles
from microsql.data.column_profile import Texts
from microsql.data.ids import FILE_ENDING, Matching, match_ids, normalize_text
from microsql.data.labelling.follow_up import complete_follow_up, resolve_follow_up, select_visits
from microsql.data.labelling.options import Labelling
from microsql.errors import DataError, SettingError
from microsql.formats import names
from microsql.formats.matrix import Columns, Sheet, is_unknown
from microsql.formats.text.grid import Cells
from microsql.words import format_examples

PROBED_SAMPLES = 40


@dataclass
class JoinedSheet:
    """A sheet's `columns` in the samples' order, found by the ids in its column `key`.

    `is_shared` says that samples share a row, as a patient's do. `conflicts` has, for each column,
    the ids whose rows differ there, and which therefore got no value.
    """

    columns: Columns
    key: str | None = None
    is_shared: bool = False
    conflicts: dict[str, list[str]] = field(default_factory=dict)
    rows: list[list[int]] = field(default_factory=list)

    def merge_visits(self, sheet: Sheet, labelling: Labelling, notes: list[str]) -> None:
        """Take each sample's follow-up from one of its rows, where the sheet has several."""
        if not (labelling.time and labelling.event and self.conflicts):
            return
        try:
            follow_up = resolve_follow_up(None, labelling, sheet.columns)
        except SettingError:  # The columns may be in the matrix, and are looked up again there.
            return
        columns = dict(sheet.columns)
        if follow_up.start:  # Only a patient's first row may have it.
            starts = zip(self.rows, self.columns[follow_up.start], strict=True)
            by_row = {row: start for rows, start in starts for row in rows}
            columns[follow_up.start] = list(map(by_row.get, range(len(columns[follow_up.event]))))
        follow_up = complete_follow_up(follow_up, columns, [])
        names = follow_up.get_columns(columns)
        if self.conflicts.keys() & names:
            visits = select_visits(*follow_up.read(columns), self.rows)
            for name in names:
                self.columns[name] = [None if r is None else columns[name][r] for r in visits]
                self.conflicts.pop(name, None)
            notes.append("Of a sample's visits, took that of the first event, or else the latest.")

    def require_agreement(self, *used: str | None) -> None:
        for name, ids in self.conflicts.items():
            if normalize_text(name) in {normalize_text(column) for column in used if column}:
                raise DataError(
                    f"The sheet has differing rows for sample {format_examples(ids)}, in {name!r}."
                )

    def get_sample_ids(self, own: Sequence[str]) -> list[str]:
        """The sheet's ids for samples that were named after their files."""
        if self.key is None:
            return list(own)
        keys = filter(None, self.columns[self.key])
        is_file = self.key in names.FILE or any(map(FILE_ENDING.search, keys))
        candidates = self.columns if is_file else [] if self.is_shared else [self.key]
        better = next((self.columns[name] for name in candidates if name in roles.SAMPLE_ID), own)
        return names.deduplicate_ids([new or old for new, old in zip(better, own, strict=True)])


@dataclass
class _Match:
    column: str
    ids: list[str]
    matching: Matching
    rows: list[list[int]]

    @property
    def score(self) -> tuple[int, int, bool]:
        """Ids that fit many samples, as a class's name may, count once."""
        is_id = self.column in roles.SAMPLE_ID or self.column in roles.PATIENT
        return len(self.used), self.matching.rules["exactly"], is_id

    @property
    def used(self) -> set[int]:
        return {position for position in self.matching.positions if position is not None}

    @property
    def is_shared(self) -> bool:
        return len(self.used) < self.matching.n_matched


def join_sheet(
    sheet: Sheet,
    samples: Sequence[str],
    known: Mapping[str, Texts],
    notes: list[str],
    labelling: Labelling | None = None,
) -> JoinedSheet:
    """`known` are the samples' annotations. One of them, such as the file or the patient, serves
    as the id where the sheet has that instead."""
    if sheet.by_position:
        if (n_rows := len(sheet.columns["class"])) != len(samples):
            raise DataError(f"There are {n_rows} labels, but {len(samples)} samples in the matrix.")
        return JoinedSheet(sheet.columns)
    own, best = "", _find_best_match(sheet.columns, samples, shared=False)
    for name, cells in known.items():
        n_matched = best.matching.n_matched if best else 0
        if n_matched < len(samples) and _can_be_ids(name, cells):
            other = _find_best_match(sheet.columns, [cell or "" for cell in cells], shared=True)
            if other and other.matching.n_matched > max(n_matched, len(samples) / 2):
                own, best = name, other
    if best is None:
        varied = max(sheet.columns.items(), key=lambda c: (c[0] in roles.SAMPLE_ID, len(set(c[1]))))
        raise DataError(
            f"The matrix and the sheet share no sample id. The matrix has "
            f"{format_examples(samples, 3)}; the sheet has "
            f"{format_examples(filter(None, dict.fromkeys(varied[1])), 3)}."
        )
    notes += _build_notes(best, samples, own)
    result = JoinedSheet({}, best.column, best.is_shared, rows=best.rows)
    for name, cells in sheet.columns.items():
        agreed = [_collect_distinct_values([cells[row] for row in rows]) for rows in best.rows]
        result.columns[name] = [values[0] if len(values) == 1 else None for values in agreed]
        if ids := [sample for sample, v in zip(samples, agreed, strict=True) if len(v) > 1]:
            result.conflicts[name] = ids
    result.merge_visits(sheet, labelling or Labelling(), notes)
    if result.conflicts:
        notes.append(
            "The sheet has several rows for a sample. Where they differ, it got no value: "
            f"{format_examples(result.conflicts)}."
        )
    return result


def _can_be_ids(name: str, cells: Texts) -> bool:
    is_id = name in roles.PATIENT or name in roles.SAMPLE_ID or name in names.ROW_ID
    are_words = all(any(map(str.isalpha, cell)) for cell in cells if cell)
    return is_id or (are_words and len(set(cells)) > max(len(cells) / 5, min(9, len(cells) - 1)))


def _collect_distinct_values(cells: Cells) -> Cells:
    """The different things that a sample's rows say."""
    if len(cells) < 2:
        return cells
    return [*{normalize_text(c): c for c in cells if c and not is_unknown(c)}.values()]


def _find_best_match(columns: Columns, samples: Sequence[str], *, shared: bool) -> _Match | None:
    probe = samples[:: 1 + len(samples) // PROBED_SAMPLES]
    distinct = {name: list(dict.fromkeys(cells)) for name, cells in columns.items()}
    likely = [name for name in columns if match_ids(probe, distinct[name], shared=True).n_matched]
    found = (_match_column(name, columns[name], samples, shared) for name in likely or columns)
    matches = [m for m in found if m.used and not _is_class_column(m, columns[m.column])]
    best = max(matches, key=lambda match: match.score, default=None)
    for other in matches:
        if best and other.score == best.score and other.rows != best.rows:
            raise DataError(
                f"The sheet's columns {best.column!r} and {other.column!r} both hold the sample "
                "ids, in different orders. Call the right one 'sample'."
            )
    return best


def _is_class_column(match: _Match, cells: Cells) -> bool:
    """Many samples that share many rows are a class, unless the heading names the patient."""
    is_crowded = match.is_shared and len(match.ids) <= len(cells) / 3
    return is_crowded and roles.get_role(match.column) != "patient"


def _match_column(column: str, cells: Cells, samples: Sequence[str], shared: bool) -> _Match:
    rows_of = defaultdict(list)
    for row, name in enumerate(cells):
        if name and not is_unknown(name):
            rows_of[name].append(row)
    ids = list(rows_of)
    matching = match_ids(samples, ids, shared=shared)
    rows = [[] if at is None else rows_of[ids[at]] for at in matching.positions]
    return _Match(column, ids, matching, rows)


def _build_notes(match: _Match, samples: Sequence[str], own: str) -> list[str]:
    by = f", by their {own!r}," if own else ""
    summary = match.matching.summary
    notes = [f"Matched samples{by} to the sheet's column {match.column!r}: {summary}."]
    if absent := [name for name, rows in zip(samples, match.rows, strict=True) if not rows]:
        notes.append(f"{len(absent)} sample(s) are not in the sheet: {format_examples(absent)}.")
    if ambiguous := match.matching.ambiguous:
        notes.append(f"Of those, these fit it in several ways: {format_examples(ambiguous)}.")
    used = match.used
    if extra := [name for position, name in enumerate(match.ids) if position not in used]:
        notes.append(f"{len(extra)} sheet row(s) match no sample: {format_examples(extra)}.")
    return notes
