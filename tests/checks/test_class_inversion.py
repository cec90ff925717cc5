import pytest

from benchmarks.common import run_in_memory
from microsql.studies.validate import ValidateStudy
from tests.cohorts import simulate_lab
from tests.support import read_findings, store


@pytest.mark.parametrize(
    ("pairs", "expected"), [(("ill=A", "well=B"), ["a", "b"]), (("ill=B", "well=A"), [])]
)
def test_swapped_class_pairs_are_named(pairs, expected):
    cohorts = {"a": simulate_lab(1), "b": simulate_lab(2, names=("A", "B"))}
    findings = run_in_memory(ValidateStudy((), {"same_class": pairs}), cohorts)["findings"]
    assert findings.filter(code="likely_inversion")["subject"].to_list() == expected


def test_predict_names_swapped_class_pairs(warehouse):
    store(warehouse, "a", simulate_lab(1))
    store(warehouse, "b", simulate_lab(2, names=("A", "B")))
    warehouse.train("a", name="model", portable=True)
    warehouse.predict("model", dataset="b", same_class=["ill=A", "well=B"])
    assert read_findings(warehouse)["likely_inversion"]["subject"] == "b"
