"""The study's settings, and the cells that they make for a data set."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from microsql.settings import NOT_EMPTY, Count, Fraction

MIN_GENE_STEP_COUNT = 3


@dataclass(frozen=True)
class RocSettings:
    fractions: Annotated[tuple[Fraction, ...], NOT_EMPTY] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
    replicates: Annotated[int, Meta(ge=2, le=10_000)] = 40
    max_genes: Count = 20
    gene_counts: tuple[Count, ...] = ()
    standardized: Annotated[tuple[bool, ...], NOT_EMPTY] = (False, True)
    fuzzy: Annotated[tuple[bool, ...], NOT_EMPTY] = (False, True)
    fit_on: Literal["training", "all"] = "training"
    min_per_class: Count = 2

    def __post_init__(self) -> None:
        for axis in ("fractions", "gene_counts", "standardized", "fuzzy"):
            object.__setattr__(self, axis, tuple(sorted(set(getattr(self, axis)))))

    def get_gene_counts(self, n_classes: int) -> list[int]:
        """By default, whole rounds in which each pair of classes adds a gene; two at least."""
        step = max(n_classes * (n_classes - 1) // 2, 2)
        max_count = (
            self.max_genes if n_classes < 5 else max(self.max_genes, MIN_GENE_STEP_COUNT * step)
        )
        return list(self.gene_counts or range(step, max_count + 1, step)) or [max_count]
