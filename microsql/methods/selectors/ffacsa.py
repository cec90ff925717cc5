"""A reconstruction of FFacsa2 (Luo et al. 2011), whose formulas were not available."""

from dataclasses import dataclass

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.kernels.selection.ffacsa import select_committee
from microsql.methods.core.registry import register
from microsql.methods.core.scores import build_signed_targets
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.methods.selectors.base import get_cached_ranking
from microsql.methods.selectors.fisher import rank_by_fisher


@register("ffacsa")
@dataclass(frozen=True)
class Ffacsa(Selector):
    """Genes added one by one to a committee in which each votes for the nearer class mean."""

    is_nested = True

    def select(self, training: Training) -> Ints:
        p = training.x.shape[1]

        def search(count: int) -> Ints:
            ranking = rank_by_fisher(training, p)
            orders = [
                select_committee(_is_right(training, signs).take(ranking, axis=1), count)
                for signs in build_signed_targets(training)
                if np.ptp(signs)
            ]
            interleaved = np.column_stack(orders or [np.arange(count)]).ravel()
            return ranking[list(dict.fromkeys(interleaved.tolist()))[:count]]

        return get_cached_ranking(training, "ffacsa", min(self.genes, p), search)


def _is_right(training: Training, signs: Floats) -> Bools:
    votes = []
    for _, x in training.iter_gene_blocks():
        inside, outside = x[signs > 0].mean(axis=0), x[signs < 0].mean(axis=0)
        votes.append((x - (inside + outside) / 2) * (inside - outside) * signs[:, None] > 0)
    return np.hstack(votes)
