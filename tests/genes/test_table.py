"""The built-in gene table, and those that users give in its place."""

import gzip
import subprocess
import sys

import polars as pl
import pytest

from microsql.errors import DataError
from microsql.genes.identifiers import Genes
from microsql.genes.matching import match_genes
from microsql.genes.table import DATA_DIRECTORY, TABLE_VARIABLE, identify_gene_table
from tests.support import SHARED, needs_shared

HGNC_TABLE = SHARED / "reference" / "hgnc.tsv.gz"


def match_ids(query, target):
    return match_genes(Genes.from_ids(query.split()), Genes.from_ids(target.split()))


def test_built_in_data_are_compact_and_credited():
    paths = list(DATA_DIRECTORY.glob("*.?z"))
    assert sum(path.stat().st_size for path in paths) < 1_500_000
    notice = (DATA_DIRECTORY / "NOTICE.txt").read_text()
    assert [path.name in notice for path in paths] == [True, True]


def test_table_is_not_loaded_for_ids_that_match_as_they_are():
    script = """
from microsql.genes import identifiers, matching, table
genes = identifiers.Genes.from_ids(["TP53", "HLA-A"])
matching.match_genes(genes, identifiers.Genes.from_ids(["HLA.A", "ESR1", "TP53"]))
assert genes.symbols == [None, None] and table._read_table.cache_info().misses == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "hgnc.txt.gz",
            "hgnc_id\tsymbol\talias_symbol\tprev_symbol\tentrez_id\tensembl_gene_id\n"
            'HGNC:1\tNew1\t\t"Old1|Old2"\t900017\tENSMUSG00000000001\n',
        ),
        (
            "custom.txt",
            "Approved symbol\tPrevious symbols\tNCBI Gene ID(supplied by NCBI)\tEnsembl gene ID\n"
            "New1\tOld1, Old2\t900017\tENSMUSG00000000001\n",
        ),
        (
            "Mus_musculus.gene_info",
            "#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\n"
            "10090\t900017\tNew1\tOld1|Old2\tMGI:MGI:1|Ensembl:ENSMUSG00000000001\n"
            "10090\t900018\tNew2\t-\t-\n",
        ),
        (
            "mart_export.csv",
            "Gene stable ID,Gene name,Gene Synonym,NCBI gene (formerly Entrezgene) ID\n"
            "ENSMUSG00000000001,New1,Old1,900017\nENSMUSG00000000001,New1,Old2,900017\n",
        ),
    ],
)
def test_given_table_replaces_the_built_in_one(tmp_path, monkeypatch, name, text):
    built_in = identify_gene_table()
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    monkeypatch.setenv(TABLE_VARIABLE, str(tmp_path / name))
    for other in ("Old1", "Old2", "900017", "ENSMUSG00000000001.4"):
        assert match_ids("New1", other).found_count == 1
    assert match_ids("TP53", "7157").found_count == 0
    assert identify_gene_table() != built_in


@pytest.mark.parametrize("content", [None, b"", b"a\tb\n1\t2\n", b"symbol\nA\n", b"\x1f\x8b\x08\0"])
def test_unusable_table_is_refused_by_name(tmp_path, monkeypatch, content):
    if content is not None:
        (tmp_path / "mine.tsv").write_bytes(content)
    monkeypatch.setenv(TABLE_VARIABLE, str(tmp_path / "mine.tsv"))
    with pytest.raises(DataError, match=r"mine\.tsv"):
        match_ids("TP53", "ESR1")


@needs_shared
def test_built_in_table_agrees_with_hgnc():
    hgnc = pl.read_csv(HGNC_TABLE, separator="\t", infer_schema=False).drop_nulls("entrez_id")
    hgnc = hgnc.filter(locus_group="protein-coding gene")
    previous = hgnc["previous_symbols"].str.split("|").list.first()
    for ids, min_proportion in ((hgnc["ensembl_id"], 0.99), (previous, 0.85)):
        rows = (
            ids.is_not_null() & ids.is_unique() & ~ids.is_in(hgnc["symbol"].implode())
        ).arg_true()
        match = match_genes(Genes.from_ids(ids.gather(rows)), Genes.from_ids(hgnc["entrez_id"]))
        assert match.is_found.mean() > min_proportion
        assert (match.indices != rows.to_numpy())[match.is_found].mean() < 0.003


@needs_shared
def test_previous_symbol_of_hgnc_outranks_an_alias(monkeypatch):
    monkeypatch.setenv(TABLE_VARIABLE, str(HGNC_TABLE))
    match = match_ids("SEPT2", "SEPTIN6 SEPTIN2")
    assert (match.indices.tolist(), match.rule_counts) == ([1], {"previous_symbol": 1})
