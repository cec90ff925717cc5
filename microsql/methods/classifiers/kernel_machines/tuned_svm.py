"""The SVM of Nanni, Brahnam and Lumini (2012), whose kernel and C come from inner folds."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from microsql.arrays import Floats
from microsql.methods.classifiers.kernel_machines.gram_svms import (
    COSTS,
    INNER_FOLDS,
    WHOLE,
    Blocks,
    GramSvms,
    search_setting,
)
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Training
from microsql.settings import NOT_EMPTY, Positive


@register("tuned_svm")
@dataclass(frozen=True)
class TunedSvm(GramSvms):
    """An SVM whose kernel and C are chosen by cross-validation within the training samples."""

    kernels: Literal["all", "linear", "polynomial", "rbf"] = "all"
    c: Annotated[tuple[Positive, ...], NOT_EMPTY] = COSTS
    folds: Annotated[int, Meta(ge=2, le=10_000)] = INNER_FOLDS

    def layout(self, training: Training) -> Fit:
        return Fit({"mean": training.x.mean(axis=0)})

    def extract_inputs(self, fit: Fit, x: Floats) -> Floats:
        return x - fit["mean"]

    def iter_grams(self, fit: Fit, inputs: np.ndarray) -> Blocks:
        yield WHOLE, (inputs @ inputs.T)[None]

    def tune(self, training: Training, part: str, first_gram: Floats) -> Floats:
        return training.shared(
            ("setting", self),
            lambda: search_setting(training, first_gram, self.kernels, self.c, self.folds),
        )

    def fuse(self, fit: Fit, member_scores: Floats) -> Floats:
        return member_scores[0]
