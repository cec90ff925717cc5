"""The gene matcher, rule by rule."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from microsql.genes.identifiers import Genes
from microsql.genes.lists import find_genes
from microsql.genes.matching import explain_mismatch, match_genes
from microsql.genes.rules import Rule
from microsql.genes.table import EMPTY_TABLE, load_gene_table

SYMBOLS = "TP53 ESR1 HLA-A"
ENTREZ_IDS = "7157 2099 3105"
ENSEMBL_IDS = "ENSG00000141510 ENSG00000091831 ENSG00000206503"


def make_genes(ids, **annotations):
    return Genes(ids.split(), {key: cells.split() for key, cells in annotations.items()})


@pytest.mark.parametrize(
    ("first", "second", "rule"),
    [
        ("HLA-A 1007_s_at A|12", "HLA.A X1007_s_at A.12", "r_syntax"),
        (
            "ENSG00000182378.14 ENSG00000182378.14_PAR_Y NM_000546.5",
            "ENSG00000182378 ENSG00000182378.15_PAR_Y NM_000546.6",
            "version",
        ),
        ("hla-a ensg00000182378.1 C1ORF112", "HLA.A ENSG00000182378.2 C1orf112", "case"),
        ("cg00000029 ch.1.173201044F", "cg00000029_TC21 ch.1.173201044F_BC11", "probe_suffix"),
        ("TP53|7157 ESR1|2099 HLA-A|3105", SYMBOLS, "compound_id"),
        ("TP53|7157 ?|2099 HLA-A|3105", ENTREZ_IDS, "compound_id"),
        ("TP53.7157 ESR1.2099 HLA.A.3105", SYMBOLS, "compound_id"),
        ("ENSG00000141510.3_TP53 ESR1_ENSG00000091831", "TP53 ESR1", "compound_id"),
        ("AAA|700001 BBB|700020", "ENSG00000900001|AAA ENSG00000900002|BBB", "compound_id"),
        (SYMBOLS, ENTREZ_IDS, "entrez_id"),
        (SYMBOLS, "X7157 2099.0 LOC3105", "entrez_id"),
        ("TP53 ESR1 HLA.A", ENSEMBL_IDS.replace(" ", ".12 "), "ensembl_id"),
        (ENTREZ_IDS, ENSEMBL_IDS, "ensembl_id"),
        ("SEPT9 MARCH7 C11orf30", "SEPTIN9 MARCHF7 EMSY", "alias"),
        ("SEPT9 IL8", "ENSG00000184640 3576", "alias"),
    ],
)
def test_each_rule_matches_in_both_directions(first, second, rule):
    count = len(first.split())
    for query, target in ((first, second), (second, first)):
        match = match_genes(make_genes(query), Genes.from_ids(target.split()[::-1]))
        assert match.indices.tolist() == list(range(count))[::-1]
        assert match.rule_counts == {rule: count}


def test_depmap_ids_match_by_either_part():
    target = Genes.from_ids(["ESR1 (2099)", "TP53 (7157)"])
    for query in ("TP53 ESR1", "7157 2099", "ENSG00000141510 ENSG00000091831"):
        assert match_genes(make_genes(query), target).indices.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("query", "annotations"),
    [
        ("700001 700020", {"Entrez_Gene_Id": "700020.0 700001.0"}),
        ("P04637 P03372", {"uniprot": "P03372 P04637"}),
        ("NM_000546.5 NM_000125", {"GB_ACC": "NM_000125.3 NM_000546"}),
    ],
)
def test_second_id_column_matches_the_other_side(query, annotations):
    match = match_genes(make_genes(query), make_genes("B A", **annotations), table=EMPTY_TABLE)
    assert (match.indices.tolist(), match.rule_counts) == ([1, 0], {"id_column": 2})


@pytest.mark.parametrize(
    ("query", "target"),
    [
        (make_genes("NKX2.1 AC0012.1 MT"), make_genes("NKX2.2 AC0012.2 MT-CO1")),
        (make_genes("AKT1|S473 MTOR|S2448"), make_genes("AKT1|T308 MTOR|S2481")),
        (make_genes("1_at", symbol="TP53"), make_genes("2_at", symbol="TP53")),
        (make_genes("a b", band="17p13 6q25"), make_genes("c d", band="17p13 6q25")),
        (make_genes("a b", Length="7157 2099"), make_genes("TP53 ESR1")),
        (Genes.from_ids(map(str, range(1, 101))), make_genes("A1BG A2M NAT1")),
        (make_genes("7157 7892501 7892502 7892503"), make_genes(SYMBOLS)),
        (make_genes("7157 7892501 7892502"), make_genes("a b c", entrez=ENTREZ_IDS)),
    ],
)
def test_different_features_do_not_match(query, target):
    match = match_genes(query, target)
    assert (match.found_count, match.is_ambiguous.any()) == (0, False)


def test_exact_id_wins_over_every_other_rule():
    match = match_genes(make_genes("SEPT9 SEPTIN9 TP53"), make_genes("SEPTIN9 SEPT9 tp53 TP53"))
    assert match.indices.tolist() == [1, 0, 3]
    # MARS is an alias of SLA2, and CAT one of other genes; a current symbol is never an alias.
    assert match_genes(make_genes("CAT"), make_genes("CRAT GLYAT")).found_count == 0


def test_id_that_fits_several_ways_is_ambiguous():
    match = match_genes(make_genes("A B B c-1 D E"), make_genes("A A B E c.1 c_1"))
    assert match.indices.tolist() == [-1] * 5 + [3]
    assert match.is_ambiguous.tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("current", ["SEPTIN2", "SEPTIN6", "SEPTIN2 SEPTIN6"])
def test_alias_of_two_genes_is_never_guessed(current):
    for query, target in (("SEPT2", current), (current, "SEPT2")):
        match = match_genes(make_genes(query), make_genes(target))
        assert (match.found_count, match.is_ambiguous.all()) == (0, True)


def test_alias_resolves_when_another_alias_names_its_other_gene():
    match = match_genes(make_genes("SEPT2 SEPT6"), make_genes("SEPTIN6 SEPTIN2"))
    assert match.indices.tolist() == [1, 0]


def test_mouse_symbols_are_not_taken_for_human_ones():
    mouse = make_genes("Actb Gapdh Esr1 Sept9 C3")
    for ids in ("ACTB GAPDH ESR1 SEPTIN9", "60 2597 2099", "ACTB|60 ESR1|2099", ENSEMBL_IDS):
        human = make_genes(ids)
        assert match_genes(mouse, human).found_count == match_genes(human, mouse).found_count == 0
        assert "Actb" in explain_mismatch(mouse, human)
    assert match_genes(mouse, make_genes("actb gapdh")).found_count == 2
    orthologues = make_genes("Actb Trp53", symbol="ACTB TP53")
    assert match_genes(make_genes("TP53 ACTB"), orthologues).indices.tolist() == [1, 0]
    assert match_genes(make_genes("Gene1 Gene2"), make_genes("GENE1 GENE2")).found_count == 2


def test_replicate_methylation_probes_are_averaged():
    match = match_genes(make_genes("cg02 cg03 cg01"), make_genes("cg01_TC21 cg02_BC11 cg01_TC22"))
    assert_array_equal(match.gather(np.array([[1.0, 5, 3]])), [[5, np.nan, 2]])


def test_listed_gene_stands_for_all_of_its_probes():
    genes = Genes(
        ("1_at", "2_at", "TP53", "TP53__9_at", "ENSG00000000003.15"),
        {"symbol": ("ESR1", "PGR /// ESR1", None, None, None)},
    )
    lists = {"a": ("esr1", "TP53", "X"), "b": ("TSPAN6", "PGR"), "c": ("7157", "2099")}
    found = find_genes(genes, lists)
    assert [one.columns for one in found.values()] == [[0, 1, 2, 3], [1, 4], [0, 1, 2, 3]]
    assert found["a"].absent == ["X"]
    assert found["b"].columns_by_gene == {"TSPAN6": [4], "PGR": [1]}


@pytest.mark.parametrize(
    ("genes", "expected"),
    [
        (make_genes("ENSG00000141510.4 ESR1 ENSG00000999999"), ["TP53", None, None]),
        (make_genes("7157 2099"), ["TP53", "ESR1"]),
        (make_genes("?|7157 ESR1|2099"), ["TP53", "ESR1"]),
        (make_genes("a b", ENTREZ_GENE_ID="7157 2099", gene_name="P53 NA"), ["P53", "ESR1"]),
        (make_genes("1 2 3 4"), [None] * 4),
        (make_genes("TP53__2 NA_NA__1_at g__Dorea"), ["TP53", None, None]),
    ],
)
def test_symbols_come_from_the_data_and_then_from_the_table(genes, expected):
    assert genes.symbols == expected
    assert pickle.loads(pickle.dumps(genes)).symbols == expected


def test_serialized_ids_resolve_like_the_whole_table():
    own = make_genes("SEPTIN2 TP53 MARS1 made_up", entrez="4735 7157 4141 0")
    genes, table = Genes.deserialize(own.features, own.serialize())
    assert len(table.entries) < 100
    for ids, expected in {
        "SEPT6 SEPT2 ENSG00000141510 MARS": [1, 2, -1, -1],
        "4141 7157 2099": [-1, 1, 0, -1],
    }.items():
        assert match_genes(genes, make_genes(ids), table=table).indices.tolist() == expected


def test_old_entrez_ids_are_recognised_despite_many_withdrawn_ones():
    current = load_gene_table().entries.filter(rule=Rule.ENTREZ_ID)["key"].gather_every(300)
    withdrawn = [str(900_000_000 + 7 * j) for j in range(60)]
    assert all(Genes.from_ids([*current, *withdrawn]).symbols[: len(current)])
    sparse_row_numbers = Genes.from_ids(map(str, range(1, 45_000, 50)))
    assert not any(sparse_row_numbers.symbols)


PIECES = [
    "TP53",
    "7157",
    "ENSG00000141510",
    "cg01",
    "_TC21",
    "|",
    "__",
    ".",
    " /// ",
    "X",
    "\u0663",
]
IDS = st.lists(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join), max_size=6, unique=True
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(IDS, IDS)
def test_any_ids_keep_their_exact_matches_and_have_symbols(first, second):
    query, target = Genes(first, {"note": first[::-1]}), Genes.from_ids(second)
    indices = match_genes(query, target).indices
    assert all(second[indices[j]] == name for j, name in enumerate(first) if name in second)
    assert len(query.symbols) == len(first)
