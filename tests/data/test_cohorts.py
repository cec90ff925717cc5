from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from microsql.data.class_pairs import suggest_class_pairs
from microsql.data.clinical import FollowUp
from microsql.data.cohorts import map_class_spellings, stack_datasets
from microsql.data.dataset import Dataset
from microsql.errors import DataError, SettingError


def create_dataset(prefix, annotations, **roles):
    ids = (f"{prefix}1", f"{prefix}2")
    dataset = Dataset(np.zeros((2, 1)), ids, ("g",), (None, None), None, annotations)
    return replace(dataset, **roles)


def stack(**datasets):
    return stack_datasets(datasets, np.zeros((2 * len(datasets), 1)), ("g",))


def test_targets_in_different_columns_are_pooled():
    pooled = stack(
        a=create_dataset("a", {"age": ("30", "41.5")}, target="age"),
        b=create_dataset("b", {"years": ("7,5", None), "age": ("1", "2")}, target="years"),
        c=create_dataset("c", {}),
    )
    assert_array_equal(pooled.outcome.values, [30, 41.5, 7.5, np.nan, np.nan, np.nan])
    assert pooled.cohorts == ("a", "a", "b", "b", "c", "c")


def test_follow_up_in_different_columns_and_codes_is_pooled():
    pooled = stack(
        a=create_dataset(
            "a", {"t": ("3", "9"), "e": ("1", "0")}, follow_up=FollowUp("t", "e", None)
        ),
        b=create_dataset(
            "b", {"os": ("5", "6"), "e": ("x", "y")}, follow_up=FollowUp("os", "e", None, ("y",))
        ),
    )
    assert_array_equal(pooled.outcome.time, [3, 9, 5, 6])
    assert_array_equal(pooled.outcome.event, [1, 0, 0, 1])


def test_different_outcome_kinds_are_refused():
    continuous = create_dataset("a", {"age": ("30", "41")}, target="age")
    with pytest.raises(DataError, match="a has a continuous outcome, b has a class"):
        stack(a=continuous, b=create_dataset("b", {}, labels=("x", "y")))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("responder/non_responder", "CR/PD"),
        ("Responder/NonResponder", "sensitive/resistant"),
        ("pCR/RD", "response/no response"),
        ("ER+/ER-", "positive/negative"),
        ("ER pos/ER neg", "ERpos/ERneg"),
        ("tumour/normal", "case/control"),
        ("Tumor/adjacent normal", "cancer/non-cancer"),
        ("recurrence/none", "relapse/relapse-free"),
        ("dead/alive", "DECEASED/LIVING"),
        ("MUT/WT", "mutant/wild_type"),
        ("female/male", "F/M"),
        ("t(8;21)/inv(16)", "t8_21/inv16"),
    ],
)
def test_suggested_pairs_have_the_same_meaning(first, second):
    first, second = first.split("/"), second.split("/")
    expected = {f"{a}={b}" for a, b in zip(first, second, strict=True)}
    assert set(suggest_class_pairs(sorted(first), sorted(second))) == expected


@pytest.mark.parametrize(
    "second", ["A/B", "0/1", "yes/no", "high/low", "good/poor", "dead/alive", "MSI/MSS"]
)
def test_no_pair_is_suggested_where_the_names_do_not_settle_it(second):
    assert suggest_class_pairs(["non_responder", "responder"], second.split("/")) == []


def test_pairs_may_not_join_two_classes_of_one_cohort():
    with pytest.raises(SettingError, match="'case' and 'control'"):
        map_class_spellings([["case", "control"], ["alive", "dead"]], ["case=dead", "control=dead"])


def test_pairs_may_equate_horizons_only_by_a_change_of_unit():
    months, years, shorter = ([f"event by {horizon}"] for horizon in (60, 5, 24))
    assert map_class_spellings([months, years], ["event by 60=event by 5"])[years[0]] == months[0]
    with pytest.raises(SettingError, match="horizons"):
        map_class_spellings([months, shorter], ["event by 60=event by 24"])
