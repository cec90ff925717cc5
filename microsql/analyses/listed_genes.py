"""Restricting a data set to genes that were fixed in advance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from microsql.data.dataset import Dataset
from microsql.data.scale import invert_log
from microsql.errors import DataError
from microsql.genes.identifiers import Genes
from microsql.genes.lists import GeneLists, find_all_genes
from microsql.genes.matching import explain_mismatch
from microsql.methods.builder import choose_logarithm
from microsql.methods.preparation.prepare import Prepare
from microsql.resampling.engine import get_full_training
from microsql.words import format_examples


def restrict_to_lists(usable: Dataset, lists: GeneLists, prepare: Prepare) -> Dataset:
    """`restrict_to_genes`, with the genes of all the lists."""
    found = find_all_genes(usable.genes, lists)
    if not found.columns:
        advice = explain_mismatch(usable.genes, Genes.from_ids(found.ids))
        raise DataError(
            f"None of the listed genes ({format_examples(found.ids, 3)}) is among the data set's "
            f"({format_examples(usable.features, 3)})."
            + (advice or " Give the same kind of id, or add symbols with `annotate`.")
        )
    return restrict_to_genes(usable, found.columns, prepare)


def restrict_to_genes(usable: Dataset, columns: Sequence[int], prepare: Prepare) -> Dataset:
    """These columns, scaled by each sample's depth over all genes: the total of a few is signal."""
    panel, labelled = usable.keep_genes(columns), usable.drop_censored()
    logarithm = choose_logarithm(get_full_training(labelled), prepare)
    if not (logarithm.normalizes or logarithm.base):
        return panel
    factors, base, x = 1 / logarithm.sizes(usable.values), logarithm.base, panel.values
    factors = factors[:, None] / np.median(factors[usable.outcome.is_known])
    values = np.log1p(invert_log(x, base) * factors) / np.log(base) if base else x * factors
    return replace(panel, values=values, has_equal_depth=True)
