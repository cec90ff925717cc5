import pytest

from microsql.genes.controls import is_control


@pytest.mark.parametrize(
    "name", ["POS_A(128)", "LIG_POS_A", "LIG_NEG_B", "cel-miR-248|0", "osa-miR414|0", "NEG_8"]
)
def test_nanostring_control_probes_are_recognized(name):
    assert is_control(name)


@pytest.mark.parametrize("name", ["POSTN", "NEGR1", "LIG1", "hsa-miR-21-5p"])
def test_genes_with_similar_names_are_not_controls(name):
    assert not is_control(name)
