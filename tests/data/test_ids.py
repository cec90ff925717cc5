"""Matching ids that programs have spelled differently."""

import pytest

from microsql.data.ids import match_ids, strip_copy_suffix


@pytest.mark.parametrize(
    ("ids", "known", "rule"),
    [
        ("007 07 7", "007 07 7", "exactly"),
        ("X001 X002 X010", "1.0 2.0 10.0", "as numbers"),
        ("x1a B.1 b.2", "1A b-1 B_2", "as R rewrites names"),
        ("d/a.1.bam d/A.2.sorted.bam e\\7.bam", "a-1 a-2 007", "by file name"),
        ("X.d.S.1.x.bam X.d.S.10.x.bam", "s-1 s-10", "by the id inside the name"),
        (
            "TCGA.AA.0001.01A.11R TCGA.AA.0001.11A.11R TCGA.AA.0002.01B",
            "TCGA-AA-0001-01 TCGA-AA-0001-11 tcga-aa-0002",
            "by the id inside the name",
        ),
        ("GSM11 GSM1", "GSM11_a.CEL.gz GSM1_b.CEL.gz", "as a part of a longer id"),
    ],
)
def test_rules_combine(ids, known, rule):
    n = len(ids.split())
    matching = match_ids(ids.split(), [*known.split()[::-1], None, "other"])
    assert matching.positions == list(range(n))[::-1]
    assert matching.summary == f"{n} {rule}"


@pytest.mark.parametrize(
    ("ids", "known"),
    [
        ("P1.tumor S1 1.5", "P1.normal S10 2"),
    ],
)
def test_other_ids_do_not_match(ids, known):
    matching = match_ids(ids.split(), known.split())
    assert (matching.n_matched, matching.ambiguous) == (0, [])


def test_an_id_that_fits_several_ways_gets_no_match():
    matching = match_ids(["A", "B", "B", "c-1", "D", "E"], [*"AABE", "c.1", "c_1"])
    assert matching.positions == [None] * 5 + [3]
    assert matching.ambiguous == ["A", "B", "B", "c-1"]


def test_copies_may_share_a_known_id_when_that_is_asked():
    ids = [strip_copy_suffix(name) for name in ("B", "B__2")]
    assert match_ids(ids, ["A", "B"], shared=True).positions == [1, 1]


def test_a_patient_serves_all_samples_that_have_no_id_of_their_own():
    ids = ["P1_pre", "P1_post", "P2_pre_L1", "S3", "S3_2", "P4_vs_P5"]
    matching = match_ids(ids, ["P1", "P2", "P2_pre", "S3", "P4", "P5"])
    assert matching.positions == [0, 0, 2, 3, None, None]
    assert matching.ambiguous == ["P4_vs_P5"]
