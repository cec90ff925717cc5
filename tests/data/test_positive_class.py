import pytest

from microsql.data.positive_class import infer_positive_class

PAIRS = """ASD/CON, DOD/NED, post/pre,
cancer/paracancerous, Recurrence/Recurrence-free, tumor/normal, ER+/ER-, ERpos/ERneg,
relapse/non-relapse, failure/survivor, AML/ALL, HCC/peritumoral, Tumour/TumourFree, high/low,
affected/unaffected, symptomatic/asymptomatic, metastasis/primary tumor, DECEASED/LIVING, 1/0,
non-small cell/normal, responder/non_responder, LUAD/adjacent tissue, case/unrelated, MUT/WT"""


@pytest.mark.parametrize("pair", PAIRS.split(","))
def test_the_disease_or_the_event_is_positive(pair):
    classes = pair.strip().split("/")
    assert infer_positive_class(sorted(classes)) == classes[0]
