"""Gene lists in the layouts that people have."""

import gzip

import pytest
import xlsxwriter

from microsql.errors import DataError
from microsql.formats.readers.gene_lists import is_gene_list_file, read_gene_list_file
from microsql.genes.identifiers import Genes

GENES = Genes.from_ids(["ESR1", "PGR", "TP53", "MKI67", "AURKA", "ERBB2"])
TWO_SETS = {"up": ["ESR1", "PGR", "ERBB2"], "down": ["TP53", "MKI67"]}


def write_file(directory, name, text):
    content = text.encode()
    (directory / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return directory / name


@pytest.mark.parametrize(
    "text",
    [
        "ESR1\r\nPGR\r\nESR1\r\n",
        "\ufeff# a comment\ngene\n ESR1 \n\nPGR",
        "ESR1, PGR",
        "HUGO.gene.symbol\nESR1\nPGR\n",
        'weight,Gene Symbol\n0.5,"ESR1"\n-1,PGR\n',
        "ESR1\t0.5\nPGR\t-1\n",
        "1_at\t0.5\tESR1\n2_at\t-1\tPGR\n",
        "probe;weight;HGNC\n1_at;0,5;ESR1\n2_at;-1,5;PGR\n",
        "Table S2. The signature,,\nrank,probe_id,name\n1,1_at,ESR1\n2,2_at,PGR\n",
        "EntrezGene.ID,approved,old\n2099,ESR1,ESR\n5241,PGR,NR3C3\n",
        '"hugo"\t"coef"\n"1"\t"ESR1"\t1\n"2"\t"PGR"\t2\n',
    ],
)
def test_one_list_is_taken_from_the_column_that_matches(tmp_path, text):
    file = read_gene_list_file(write_file(tmp_path, "mine.txt", text))
    assert file.parse_lists(GENES) == {"mine": ["ESR1", "PGR"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gmt.gz", "up\tna\tESR1\tPGR\tERBB2\ndown\t\tTP53\tMKI67\n"),
        ("a.txt", "up\thttp://a.org/up\tESR1\tPGR\tERBB2\ndown\thttp://a.org/d\tTP53\tMKI67\n"),
        ("a.txt.gz", "up\tHigh, in A\tESR1\tPGR\tERBB2\ndown\tLow\tTP53\tMKI67\t\n"),
        ("a.csv", "up,ESR1,PGR,ERBB2\ndown,TP53,MKI67\n"),
        ("a.gmx", "up\tdown\nfirst\tsecond\nESR1\tTP53\nPGR\tMKI67\nERBB2\t\n"),
        ("a.gmx", "up\tdown\nESR1\tTP53\nPGR\tMKI67\nERBB2\t\n"),
        ("a.txt", "up\tdown\nna\tna\nESR1\tTP53\nPGR\tMKI67\nERBB2\n"),
        ("a.csv", "rank,up,down\n1,ESR1,TP53\n2,PGR,MKI67\n3,ERBB2,\n"),
        ("a.csv", "gs_name,gene_symbol\nup,ESR1\nup,PGR\ndown,TP53\ndown,MKI67\nup,ERBB2\n"),
    ],
)
def test_several_lists_are_recognised_by_content(tmp_path, name, text):
    path = write_file(tmp_path, name, text)
    assert read_gene_list_file(path).parse_lists(GENES) == TWO_SETS
    assert is_gene_list_file(path, GENES)


def test_short_set_beside_a_long_one_is_read(tmp_path):
    ids = [f"G{j}" for j in range(62)]
    rows = ["long,short", "G0,G60", "G1,G61", *(f"{gene}," for gene in ids[2:60])]
    file = read_gene_list_file(write_file(tmp_path, "a.csv", "\n".join(rows)))
    assert file.parse_lists(Genes.from_ids(ids)) == {"long": ids[:60], "short": ids[60:]}


def test_table_in_excel_keeps_its_other_columns(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("probe", "beta", "HUGO"), ("a", 2, "PGR"), ("b", -1, "X")]):
            sheet.write_row(row, 0, cells)
    heading, columns = read_gene_list_file(tmp_path / "a.xlsx").parse_table(GENES)
    assert (columns[heading], list(map(float, columns["beta"]))) == (["PGR", "X"], [2, -1])


@pytest.mark.parametrize(
    ("text", "is_list"),
    [
        ("2099\n5241\n", True),
        ("probe,weight,symbol\n1_at,0.5,ESR1\n2_at,2,PGR\n", True),
        ("gene,s1,s2\nESR1,0.5,2.5\nPGR,2.5,1.5\n", False),
        ("gene,Length,s1\nESR1,900,2.5\nPGR,800,1.5\n", False),
        ("sample,ESR1,PGR,TP53\ns1,0.5,2.5,1.5\ns2,2.5,1.5,1.5\n", False),
    ],
)
def test_list_is_told_from_a_matrix(tmp_path, text, is_list):
    assert is_gene_list_file(write_file(tmp_path, "a.csv", text), GENES) == is_list


@pytest.mark.parametrize(
    ("name", "text"), [("a.gmt", "NAME about ESR1 PGR\n"), ("a.txt", "# empty\n"), ("a.gmx", "a\n")]
)
def test_file_without_genes_is_refused(tmp_path, name, text):
    with pytest.raises(DataError, match="has no genes"):
        read_gene_list_file(write_file(tmp_path, name, text)).parse_lists(GENES)
