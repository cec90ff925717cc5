"""Steps that do many small fits without returning to Python."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from microsql.arrays import Floats, Ints, as_kernel_array
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Fit
from microsql.methods.core.steps import Classifier, Transformer
from microsql.methods.core.subsets import Batch, Training


@dataclass(frozen=True)
class BatchTransformer(Transformer):
    """It maps each gene by itself, so fewer genes give the first columns of its output."""

    @abstractmethod
    def fit_batch(self, batch: Batch) -> Fit: ...

    @abstractmethod
    def apply_batch(self, fit: Fit, x: Floats) -> Floats:
        """Map (fits, m, p) to (fits, m, a multiple of p)."""

    def fit(self, training: Training) -> Fit:
        return self.fit_batch(Batch.from_training(training))

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return self.apply_batch(fit, np.ascontiguousarray(x)[None])[0]


@dataclass(frozen=True)
class BatchClassifier(Classifier):
    depends_on_order: ClassVar[bool] = True
    """Whether the order of the training samples can change a fit by more than rounding."""

    @abstractmethod
    def fit_batch(self, batch: Batch) -> Fit: ...

    @abstractmethod
    def score_batch(self, fit: Fit, x: Floats) -> Floats:
        """Map (fits, m, p) to (fits, m, classes)."""

    def fit(self, training: Training) -> Fit:
        batch = Batch.from_training(training)
        self.require_finite(batch.x)
        if not self.depends_on_order:
            return self.fit_batch(replace(batch, x=as_kernel_array(batch.x)))
        order = draw_sample_order(len(training.y), training.seed)
        return self.fit_batch(replace(batch, x=batch.x.take(order, 1), y=batch.y.take(order, 1)))

    def score(self, fit: Fit, x: Floats) -> Floats:
        self.require_finite(x)
        return self.score_batch(fit, np.ascontiguousarray(x)[None])[0]

    def get_array_schema(self) -> Mapping[str, ArraySpec]:
        return {"n_classes": ArraySpec("1", values="class_count")}


def draw_sample_order(n: int, seed: int) -> Ints:
    """Files are often sorted by class, which would bias fits that learn or break ties in order."""
    return np.random.default_rng(seed).permutation(n)
