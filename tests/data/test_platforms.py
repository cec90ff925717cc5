import numpy as np
import pytest
from numpy.testing import assert_array_equal

from microsql.data.cohorts import map_class_spellings
from microsql.data.platforms import Platforms, find_best_match, list_namings
from microsql.errors import DataError
from microsql.genes.identifiers import Genes

OTHERS = [f"G{j}" for j in range(10)]


def find_shared(first, second, **first_annotations):
    sides = {"a": Genes(first, first_annotations), "b": Genes.from_ids(second)}
    return Platforms(sides).find_shared_genes(list(sides))


def test_shared_genes_are_counted_by_rule_and_exclude_controls():
    first = ["HLA-A", "ENSG00000000003.14", "SEPT9", "MARS", "AFFX-BioB-5_at", "ONLY", *OTHERS]
    second = [*OTHERS, "AFFX-BioB-5_at", "SEPTIN9", "ENSG00000000003", "HLA.A", "MARS1"]
    shared = find_shared(first, second)
    assert shared.names == ("HLA-A", "ENSG00000000003.14", "SEPT9", *OTHERS)
    assert_array_equal(shared.matches["b"].gather(np.arange(15.0)[None])[0, :3], [13, 12, 11])
    counts = {"exact": 10, "r_syntax": 1, "version": 1, "alias": 1}
    assert shared.finding.values["rule_counts"] == {"b": counts}
    assert shared.finding.values["ambiguous"] == ["MARS"]


def test_probes_are_matched_by_symbol_and_averaged_within_each_sample():
    genes = Genes(["1_at", "2_at", "3_at", "4_at"], {"symbol": ["TP53", "A /// B", "TP53", "ESR1"]})
    x = np.array([[1, 9, 3, 5], [np.nan, 9, 4, 6]])
    match = find_best_match(Genes.from_ids(["ESR1", "A", "TP53"]), list_namings(genes))
    assert_array_equal(match.to_features().gather(x), [[5, np.nan, 2], [6, np.nan, 4]])


def test_probes_are_grouped_by_a_column_of_entrez_ids():
    numbers = [str(700_000 + 7 * j) for j in range(10)]
    shared = find_shared([f"{j}_at" for j in range(20)], numbers, ENTREZ_GENE_ID=numbers * 2)
    assert shared.names == shared.annotations["ENTREZ_GENE_ID"] == tuple(numbers)
    assert_array_equal(shared.matches["a"].gather(np.arange(20.0)[None])[0], np.arange(10) + 5)


def test_replicate_probes_of_a_site_count_once_in_either_order():
    sites = [f"cg{j:08}" for j in range(10)]
    probes = [f"{site}_TC21" for site in sites] + [f"{sites[0]}_TC22"]
    for first, second in ((sites, probes), (probes, sites)):
        shared = find_shared(first, second)
        assert shared.finding.values["rule_counts"] == {"b": {"probe_suffix": 10}}


def test_mouse_and_human_cohorts_are_refused_with_the_cause():
    human = [f"RPL{j}" for j in range(3, 20)]
    with pytest.raises(DataError, match="mouse"):
        find_shared(human, [symbol.capitalize() for symbol in human])


def test_suffix_marks_a_further_probe_only_beside_the_bare_id():
    (naming,) = list_namings(Genes.from_ids(["TP53", "TP53__201746_at", "g__Blautia", "g__Dorea"]))
    assert naming.genes.features == ("TP53", "g__Blautia", "g__Dorea")


def test_class_names_join_by_case_and_by_chains_of_pairs():
    spellings = map_class_spellings(
        [["ER+", "Normal"], ["pos", "normal"], ["er=1"]], ["pos=er=1", "ER+=pos"]
    )
    assert [spellings[name] for name in ("pos", "er=1", "normal")] == ["ER+", "ER+", "Normal"]
