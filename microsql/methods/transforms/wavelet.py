"""Sub-bands of the discrete wavelet transform along the genes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.blocks import split_into_blocks
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Subset, Training

Family = Literal["haar", "db7", "sym2", "coif2", "bior2.2", "rbio2.2"]
FAMILIES: tuple[str, ...] = get_args(Family)
LEVELS = 6


@register("wavelet")
@dataclass(frozen=True)
class Wavelet(Transformer):
    """One wavelet sub-band of each sample, with the genes in the order that they have."""

    family: Family = "db7"
    level: Annotated[int, Meta(ge=1, le=LEVELS)] = 2
    part: Literal["approximation", "detail"] = "detail"

    def fit(self, training: Training) -> Fit:
        return Fit()

    def apply(self, fit: Fit, x: Floats) -> Floats:
        *_, (approximation, detail) = decompose_signal(x, self.family, self.level)
        return np.ascontiguousarray(detail if self.part == "detail" else approximation)

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        rows = np.arange(len(subset.samples))
        parts = [rows[block] for block in split_into_blocks(len(rows), subset.n_genes)] or [rows]
        return np.concatenate([self.apply(fit, subset.take(part).x) for part in parts])


def decompose_signal(x: Floats, family: str, levels: int) -> Iterator[tuple[Floats, Floats]]:
    """The approximation and detail of each level in turn."""
    import pywt

    for _ in range(levels):
        x, detail = pywt.dwt(np.require(x, requirements="W"), family, mode="symmetric", axis=1)
        yield x, detail
