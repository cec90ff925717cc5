"""What every reader returns, and the checks that make a data set of it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from microsql.arrays import Floats, Ints
from microsql.blocks import split_into_blocks
from microsql.data.assays import ASSAY_OPTIONS
from microsql.data.column_profile import PLACEHOLDER
from microsql.data.dataset import Annotations, Dataset
from microsql.data.scale import Scale
from microsql.errors import DataError, SettingError
from microsql.formats import names
from microsql.formats.limits import check_shape
from microsql.formats.text.grid import Cells
from microsql.formats.text.numbers import is_missing
from microsql.words import format_examples

Columns = dict[str, Cells]
CHOICES = {"samples_in": ("rows", "columns"), "decimal": (".", ","), "assay": ASSAY_OPTIONS}
CHOICES["cls_from"] = ("genepattern", "gsea")


@dataclass(frozen=True)
class Hints:
    """What the user or the caller knows about a file beforehand.

    `sample_annotations` are those `annotations` that are known to be about the samples.
    `scale` is the one that a model expects. `progress` takes the proportion of files read.
    """

    samples_in: str | None = None
    decimal: str | None = None
    worksheet: str | None = None
    annotations: Collection[str] = ()
    features: Collection[str] = ()
    known_features: Collection[str] = ()
    known_samples: Collection[str] = ()
    n_samples: int | None = None
    measure: str | None = None
    cls_from: str | None = None
    scale: Scale | None = None
    progress: Callable[[float], None] | None = None
    assay: str | None = None
    sample_annotations: Collection[str] = ()
    default_measure: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise SettingError(f"{name} is {value!r}; expected one of {choices}.")


@dataclass
class Sheet:
    """Annotations of samples. `label` is the column that the format itself marks as the class.

    `descriptive` columns are never taken as the label unless the user names them, and
    `tentative` ones, such as the groups set up on an instrument, only where a label is required.
    """

    columns: Columns = field(default_factory=dict)
    label: str | None = None
    descriptive: set[str] = field(default_factory=set)
    by_position: bool = False
    tentative: set[str] = field(default_factory=set)
    accession: str | None = None
    platform: str | None = None


class SourceLocation(NamedTuple):
    """Where a text file of one sample has its ids and values, so that its like are read quickly."""

    line_numbers: Ints
    id_column: int
    value_column: int


@dataclass
class Matrix:
    """`values` is samples x features. Ids are None where the file has none.

    `measure` is the one that was taken of several. `named_by_file` says that the samples' ids
    are only those of their files, so that a sheet may know better ones.
    """

    format: str
    values: Floats
    samples: Sequence[str | None] | None = None
    features: Sequence[str | None] | None = None
    sheet: Sheet = field(default_factory=Sheet)
    feature_annotations: Columns = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    id_headings: list[str] = field(default_factory=list)
    measure: str | None = None
    named_by_file: bool = False
    location: SourceLocation | None = None
    has_non_detects: bool = False

    def keep_samples(self, rows: Sequence[int]) -> None:
        self.values = self.values[list(rows)]
        self.samples = self.samples and [self.samples[row] for row in rows]
        self.sheet.columns = take_rows(self.sheet.columns, rows)

    def to_dataset(self) -> Dataset:
        """The checked data set, without labels. What was changed is added to `notes`."""
        n_samples, n_features = self.values.shape
        if not n_samples or not n_features:
            raise DataError(f"It holds no values: {n_samples} samples and {n_features} features.")
        check_shape(n_samples, n_features)
        samples = _build_sample_ids(self.samples or names.generate_sample_ids(n_samples))
        feature_ids = self.features or names.generate_feature_ids(n_features)
        features = _build_feature_ids(feature_ids, self.notes)
        for rows in split_into_blocks(n_samples, n_features):
            if (is_infinite := np.isinf(self.values[rows])).any():
                row, column = np.argwhere(is_infinite)[0]
                raise DataError(
                    f"Sample {samples[rows][row]!r} has an infinite value for "
                    f"{features[column]!r}. If it is log(0), give the unlogged values."
                )
        annotations = as_annotations(self.sheet.columns, is_unknown)
        dataset = Dataset(self.values, samples, features, (None,) * n_samples, None, annotations)
        return replace(dataset, feature_annotations=as_annotations(self.feature_annotations))


def take_rows(columns: Columns, rows: Sequence[int]) -> Columns:
    return {name: [cells[row] for row in rows] for name, cells in columns.items()}


def build_named_columns(columns: Iterable[tuple[str, Cells]]) -> Columns:
    pairs = list(columns)
    keys = names.deduplicate_ids([key for key, _ in pairs])
    return {key: cells for key, (_, cells) in zip(keys, pairs, strict=True)}


def is_unknown(cell: str | None) -> bool:
    """Whether an annotation is missing, or a placeholder such as [Not Available]."""
    return is_missing(cell) or bool(PLACEHOLDER.fullmatch(" ".join((cell or "").split())))


def as_annotations(
    columns: Columns, is_absent: Callable[[str | None], bool] = is_missing
) -> Annotations:
    annotations = {}
    for key, cells in columns.items():
        missing: dict[str | None, None] = dict.fromkeys(filter(is_absent, set(cells)))
        annotations[key] = tuple(map(missing.get, cells, cells))
    return annotations


def _build_sample_ids(ids: Sequence[str | None]) -> tuple[str, ...]:
    if blank := [position for position, name in enumerate(ids, 1) if not name]:
        raise DataError(f"The samples at these positions have no id: {format_examples(blank)}.")
    if repeated := [name for name, n in Counter(ids).items() if n > 1]:
        raise DataError(f"Sample ids must differ, but these repeat: {format_examples(repeated)}.")
    return tuple(map(str, ids))


def _build_feature_ids(ids: Sequence[str | None], notes: list[str]) -> tuple[str, ...]:
    filled = [name or "noid" for name in ids]
    texts = pl.Series(filled, dtype=pl.String)
    if dates := texts.filter(texts.str.contains(names.CORRUPTED_ID)).to_list():
        notes.append(
            f"{len(dates)} feature id(s) look like gene symbols that a spreadsheet turned into "
            f"dates or numbers, and are kept as text: {format_examples(dates)}."
        )
    if n_repeats := len(filled) - len(set(filled)):
        repeated = [name for name, n in Counter(filled).most_common() if n > 1]
        notes.append(
            f"{n_repeats:,} repeated feature id(s) are kept, ending in __2, __3 and so on: "
            f"{format_examples(repeated)}."
        )
    return tuple(names.deduplicate_ids(filled))
