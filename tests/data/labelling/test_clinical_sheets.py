"""Outcomes as portals and trial databases export them."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from microsql.data.labelling.options import Labelling
from microsql.data.time_units import align_follow_up
from microsql.errors import DataError
from microsql.formats.matrix import Hints
from microsql.formats.read import read

IDS = [f"TCGA-AB-{1000 + index}" for index in range(24)]
DAYS, EVENT = 100 * np.arange(1, 25), np.arange(24) % 2


def read_outcome(sheet, samples=IDS, **options):
    values = np.random.default_rng(0).normal(size=(len(samples), 3))
    matrix = pl.DataFrame({"sample": samples}).hstack(pl.DataFrame(values, orient="row"))
    sheet = pl.DataFrame({"patient": IDS} | sheet, nan_to_null=True)
    return read(matrix, sheet, Labelling(**options), Hints(), require_labels=True).dataset


def assert_follow_up(dataset, time=DAYS):
    assert_allclose([dataset.outcome.time, dataset.outcome.event], [time, EVENT])


def keep_where(condition, values=DAYS):
    return np.where(condition, values, np.nan)


@pytest.mark.parametrize("time", ["days_to_death", "days_to_last_follow_up", "both", "reversed"])
def test_a_time_that_is_split_by_status_is_joined(time):
    """Half of those who died also have an earlier last visit."""
    visit = keep_where(np.arange(24) % 4 != 1, DAYS - 50 * EVENT)
    sheet = {"days_to_death": keep_where(EVENT), "days_to_last_follow_up": visit}
    time = {"both": ",".join(sheet), "reversed": ",".join(reversed(sheet))}.get(time, time)
    assert_follow_up(read_outcome(sheet | {"dead": EVENT}, time=time, event="dead"))


def test_an_event_has_its_own_time_though_follow_up_went_on():
    sheet = {"last": DAYS + 500 * EVENT, "relapse_day": keep_where(EVENT), "relapse": EVENT}
    assert_follow_up(read_outcome(sheet, time="last,relapse_day", event="relapse"))


@pytest.mark.parametrize("is_kept", [EVENT == 1, (EVENT == 0) | (DAYS > 1600)])
def test_missing_times_that_follow_the_status_are_refused(is_kept):
    with pytest.raises(DataError, match="missing times follow the event status"):
        read_outcome({"t": keep_where(is_kept), "e": EVENT}, time="t", event="e")


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%Y"])
def test_start_and_end_dates_give_the_time(date_format):
    start = np.datetime64("2010-01-01") + 7 * np.arange(24)
    sheet = {
        name: pl.Series(dates).dt.strftime(date_format)
        for name, dates in (("end", start + DAYS), ("surgery", start))
    }
    options = {"time": "end,surgery", "event": "e", "time_unit": "years"}
    assert_follow_up(read_outcome(sheet | {"e": EVENT}, **options), DAYS / 365.25)


def test_dates_that_may_have_either_order_are_refused():
    sheet = {"a": ["01/02/2010", "02/02/2010"] * 12, "b": ["03/04/2012"] * 24, "e": EVENT}
    with pytest.raises(DataError, match="the day or the month first"):
        read_outcome(sheet, time="a,b", event="e")


@pytest.mark.parametrize("is_status_by_visit", [True, False])
def test_several_visits_give_the_first_event_or_the_last_visit(is_status_by_visit):
    earlier, later = (EVENT * 0, DAYS + 9 * EVENT) if is_status_by_visit else (EVENT, DAYS)
    sheet = {"t": [*later, *DAYS, *DAYS // 2], "e": [*EVENT, *EVENT, *earlier]}
    assert_follow_up(read_outcome(sheet | {"patient": IDS * 3}, time="t", event="e"))


@pytest.mark.parametrize(
    ("name", "is_inverted"),
    [
        *(
            (name, True)
            for name in ("survived", "relapse_free", "Alive", "EventFree", "no_relapse")
        ),
        *((name, False) for name in ("relapse", "OS", "relapse_free_survival_event")),
    ],
)
def test_a_one_under_the_absence_of_the_event_is_no_event(name, is_inverted):
    assert_follow_up(read_outcome({"t": DAYS, name: EVENT ^ is_inverted}, time="t", event=name))


def test_invalid_times_and_codes_leave_samples_without_an_outcome():
    times = ["-3", "-Inf", "99999", *map(str, DAYS[3:])]
    dataset = read_outcome({"t": times, "e": EVENT}, time="t", event="e")
    assert dataset.select_labelled().samples == tuple(IDS[3:])
    ages = read_outcome({"age": [999, *range(41, 64)]}, target="age")
    assert_array_equal(ages.outcome.values, [np.nan, *range(41, 64)])
    assert ages.sample_annotations["age"][0] == "999"


def test_a_numeric_label_is_refused_with_the_option_for_it():
    with pytest.raises(DataError, match="--target age"):
        read_outcome({"age": [*range(40, 52), *range(47, 59)]}, label="age")


@pytest.mark.parametrize("options", [{"time": "t", "event": "e"}, {"label": "e"}, {"target": "t"}])
def test_normal_tissue_does_not_get_the_patients_outcome(options):
    samples = [f"{patient}-01A" for patient in IDS] + [f"{patient}-11A" for patient in IDS[:4]]
    dataset = read_outcome({"t": DAYS, "e": EVENT}, samples, **options)
    assert dataset.select_labelled().samples == tuple(samples[:24])


def test_normal_tissue_keeps_a_label_of_its_own():
    samples = [f"{patient}-{code}" for patient in IDS[:12] for code in ("01", "11")]
    dataset = read_outcome({"patient": samples, "class": ["T", "N"] * 12}, samples)
    assert dataset.class_counts == {"N": 12, "T": 12}


@pytest.mark.parametrize(
    ("patients", "group_count"),
    [
        ([f"{number}{tissue}" for number in range(12) for tissue in "AB"], 12),
        ([f"TCGA-AB-A{number:02}{letter}" for number in range(12) for letter in "AB"], 24),
        ([f"X{index // 12}{chr(65 + index % 12)}" for index in range(24)], 24),
    ],
)
def test_a_last_letter_is_dropped_only_where_it_marks_the_tissue(patients, group_count):
    dataset = read_outcome({"patient": patients, "id": IDS, "class": EVENT})
    assert len(set(dataset.groups or dataset.samples)) == group_count


@pytest.mark.parametrize("horizons", [(None, None), (730, 24)])
def test_cohorts_get_the_unit_and_classes_of_the_first(horizons):
    columns = {"os_days": DAYS, "os_months": DAYS / 30.4375}
    cohorts = {
        name: read_outcome({name: times, "e": EVENT}, time=name, event="e", horizon=horizon)
        for (name, times), horizon in zip(columns.items(), horizons, strict=True)
    }
    first, second = align_follow_up(cohorts).values()
    assert (second.follow_up, second.labels) == (first.follow_up, cohorts["os_days"].labels)
    assert_allclose(second.follow_up.read(second.sample_annotations)[0], DAYS, rtol=1e-3)


@pytest.mark.parametrize(
    ("horizons", "message"), [((None, None), "units may differ"), ((730, 24), "horizons .* differ")]
)
def test_cohorts_in_unknown_units_that_differ_are_refused(horizons, message):
    cohorts = {
        name: read_outcome({"t": DAYS / divisor, "e": EVENT}, time="t", event="e", horizon=horizon)
        for name, divisor, horizon in zip("ab", (1, 30), horizons, strict=True)
    }
    with pytest.raises(DataError, match=message):
        align_follow_up(cohorts)


def test_a_filter_takes_values_with_commas():
    dataset = read_outcome({"site": ["Boston, MA", "Leeds", "York"] * 8, "class": EVENT})
    assert len(dataset.filter_samples("site", ["Boston, MA,York"]).samples) == 16


def test_a_named_target_shows_that_the_samples_are_rows():
    values = np.random.default_rng(0).normal(size=(24, 30))
    frame = pl.DataFrame(values, orient="row").with_columns(sample=pl.Series(IDS), dose=DAYS / 7)
    dataset = read(frame, None, Labelling(target="dose"), Hints(), require_labels=True).dataset
    assert dataset.values.shape == (24, 30)


def test_days_with_a_point_between_thousands_are_refused():
    days = [f"{day:,}".replace(",", ".") for day in DAYS]
    with pytest.raises(DataError, match="may separate thousands"):
        read_outcome({"t": days, "e": EVENT}, time="t", event="e")
    assert_follow_up(read_outcome({"t": DAYS / 1000, "e": EVENT}, time="t", event="e"), DAYS / 1000)


def test_a_transposed_sheet_is_joined_by_the_patient_in_each_barcode():
    rows = {"field": ["admin.code", "patient.bcr_patient_barcode", "patient.dead"]}
    rows |= {f"c{n}": ["x", patient.lower(), str(EVENT[n])] for n, patient in enumerate(IDS)}
    matrix = pl.DataFrame({"sample": [f"{one}-01A" for one in IDS], "G1": DAYS / 7, "G2": DAYS / 9})
    reading = read(
        matrix, pl.DataFrame(rows), Labelling("patient.dead"), Hints(), require_labels=True
    )
    assert_array_equal(reading.dataset.codes, EVENT)
