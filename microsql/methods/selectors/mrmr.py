"""Minimum-redundancy, maximum-relevance selection."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.selection.mrmr import compute_mdl_levels, rank_by_mrmr
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.methods.selectors.base import get_cached_ranking, select_highest, sort_genes
from microsql.methods.selectors.fisher import rank_by_fisher
from microsql.settings import Count


@register("mrmr")
@dataclass(frozen=True)
class Mrmr(Selector):
    """Genes that tell much about the class and little about each other, after MDL cuts."""

    criterion: Literal["quotient", "difference"] = "quotient"
    pool: Count = 1000

    def select(self, training: Training) -> Ints:
        p, pool_size = training.x.shape[1], max(self.pool, self.genes)

        def compute_levels(x: Floats) -> tuple[Ints, Floats]:
            return compute_mdl_levels(*sort_genes(x), training.y, training.n_classes)

        def search(count: int) -> Ints:
            relevance = np.concatenate(
                [compute_levels(x)[1] for _, x in training.iter_gene_blocks()]
            )
            # In Fisher order, which then breaks every tie.
            ranking = rank_by_fisher(training, p)
            pool = ranking[np.sort(select_highest(relevance[ranking].round(12), pool_size))]
            quotient = self.criterion == "quotient"
            return pool[rank_by_mrmr(*compute_levels(training.columns(pool)), count, quotient)]

        return get_cached_ranking(
            training, ("mrmr", self.criterion, pool_size), min(self.genes, p), search
        )
