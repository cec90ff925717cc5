import math

import pytest

from microsql.errors import DataError
from microsql.formats.readers.signatures import Signature, parse_signatures, read_signature_file
from microsql.genes.identifiers import Genes

GENES = Genes.from_ids(["GBP5", "DUSP3", "KLF2", "TP53"])
WEIGHTS = {"GBP5": 0.5, "DUSP3": 0.5, "KLF2": -1.0}
SIGNS = {"GBP5": 1.0, "DUSP3": 1.0, "KLF2": -1.0}


def parse_text(path, text):
    path.write_text(text)
    return parse_signatures(read_signature_file(path), GENES)


@pytest.mark.parametrize(
    "text",
    [
        "gene,weight\nGBP5,0.5\nDUSP3,0.5\nKLF2,-1\n",
        "GBP5\t0.5\nDUSP3\t0.5\nKLF2\t\u22121\n",
        "symbol;p value;Coefficient\n(Intercept);;3\nGBP5;0,1;0,5\nDUSP3;0,2;0,5\nKLF2;0,3;-1\n",
        "signature,gene,weight\nsweeney,GBP5,0.5\nsweeney,DUSP3,0.5\nsweeney,KLF2,-1\n",
    ],
)
def test_weights_are_read(tmp_path, text):
    assert parse_text(tmp_path / "sweeney.csv", text) == [Signature("sweeney", WEIGHTS, False)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sweeney.csv", "gene,direction\nGBP5,up\nDUSP3,Up\nKLF2,down\n"),
        ("sweeney.csv", "up,down\nGBP5,KLF2\nDUSP3,\n"),
        ("sweeney.txt", "up\tGBP5\tDUSP3\ndown\tKLF2\n"),
        ("x.gmt", "sweeney_UP\tna\tGBP5\tDUSP3\nsweeney_DN\tna\tKLF2\n"),
    ],
)
def test_directions_are_read(tmp_path, name, text):
    assert parse_text(tmp_path / name, text) == [Signature("sweeney", SIGNS, True)]


def test_each_weight_column_is_a_signature(tmp_path):
    found = parse_text(tmp_path / "s.csv", "gene,first,second\nGBP5,1,\nKLF2,-1,2\nABSENT,,3\n")
    assert {one.name: one.weights for one in found} == {
        "first": {"GBP5": 1, "KLF2": -1},
        "second": {"KLF2": 2, "ABSENT": 3},
    }


def test_hazard_ratios_are_logged(tmp_path):
    [found] = parse_text(tmp_path / "s.csv", "gene,HR\nGBP5,2\nKLF2,0.5\n")
    assert found.weights == pytest.approx({"GBP5": math.log(2), "KLF2": -math.log(2)})


def test_mappings_are_taken():
    source = {"a": WEIGHTS, "b": {"up": ["GBP5", "DUSP3"], "down": ["KLF2"]}}
    expected = [Signature("a", WEIGHTS, False), Signature("b", SIGNS, True)]
    assert parse_signatures(read_signature_file(source), GENES) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GBP5\nKLF2\n", "has no signature"),
        ("gene,weight\nGBP5,1\nKLF2,high\n", "weight of KLF2"),
        ("gene,weight\nGBP5,1\nKLF2,\n", "weight of KLF2"),
        ("gene,weight\nGBP5,1\nGBP5,2\n", "2 weights for GBP5"),
    ],
)
def test_gene_without_one_weight_is_refused(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        parse_text(tmp_path / "s.csv", text)
