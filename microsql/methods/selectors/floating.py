"""Sequential floating forward selection (SFFS) of genes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Ints
from microsql.kernels.selection.floating_genes import search_floating_gene_sets
from microsql.methods.core.registry import register
from microsql.methods.core.scores import build_signed_targets
from microsql.methods.core.steps import Selector
from microsql.methods.core.subsets import Training
from microsql.methods.selectors.base import get_cached_ranking, standardize_gene_rows
from microsql.methods.selectors.fisher import rank_by_fisher


@register("floating")
@dataclass(frozen=True)
class Floating(Selector):
    """A floating search (SFFS) of the best Fisher genes, by a least-squares SVM's held-out loss."""

    pool: Annotated[int, Meta(ge=1, le=2000)] = 500

    def select(self, training: Training) -> Ints:
        pool = rank_by_fisher(training, max(self.pool, self.genes))
        if len(pool) <= self.genes:
            return pool

        def search(count: int) -> np.ndarray:
            genes = standardize_gene_rows(training.x[:, pool])
            return search_floating_gene_sets(genes, build_signed_targets(training), count)

        entered = get_cached_ranking(training, ("floating", self.pool), self.genes, search)[-1]
        return pool[np.argsort(entered)[-self.genes :]]
