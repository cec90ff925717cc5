"""Linear projections: OLDA (Ye 2005), ONPP (Kokiopoulou and Saad 2007), NPE (He et al. 2005)."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Floats
from microsql.methods.core.registry import register
from microsql.methods.core.subsets import Training
from microsql.methods.transforms.components import Components, Projection
from microsql.methods.transforms.neighbourhoods import Neighbours, compute_reconstruction_cost

MIN_EIGENVALUE = 1e-10


@register("olda_map")
@dataclass(frozen=True)
class Olda(Projection):
    """Orthogonal linear discriminant analysis, which has one dimension fewer than the classes."""

    supported_outcomes = frozenset({"class"})

    def compute_directions(self, training: Training, principal: Components) -> Floats:
        members = training.y[:, None] == np.unique(training.y)
        whitened_means = principal.u.T @ (members / np.sqrt(members.sum(axis=0)))
        vectors, values, _ = np.linalg.svd(whitened_means, full_matrices=False)
        return np.linalg.qr(_select_leading_vectors(vectors, values**2) / principal.s[:, None])[0]


@register("onpp_map")
@dataclass(frozen=True)
class Onpp(Projection):
    """Orthogonal neighbourhood preserving projection. It uses no labels."""

    neighbours: Neighbours = 5

    def compute_directions(self, training: Training, principal: Components) -> Floats:
        z, cost = principal.scores, compute_reconstruction_cost(training, self.neighbours)
        return training.shared(("onpp", self.neighbours), lambda: np.linalg.eigh(z.T @ cost @ z)[1])


@register("npe_map")
@dataclass(frozen=True)
class Npe(Projection):
    """Neighbourhood preserving embedding, with neighbours from the sample's own class."""

    supported_outcomes = frozenset({"class"})

    neighbours: Neighbours = 5
    supervised: bool = True

    def compute_directions(self, training: Training, principal: Components) -> Floats:
        def solve() -> Floats:
            cost = compute_reconstruction_cost(
                training, self.neighbours, within_class=self.supervised
            )
            values, vectors = np.linalg.eigh(principal.u.T @ cost @ principal.u)
            directions = _select_leading_vectors(vectors, 1 - values) / principal.s[:, None]
            return directions / np.linalg.norm(directions, axis=0)

        return training.shared(("npe", self.neighbours, self.supervised), solve)


def _select_leading_vectors(vectors: Floats, descending_values: Floats) -> Floats:
    """The columns whose values are positive, and at least one."""
    return vectors[:, : max(1, np.count_nonzero(descending_values >= MIN_EIGENVALUE))]
