"""What is known of the rows of a matrix. It is cut with them, so a new role is one more field."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.assays import Assay
from microsql.genes.identifiers import Genes
from microsql.outcomes.base import UNKNOWN, Outcome
from microsql.outcomes.classes import ClassOutcome

__all__ = ["UNKNOWN", "Samples"]


@dataclass(frozen=True, eq=False)
class Samples:
    """Every array has an entry for each sample. Codes count from 0."""

    outcome: Outcome
    groups: Ints | None = None
    """The patient, or whatever else no split may divide."""
    ids: np.ndarray | None = None
    batches: Ints | None = None
    """The technical batch. No batch spans two cohorts."""
    cohorts: Ints | None = None
    """The data set of origin, where several were merged or pooled."""
    covariates: Floats | None = None
    """(n, covariates): numbers, or the codes of a category. NaN marks a missing value."""
    n_levels: tuple[int, ...] = ()
    """Of each covariate; 0 for a number."""
    genes: Genes | None = None
    """What these samples were measured on, until a step changes the features."""
    has_equal_depth: bool = False
    """Whether they were already scaled, by more genes than they now have."""
    assay: Assay | None = None
    """If set, the values are log2 expression from this assay, and 0 is a non-detect."""

    @classmethod
    def from_classes(cls, y: Ints, n_classes: int, *roles: Any, **named_roles: Any) -> Samples:
        """Samples whose outcome is the class codes `y`, with any further fields."""
        return cls(ClassOutcome(y, n_classes), *roles, **named_roles)

    @classmethod
    def create_anonymous(cls, count: int) -> Samples:
        return cls.from_classes(np.full(count, UNKNOWN), 0)

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def y(self) -> Ints:
        """The class or, for another outcome, the stratum; UNKNOWN where it is hidden."""
        return self.outcome.strata

    @property
    def n_classes(self) -> int:
        """The number of codes in `y`."""
        return self.outcome.n_strata

    @property
    def units(self) -> Ints:
        """The independent unit that each sample belongs to: its group, or else itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def has_batches(self) -> bool:
        return self.batches is not None and bool(np.ptp(self.batches))

    @property
    def has_groups_across_batches(self) -> bool:
        if self.groups is None or self.batches is None:
            return False
        return len(set(zip(self.groups, self.batches, strict=True))) > len(set(self.groups))

    def with_whole_batches(self) -> Samples:
        """Without batches if they divide groups, as next to nothing could then be permuted."""
        return replace(self, batches=None) if self.has_groups_across_batches else self

    def take(self, rows: Ints) -> Samples:
        roles: dict[str, Any] = {
            name: role[rows] if isinstance(role, np.ndarray) else role
            for name, role in vars(self).items()
        }
        roles["outcome"] = self.outcome.take(rows)
        return Samples(**roles)

    def hide_outcomes(self) -> Samples:
        """All that a fit may know of the samples that it is tested on."""
        return replace(self, outcome=self.outcome.hide())

    def drop_covariates(self) -> Samples:
        return replace(self, covariates=None, n_levels=())

    def with_outcomes_of(self, rows: Ints) -> Samples:
        """Each sample with the outcome of the sample at its entry of `rows`."""
        return replace(self, outcome=self.outcome.take(rows))

    def count_by_unit(self) -> Ints:
        """The number of samples of each unit (rows) with each code of `y` (columns)."""
        units, y = self.units, self.y
        counts = np.zeros((units.max() + 1, y.max() + 1), dtype=np.int64)
        np.add.at(counts, (units, y), 1)
        return counts
