"""Collections of gene sets: the built-in one, membership in a data set, and redundancy."""

from __future__ import annotations

import lzma
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from microsql.arrays import Ints
from microsql.genes.lists import GeneLists
from microsql.genes.matching import GeneMatch
from microsql.genes.table import DATA_DIRECTORY

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BIOLOGICAL_PROCESSES = DATA_DIRECTORY / "go_biological_process.gmt.xz"
MIN_REDUNDANT_OVERLAP = 0.5


class GeneSets(NamedTuple):
    names: list[str]
    ids: list[str]
    """Every gene that any set lists, once."""
    members: csr_array
    """(sets, ids): how often the set lists the id."""

    @classmethod
    def from_lists(cls, lists: GeneLists) -> GeneSets:
        return cls.from_lines(list(lists), ["\t".join(ids) for ids in lists.values()])

    @classmethod
    def from_lines(cls, names: list[str], lines: list[str]) -> GeneSets:
        """`lines` has each set's ids with tabs between, which polars splits faster than Python."""
        from scipy.sparse import csr_array

        listed = pl.DataFrame({"id": lines}).select(pl.col("id").str.split("\t")).with_row_index()
        rows, cells = listed.explode("id").filter(pl.col("id") != "")
        ids = cells.unique(maintain_order=True)
        indices = cells.cast(pl.Enum(ids)).to_physical().to_numpy().astype(np.int32)
        starts = rows.to_numpy().searchsorted(np.arange(len(names) + 1))
        members = csr_array((np.ones(len(indices)), indices, starts), (len(names), len(ids)))
        return cls(names, ids.to_list(), members)

    def map_members(self, match: GeneMatch, gene_count: int) -> csr_array:
        """(sets, genes): 1 where the set lists the gene, given the `match` of `ids` to genes."""
        from scipy.sparse import csr_array

        pairs = (np.ones(len(match.queries)), (match.queries, match.targets))
        members = self.members @ csr_array(pairs, (len(self.ids), gene_count))
        members.data[:] = 1
        return members


@cache
def load_biological_processes() -> GeneSets:
    """The Gene Ontology's biological processes, named as `cell division (GO:0051301)`."""
    lines = lzma.decompress(BIOLOGICAL_PROCESSES.read_bytes()).decode().splitlines()
    rows = [line.split("\t", 2) for line in lines]
    return GeneSets.from_lines([f"{row[0]} ({row[1]})" for row in rows], [row[2] for row in rows])


def find_representatives(members: csr_array) -> Ints:
    """For each set in `members` (sets, genes), best first: the set that represents it, or itself.

    That is the first earlier representative with which it shares half of the smaller one's genes.
    """
    sizes, shared = members.sum(axis=1), (members @ members.T).tocoo()
    rows, columns = shared.coords
    overlaps = shared.data >= MIN_REDUNDANT_OVERLAP * np.minimum(sizes[rows], sizes[columns])
    representatives = np.arange(len(sizes))
    pairs = np.column_stack([rows, columns])[overlaps & (rows < columns)]
    for earlier, later in pairs[np.argsort(pairs[:, 0], kind="stable")].tolist():
        if representatives[earlier] == earlier and representatives[later] == later:
            representatives[later] = earlier
    return representatives
