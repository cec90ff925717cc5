"""Filling in missing values."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.data.missing import fill_missing
from microsql.kernels.statistics.quantiles import compute_observed_medians
from microsql.methods.core.arrays import IDENTITY_MAP, AffineMap, ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import FilledSource, Source, Subset, Training, Trial

MAX_COPIED_CELL_COUNT = 20_000_000
"""A larger matrix is filled afresh for each step that reads it: slower, but one copy fewer."""


@register("impute")
@dataclass(frozen=True)
class Impute(Transformer):
    """Fill missing values with the gene's median; a gene that has none becomes constant."""

    keeps_features = True
    imputes = True

    def fit(self, training: Training) -> Fit:
        return Fit(
            {
                "median": np.hstack(
                    [compute_observed_medians(x) for _, x in training.iter_gene_blocks()]
                )
            }
        )

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return fill_missing(x, fit["median"])

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        return self.transform_source(fit, subset).x

    def transform_source(self, fit: Fit, subset: Subset) -> Source:
        if subset.source.is_complete:
            return Source(self.apply(fit, subset.x))
        source = FilledSource(subset, fit["median"])
        return source if np.prod(subset.source.shape) > MAX_COPIED_CELL_COUNT else Source(source.x)

    def fit_and_apply(self, trial: Trial) -> tuple[Fit, Trial]:
        if trial.shares_source and trial.training.source.is_complete:
            return Fit(), Trial(trial.training, trial.tested)
        return super().fit_and_apply(trial)

    def get_array_schema(self) -> dict[str, ArraySpec]:
        return {"median": ArraySpec("p", values="any")}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return IDENTITY_MAP
