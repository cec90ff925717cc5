"""The genes that a user forces into a panel, keeps out of it, or names as references."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from microsql.arrays import Bools, Ints
from microsql.errors import SettingError
from microsql.genes.identifiers import CONTROL, Genes
from microsql.genes.lists import find_genes
from microsql.words import format_examples


class Constraints(NamedTuple):
    included: list[Ints]
    """For each gene, the columns of its probes."""
    references: list[Ints]
    is_eligible: Bools
    """(p,): whether the search may choose the column."""
    gene_codes: Ints
    """(p,): equal for the probes of one gene."""


def resolve_constraints(
    genes: Genes | None,
    column_count: int,
    names: Mapping[str, Sequence[str]],
    candidates: Sequence[int],
) -> Constraints:
    """Find the columns of the genes in `names`, which has `include`, `exclude` and `references`.

    If there are `candidates`, the search may choose only those columns.
    Raises `SettingError` for an absent gene to include, or a gene in two of the lists.
    """
    if genes is not None and len(genes.features) != column_count:
        genes = None
    if genes is None and any(names.values()):
        raise SettingError(
            "The include, exclude and references of panel need the features' names. "
            "Use panel on a data set, with no step before it that changes the features."
        )
    columns = {key: _find_columns(genes, ids, key) for key, ids in names.items()}
    codes = np.arange(column_count) if genes is None else genes.codes
    is_eligible = codes != CONTROL
    if candidates:
        is_eligible &= np.isin(np.arange(column_count), candidates)
    owners: dict[int, str] = {}
    for key, found in columns.items():
        for name, probes in found.items():
            if (owner := owners.setdefault(int(probes[0]), key)) != key:
                raise SettingError(f"The gene {name!r} is in both {owner} and {key} of panel.")
            is_eligible[probes] = False
    included, references = (
        list({int(probes[0]): probes for probes in columns[key].values()}.values())
        for key in ("include", "references")
    )
    return Constraints(included, references, is_eligible, codes)


def _find_columns(genes: Genes | None, ids: Sequence[str], key: str) -> dict[str, Ints]:
    if genes is None or not ids:
        return {}
    found = find_genes(genes, {key: list(dict.fromkeys(ids))})[key]
    if found.absent and key != "exclude":
        raise SettingError(
            f"The data have no gene {format_examples(found.absent, 5)}, named in {key} of panel. "
            "Quote a name that has a hyphen, as in include=['HLA-DRA']."
        )
    return {name: np.array(columns) for name, columns in found.columns_by_gene.items()}
