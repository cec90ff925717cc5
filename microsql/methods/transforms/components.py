"""The principal components from which every projection starts."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.methods.core.fit import Fit, record_reduction
from microsql.methods.core.steps import Transformer
from microsql.methods.core.subsets import Training
from microsql.settings import Count

MIN_RELATIVE_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Components:
    """The centred training samples are U S V'.

    V is `axes`, times `rotation` if there is one: for wide data, forming V is most of the work.
    """

    mean: Floats
    u: Floats
    s: Floats
    axes: Floats
    rotation: Floats | None = None

    @property
    def scores(self) -> Floats:
        return self.u * self.s


def compute_components(training: Training) -> Components:
    """Those that are not rounding noise; constant data keep one, which is zero."""

    def decompose() -> Components:
        mean = training.x.mean(axis=0)
        x = training.x - mean
        # The smaller product's eigenvectors cost a fraction of an SVD, and the cut hides its noise.
        is_wide = x.shape[1] > len(x)
        values, vectors = np.linalg.eigh(x @ x.T if is_wide else x.T @ x)
        kept = np.flatnonzero(values > MIN_RELATIVE_VARIANCE * values[-1])[::-1]
        if not len(kept):
            return Components(mean, np.zeros((len(x), 1)), np.ones(1), np.zeros((len(mean), 1)))
        s, vectors = np.sqrt(values[kept]), vectors.take(kept, axis=1)
        if is_wide:
            return Components(mean, vectors, s, x.T, vectors / s)
        return Components(mean, x @ (vectors / s), s, vectors)

    return training.shared("principal components", decompose)


@dataclass(frozen=True)
class Projection(Transformer):
    """A linear map to `dimensions` features, or as many as exist."""

    dimensions: Count = 45

    @abstractmethod
    def compute_directions(self, training: Training, principal: Components) -> Floats:
        """Every direction, best first, as a column of weights on the principal components."""

    def fit(self, training: Training) -> Fit:
        self.require_finite(training.x)
        principal = compute_components(training)
        kept = self.compute_directions(training, principal)[:, : self.dimensions]
        kept = kept if principal.rotation is None else principal.rotation @ kept
        arrays = {"mean": principal.mean, "projection": principal.axes @ kept}
        return Fit(arrays, reduced=record_reduction("dimensions", self.dimensions, kept.shape[1]))

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return (x - fit["mean"]) @ fit["projection"]
