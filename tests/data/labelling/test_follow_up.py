import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from microsql.data.clinical import Covariate, FollowUp
from microsql.data.labelling.options import Labelling
from microsql.data.samples import Samples
from microsql.errors import DataError, MicrosqlError
from microsql.formats.labels.additions import annotate_dataset
from microsql.formats.matrix import Hints
from microsql.formats.read import read
from microsql.outcomes.survival import HorizonOutcome, SurvivalOutcome
from microsql.resampling.splitters.permutations import permute_outcome

TIMES = [2, 5, 5, 3, 9, 9, None, 0]
EVENTS = [1, 1, 0, 0, 1, 0, 1, 1]
EARLY, LATE = "event by 5", "no event by 5"


def table(**changes):
    genes = {f"G{j}": np.random.default_rng(j).normal(size=8) for j in range(4)}
    return pl.DataFrame({"sample": list("abcdefgh"), "t": TIMES, "e": EVENTS} | genes | changes)


def read_with(frame, **changes):
    labelling = Labelling(**{"time": "t", "event": "e", "horizon": 5} | changes)
    return read(frame, None, labelling, Hints(), require_labels=True).dataset


def test_the_class_is_the_event_by_the_horizon_and_the_censored_are_kept_apart():
    dataset = read_with(table())
    assert dataset.labels == (EARLY, EARLY, LATE, None, LATE, LATE, None, EARLY)
    assert (dataset.positive, dataset.features) == (EARLY, ("G0", "G1", "G2", "G3"))
    assert dataset.select_usable().samples == tuple("abcefhd")
    assert not dataset.design.hide_outcomes().outcome.survival.is_known.any()


@pytest.mark.parametrize(
    "spellings",
    [
        ("1:DECEASED", "0:LIVING"),
        ("Dead", "alive"),
        ("TRUE", "FALSE"),
        ("1.0", "0.0"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("yes", "No"),
    ],
)
def test_the_usual_spellings_are_read(spellings):
    columns = {"t": ("1", "2,5", "3"), "e": (*spellings, "[Not Available]")}
    assert_array_equal(FollowUp("t", "e", 1).read(columns), [[1, 2.5, np.nan], [1, 0, np.nan]])


@pytest.mark.parametrize(
    ("columns", "changes", "message"),
    [
        ({"t": [-1, -2, -3, -4, *TIMES[4:]]}, {}, "negative or infinite time in 't': a, b"),
        ({"t": ["soon"] * 8}, {}, "must be numbers"),
        ({"e": [1, 2] * 4}, {}, "whether '2' in 'e' means an event"),
        ({"censored": EVENTS}, {"event": "censored"}, "either of '0', '1'"),
        ({}, {"event": "e=7"}, "has no '7'"),
        ({}, {"horizon": 50}, "No sample would be in the class 'no event by 50'"),
        ({}, {"horizon": float("nan")}, "above 0"),
        ({}, {"event": None}, "both --time and --event"),
    ],
)
def test_doubtful_follow_up_is_refused(columns, changes, message):
    with pytest.raises(MicrosqlError, match=message):
        read_with(table(**columns), **changes)


def test_other_codes_can_be_named():
    coded = read_with(table(e=[event + 1 for event in EVENTS]), event="e=2")
    assert coded.labels == read_with(table()).labels


def test_relabel_moves_the_horizon_and_a_new_label_ends_the_follow_up(warehouse):
    receipt = warehouse.ingest(table(), name="d", time="t", event="e", horizon=5)
    assert "1 censored before the horizon" in receipt.details["follow-up"]
    assert warehouse.relabel("d", horizon=2).class_counts == {"event by 2": 2, "no event by 2": 5}
    assert warehouse.sql("select time_column, horizon from datasets").row(0) == ("t", 2)
    warehouse.relabel("d", label="e")
    assert warehouse.sql("select horizon from datasets").item() is None


def test_follow_up_is_permuted_with_the_class():
    y = np.arange(20) % 2
    shuffled = permute_outcome(
        Samples(HorizonOutcome(y, 2, SurvivalOutcome(y + np.arange(20) / 100, 1.0 - y))), 0
    )
    survival = shuffled.outcome.survival
    assert (shuffled.y != y).any()
    assert_array_equal([survival.time // 1, 1 - survival.event], [shuffled.y] * 2)


def test_covariates_are_numbers_or_categories_with_gaps():
    age, status = ("61", None, "unknown", "48.5"), ("+", "-", None, "+")
    assert_array_equal(Covariate.from_cells("age", age).read(age), [61, np.nan, np.nan, 48.5])
    assert_array_equal(Covariate.from_cells("er", status).read(status), [0, 1, np.nan, 0])
    with pytest.raises(DataError, match="has numbers, but also 'old'"):
        Covariate.from_cells("age", [*map(str, range(40, 70)), "old"])
    with pytest.raises(DataError, match="must be one of 'i', 'ii', or empty, but has 'iv'"):
        Covariate.from_cells("stage", ["I", "II", "i"]).read(["IV"])


def test_a_sheet_with_later_follow_up_updates_the_classes():
    later = pl.DataFrame({"sample": list("abcdefgh"), "t": [2, 5, 5, 8, 9, 9, 1, 0]})
    labels = annotate_dataset(read_with(table()), later, None, []).labels
    assert (labels[3], labels[6]) == (LATE, EARLY)


def test_relabel_moves_between_the_three_outcomes(warehouse):
    warehouse.ingest(table(), name="d", time="t", event="e")
    changes = [
        ({}, "survival", 0),
        ({"horizon": 5}, "class", 2),
        ({"horizon": "none"}, "survival", 0),
        ({"target": "t"}, "continuous", 0),
        ({"label": "e"}, "class", 2),
        ({"time": "t", "event": "e", "horizon": 2}, "class", 2),
        ({"time": "t", "event": "e"}, "survival", 0),
    ]
    for options, *expected in changes:
        warehouse.relabel("d", **options)
        assert list(warehouse.sql("select outcome, n_classes from datasets").row(0)) == expected


def test_each_target_has_its_own_checksum():
    frame = table(u=list(range(8)))
    first, second = (
        read(frame, None, Labelling(target=name), Hints(annotations="tu"), require_labels=True)
        for name in "tu"
    )
    assert_array_equal(second.dataset.outcome.values, range(8))
    assert first.dataset.checksum != second.dataset.checksum


def test_the_unit_in_a_column_name_leaves_the_digest_as_it_was():
    follow_up = FollowUp("OS_MONTHS", "dead", 24.0)
    assert (follow_up.unit, follow_up.identity) == ("months", ("OS_MONTHS", "dead", 24.0, ()))
    assert FollowUp("OS_MONTHS", "dead", 24.0, unit="days").identity != follow_up.identity
