"""The gene table: which symbols, aliases and accessions name the same gene."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import polars as pl

from microsql.errors import DataError
from microsql.genes import TABLE_VARIABLE
from microsql.genes.rules import NORMAL_ID, NUMBER, Rule, normalize_heading, normalize_ids

DATA_DIRECTORY = Path(__file__).with_name("data")
HUMAN_TABLE = DATA_DIRECTORY / "human_genes.tsv.gz"
BUILT_IN = "built-in"
HEADINGS = {
    Rule.CURRENT_SYMBOL: r"(approved|current|gene|marker|hgnc|mgi)?symbol|(external)?genename",
    Rule.ENTREZ_ID: r"(entrez|ncbi)(gene)?(formerlyentrezgene)?(id)?(suppliedby\w+)?|geneid",
    Rule.ENSEMBL_ID: r"ensembl(gene)?(id)?(suppliedby\w+)?|genestableid|dbxrefs",
    Rule.PREVIOUS_SYMBOL: r"prev(ious)?symbols?",
    Rule.ALIAS: r"alias(es|symbols?)?|(gene|marker|external)?synonyms?(pipeseparated)?",
}
"""As HGNC, NCBI, MGI and BioMart name them, in lower case without spaces or punctuation."""
STORED_HEADINGS = {
    Rule.ENTREZ_ID: "entrez_id",
    Rule.ENSEMBL_ID: "ensembl_id",
    Rule.PREVIOUS_SYMBOL: "previous_symbols",
    Rule.ALIAS: "aliases",
}
SCHEMA = {"key": pl.String, "gene": pl.String, "rule": pl.Int8}


@dataclass(frozen=True, eq=False)
class GeneTable:
    entries: pl.DataFrame
    """A normalised id (`key`), the current symbol of a `gene` that has it, and its `rule`.
    A key has only the entries of its earliest rule, and is ambiguous if those are several."""

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> GeneTable:
        """From text columns with the `HEADINGS`. Cells may list ids with `|` or `,` between."""
        columns = [
            (rule, heading)
            for rule, pattern in HEADINGS.items()
            for heading in frame.columns
            if re.fullmatch(pattern, normalize_heading(heading))
        ]
        if len(columns) < 2 or columns[0][0] != Rule.CURRENT_SYMBOL:
            raise DataError(
                "Expected the column 'symbol' and at least one of 'entrez_id', 'ensembl_id', "
                f"'previous_symbols' and 'aliases'; got {frame.columns[:8]}."
            )
        symbols = frame[columns[0][1]]
        entries = pl.concat(_list_entries(symbols, frame[name], rule) for rule, name in columns)
        # Few keys repeat, and comparing their hashes is several times as fast as grouping text.
        is_repeated = entries["key"].hash().is_duplicated()
        repeated = entries.filter(is_repeated).unique(maintain_order=True)
        earliest = repeated.filter(pl.col("rule") == pl.col("rule").min().over("key"))
        return cls(pl.concat([entries.filter(~is_repeated), earliest], rechunk=True))

    def to_columns(self) -> dict[str, list[str | None]]:
        """The inverse of `from_frame`: a row for each gene."""
        cells = self.entries.group_by("gene", "rule").agg("key")
        cells = cells.with_columns(pl.col("key").list.join("|"))
        columns = cells.select(pl.col("gene").unique().sort())
        for rule, heading in STORED_HEADINGS.items():
            part = cells.filter(pl.col("rule") == rule).select("gene", pl.col("key").alias(heading))
            columns = columns.join(part, "gene", "left", maintain_order="left")
        return columns.rename({"gene": "symbol"}).to_dict(as_series=False)

    def select_genes(self, genes: pl.Series) -> GeneTable:
        """The part of the table that decides which ids name these `genes`."""
        gene_hashes, selected = self.entries["gene"].hash(), genes.hash()
        # The first pass adds the genes that share an alias, whose other aliases may resolve it.
        for _ in range(2):
            keys = self._hashes.filter(gene_hashes.is_in(selected.implode()))
            is_selected = self._hashes.is_in(keys.implode())
            selected = gene_hashes.filter(is_selected)
        return GeneTable(self.entries.filter(is_selected))

    def look_up(self, keys: pl.Series) -> pl.DataFrame:
        """The entries of these normalised ids."""
        return self.entries.filter(self._hashes.is_in(keys.hash().implode()))

    @cached_property
    def sampled_symbols(self) -> pl.Series:
        """Enough current symbols to show how the species spells them."""
        symbols = self.entries.filter(pl.col("rule") == Rule.CURRENT_SYMBOL)["gene"]
        return symbols.gather_every(1 + len(symbols) // 200)

    @cached_property
    def _hashes(self) -> pl.Series:
        return self.entries["key"].hash()


EMPTY_TABLE = GeneTable(pl.DataFrame(schema=SCHEMA))


def load_gene_table(path: Path | None = None) -> GeneTable:
    """The table at `path`, or by default the one in use. A file is parsed once per process."""
    path = path or _get_table_path()
    return _read_table(path, path.stat().st_mtime_ns)


def identify_gene_table() -> str:
    """BUILT_IN, or the name and digest of the table in use. The table is not parsed."""
    if (path := _get_table_path()) == HUMAN_TABLE:
        return BUILT_IN
    return f"{path.name} ({hashlib.sha256(path.read_bytes()).hexdigest()[:16]})"


def _get_table_path() -> Path:
    path = Path(os.environ.get(TABLE_VARIABLE) or HUMAN_TABLE).expanduser()
    if not path.is_file():
        raise DataError(f"The gene table {path} ({TABLE_VARIABLE}) is not a file.")
    return path


@lru_cache(maxsize=2)
def _read_table(path: Path, modified_time: int) -> GeneTable:
    try:
        frame = pl.read_csv(
            path.read_bytes(),
            separator="," if ".csv" in path.suffixes else "\t",
            infer_schema=False,
            encoding="utf8-lossy",
        )
        return GeneTable.from_frame(frame)
    except (DataError, OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"Cannot read the gene table {path}: {cause}") from None


def _list_entries(symbols: pl.Series, cells: pl.Series, rule: Rule) -> pl.DataFrame:
    key = pl.col("key")
    frame = pl.DataFrame({"key": cells, "gene": symbols}).drop_nulls()
    if rule == Rule.ENSEMBL_ID and cells.str.contains(":", literal=True).any():
        # NCBI lists them among other references, as in MIM:191170|Ensembl:ENSG00000141510.
        frame = frame.with_columns(key.str.replace_all(r"Ensembl:|[^|]*:[^|]*", ""))
    if cells.str.contains_any(["|", ","]).any():
        split = key.str.replace_all(",", "|", literal=True).str.split("|")
        frame = frame.with_columns(split).explode("key")
    frame = frame.with_columns(rule=pl.lit(rule, pl.Int8))
    # Most ids are in their normal form already, which one match shows.
    is_normal = frame["key"].str.contains(NUMBER if rule == Rule.ENTREZ_ID else NORMAL_ID)
    others = frame.filter(~is_normal).with_columns(normalize_ids(key.str.strip_chars()))
    is_id = key.str.contains(r"\w") & (key.str.contains(NUMBER) == (rule == Rule.ENTREZ_ID))
    return pl.concat([frame.filter(is_normal), others.filter(is_id)])
