"""A matrix of expression values with what is known about its samples and features."""

from __future__ import annotations

import hashlib
import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.blocks import split_into_blocks
from microsql.data.assays import UNMEASURED, UNMEASURED_SEPARATOR, Assay, to_log_expression
from microsql.data.clinical import EXCLUSION, Covariate, FollowUp, read_target
from microsql.data.positive_class import infer_positive_class
from microsql.data.samples import Samples
from microsql.data.scale import Scale, infer_scale
from microsql.errors import DataError, make_unknown_name_error
from microsql.genes.identifiers import Genes
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import HorizonOutcome, SurvivalOutcome
from microsql.words import split_list

Annotations = Mapping[str, tuple[str | None, ...]]

# With fewer features, a true sample may well be zero in all of them.
MIN_FEATURES_FOR_EMPTY_CHECK = 20


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` is samples x features, with NaN where a value is missing."""

    values: Floats
    samples: tuple[str, ...]
    features: tuple[str, ...]
    labels: tuple[str | None, ...]
    groups: tuple[str, ...] | None = None
    sample_annotations: Annotations = field(default_factory=dict)
    feature_annotations: Annotations = field(default_factory=dict)
    positive_class: str | None = None
    source: str | None = None
    citation: str | None = None
    batches: tuple[str, ...] | None = None
    grouping: Literal["given", "found"] | None = None
    """Whether the user chose `groups`, or the data were searched for them. None if neither."""
    follow_up: FollowUp | None = None
    target: str | None = None
    """The sample annotation that holds a continuous outcome."""
    cohorts: tuple[str, ...] | None = None
    """Each sample's data set of origin, where several were merged or pooled."""
    covariates: tuple[Covariate, ...] = ()
    """The annotations that a study or a model uses beside the genes."""
    has_equal_depth: bool = False
    """Whether the samples were scaled by their depth over more genes than they now have."""
    assay: Assay | None = None
    """That of values with a detection limit, in which NaN is a non-detect."""
    is_converted: bool = False
    """Whether `to_expression` was applied."""
    accession: str | None = None
    platform: str | None = None
    left_out: tuple[tuple[str, str], ...] = ()
    """The samples that `narrow` and `labelled` took away, each with the reason."""

    @cached_property
    def class_counts(self) -> dict[str, int]:
        return dict(sorted(Counter(label for label in self.labels if label is not None).items()))

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Class names, sorted so that nothing depends on the order of rows."""
        return tuple(self.class_counts)

    @cached_property
    def positive(self) -> str:
        """The class that was set, else the one that is named most like a disease or an event."""
        if self.positive_class is not None and self.positive_class in self.classes:
            return self.positive_class
        if not self.classes:
            raise DataError("A data set without labels has no positive class.")
        return infer_positive_class(self.classes)

    @cached_property
    def codes(self) -> Ints:
        """Each sample's index into `classes`, or -1 without a label."""
        index: dict[str | None, int] = {name: code for code, name in enumerate(self.classes)}
        return np.array([index.get(label, -1) for label in self.labels], dtype=np.int64)

    @cached_property
    def group_codes(self) -> Ints | None:
        return None if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def batch_names(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.batches or ())))

    @cached_property
    def batch_codes(self) -> Ints | None:
        """Each sample's index into `batch_names`."""
        return None if self.batches is None else np.searchsorted(self.batch_names, self.batches)

    @cached_property
    def cohort_codes(self) -> Ints | None:
        return None if self.cohorts is None else np.unique(self.cohorts, return_inverse=True)[1]

    @cached_property
    def outcome(self) -> Outcome:
        """The target if there is one; survival if follow-up has no horizon; else the classes."""
        if self.target:
            return ContinuousOutcome(read_target(self.target, self.sample_annotations))
        if not self.follow_up:
            return ClassOutcome(self.codes, len(self.classes))
        time, event = self.follow_up.read(self.sample_annotations)
        if self.follow_up.horizon is None:
            return SurvivalOutcome(time, event, cohorts=self.cohort_codes)
        survival = SurvivalOutcome(time, event, self.follow_up.horizon, self.cohort_codes)
        event_class = int(self.codes[survival.is_case].max(initial=0))
        return HorizonOutcome(self.codes, len(self.classes), survival, event_class)

    @cached_property
    def genes(self) -> Genes:
        return Genes(self.features, self.feature_annotations)

    @cached_property
    def design(self) -> Samples:
        """What splitters and steps are told of the samples."""
        columns = [one.read(self.sample_annotations[one.name]) for one in self.covariates]
        return Samples(
            self.outcome,
            self.group_codes,
            np.array(self.samples, object),
            batches=self.batch_codes,
            cohorts=self.cohort_codes,
            covariates=np.column_stack(columns) if columns else None,
            n_levels=tuple(len(one.levels) for one in self.covariates),
            genes=self.genes,
            has_equal_depth=self.has_equal_depth,
            assay=self.assay,
        )

    @property
    def outcome_columns(self) -> list[str]:
        """The sample annotations that hold the follow-up or the target."""
        if self.follow_up:
            return self.follow_up.get_columns(self.sample_annotations)
        return [self.target] if self.target else []

    @property
    def annotations_beside_follow_up(self) -> Annotations:
        """The class is made from the follow-up, so that they agree is no finding."""
        own = self.outcome_columns
        return {key: cells for key, cells in self.sample_annotations.items() if key not in own}

    @cached_property
    def censored_rows(self) -> list[int]:
        """The samples that have no class as their follow-up ended before the horizon."""
        if not self.follow_up or self.follow_up.horizon is None:
            return []
        time, event = self.follow_up.read(self.sample_annotations)
        return np.flatnonzero((event == 0) & (time < self.follow_up.horizon)).tolist()

    @cached_property
    def empty_rows(self) -> list[int]:
        """Samples with no value but zero, such as a library without reads."""
        if len(self.features) < MIN_FEATURES_FOR_EMPTY_CHECK and not self.assay:
            return np.flatnonzero(np.isnan(self.values).all(axis=1)).tolist()
        return [row for row, levels in enumerate(self.values) if _is_empty(levels)]

    @cached_property
    def scale(self) -> Scale | Literal["ct"]:
        """`ct` while the values are cycles, and otherwise what they look like."""
        is_ct = self.assay in ("ct", "delta_ct") and not self.is_converted
        return "ct" if is_ct else infer_scale(self.values)

    @cached_property
    def missing_cells(self) -> int:
        return sum(
            int(np.count_nonzero(np.isnan(self.values[b])))
            for b in split_into_blocks(*self.values.shape)
        )

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of all that a study's result can depend on."""
        names = (self.samples, self.features, self.labels, self.groups, self.positive_class)
        digest = hashlib.sha256(json.dumps(names).encode())
        if self.batches:
            digest.update(json.dumps(self.batches).encode())
        digest.update((self.assay or "").encode())
        if self.outcome.kind != "class":
            outcome = [self.sample_annotations[name] for name in self.outcome_columns]
            identity = self.follow_up and self.follow_up.identity
            digest.update(json.dumps([outcome, identity]).encode())
        for rows in split_into_blocks(*self.values.shape):
            # Zero has two bit patterns, and NaN has many.
            cells = np.add(self.values[rows], 0.0, order="C")
            cells[np.isnan(cells)] = np.nan
            digest.update(cells.data)
        return digest.hexdigest()

    @cached_property
    def content_digest(self) -> str:
        """SHA-256 of the checksum and the annotations."""
        content = (self.checksum, dict(self.sample_annotations), dict(self.feature_annotations))
        more: tuple = (self.follow_up.identity,) if self.follow_up else ()
        more += (self.target,) if self.target else ()
        return hashlib.sha256(json.dumps(content + more, sort_keys=True).encode()).hexdigest()

    def to_expression(self) -> Dataset:
        """With Ct values or protein levels as log2 expression. Other data sets are unchanged."""
        if not self.assay or self.is_converted:
            return self
        values = to_log_expression(self.values, self.assay)
        for row, listed in enumerate(self.sample_annotations.get(UNMEASURED, ())):
            if listed:
                values[row, np.isin(self.features, listed.split(UNMEASURED_SEPARATOR))] = np.nan
        return replace(self, values=values, is_converted=True)

    def take(self, rows: Sequence[int]) -> Dataset:
        """The samples at these positions."""
        if list(rows) == list(range(len(self.samples))):
            return self

        def pick(column: tuple) -> tuple:
            return tuple(column[row] for row in rows)

        return replace(
            self,
            values=self.values[list(rows)],
            samples=pick(self.samples),
            labels=pick(self.labels),
            groups=self.groups and pick(self.groups),
            batches=self.batches and pick(self.batches),
            cohorts=self.cohorts and pick(self.cohorts),
            sample_annotations={key: pick(cells) for key, cells in self.sample_annotations.items()},
        )

    def select_labelled(self) -> Dataset:
        """The samples that have values and the outcome."""
        return self.select_usable().drop_censored()

    def select_usable(self) -> Dataset:
        """The samples that have values and the outcome, then those censored before a horizon."""
        empty = set(self.empty_rows)
        rows = [*np.flatnonzero(self.outcome.is_known).tolist(), *self.censored_rows]
        absent = "without a class" if self.outcome.kind == "class" else "without an outcome"
        kept = [row for row in rows if row not in empty]
        excluded = enumerate(self.sample_annotations.get(EXCLUSION, ()))
        reasons = {row: f"for {reason}" for row, reason in excluded if reason}
        reasons |= dict.fromkeys(empty, "without values")
        return self._keep_samples(kept, lambda row: reasons.get(row, absent))

    def drop_censored(self) -> Dataset:
        """Without the samples that have no class, as they were censored before the horizon."""
        rows = sorted(set(range(len(self.samples))).difference(self.censored_rows))
        return self._keep_samples(rows, lambda _: "censored before the horizon")

    def _keep_samples(self, rows: Sequence[int], reason: Callable[[int], str]) -> Dataset:
        """`take`, with a record of why each other sample is left out."""
        others = sorted(set(range(len(self.samples))).difference(rows))
        record = tuple((self.samples[row], reason(row)) for row in others)
        kept = self.take(rows)
        return replace(kept, left_out=self.left_out + record) if record else kept

    def keep_genes(self, columns: Sequence[int]) -> Dataset:
        """The features at these positions."""
        return replace(
            self,
            values=self.values.take(columns, axis=1),
            features=tuple(self.features[column] for column in columns),
            feature_annotations={
                key: tuple(cells[column] for column in columns)
                for key, cells in self.feature_annotations.items()
            },
        )

    def filter_samples(self, annotation: str, values: Sequence[str]) -> Dataset:
        """The samples whose `annotation` (or `class`) is among the comma-separated `values`."""
        columns = {**self.sample_annotations, "class": self.labels}
        if annotation not in columns:
            raise make_unknown_name_error("sample annotation", annotation, columns)
        present = {value for value in columns[annotation] if value is not None}
        requested = [value for listed in values for value in split_list(listed, present)]
        for value in requested:
            if value not in present:
                raise make_unknown_name_error(f"value of {annotation}", value, present)
        rows = [row for row, value in enumerate(columns[annotation]) if value in requested]
        return self._keep_samples(
            rows, lambda _: f"whose {annotation} was not {' or '.join(requested)}"
        )

    def require_classes(self, name: str, smallest: int) -> None:
        """Refuse a data set without two classes of at least `smallest` samples each."""
        if len(self.classes) < 2:
            found = f"only the class {self.classes[0]!r}" if self.classes else "no labels"
            raise DataError(f"Data set {name!r} has {found}; at least two classes are needed.")
        if small := {label: n for label, n in self.class_counts.items() if n < smallest}:
            listed = [f"{label!r} ({n})" for label, n in small.items()]
            raise DataError(
                f"Each class needs at least {smallest} samples, but in {name!r} these have fewer: "
                f"{', '.join(listed)}. {suggest_drop_option(name, small)}"
            )


def _is_empty(levels: Floats) -> bool:
    return not any((np.abs(part) > 0).any() for part in np.split(levels, [100]))


def suggest_drop_option(name: str, classes: Iterable[str]) -> str:
    """A command to paste. `name` may be narrowed, as in `golub:part=train`."""
    drops = [word for label in classes for word in ("--drop", label)]
    command = shlex.join(["microsql", "relabel", name.partition(":")[0], *drops])
    return f"Merge them with --merge NEW=CLASS,CLASS, or leave them out with: {command}"
