"""A selection that was fixed in advance."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Ints
from microsql.errors import SettingError
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.outcomes.base import ALL_KINDS


@register("listed")
@dataclass(frozen=True)
class Listed(Selector):
    """The genes at these positions, counted from 0, or else the first `genes`.

    After `prepare`, a short list is scaled by the depth of the whole sample.
    """

    columns: tuple[Annotated[int, Meta(ge=0)], ...] = ()

    supported_outcomes = ALL_KINDS

    def select(self, training: Training) -> Ints:
        if max(self.columns, default=0) >= training.n_genes:
            raise SettingError(
                f"There is no column {max(self.columns)} among {training.n_genes:,} genes."
            )
        return np.array(self.columns or range(min(self.genes, training.n_genes)))

    def fit(self, training: Training) -> Fit:
        return replace(super().fit(training), reduced={})
