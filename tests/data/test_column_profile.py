import numpy as np
import pytest
from numpy.testing import assert_array_equal

from microsql.data.clinical import Covariate
from microsql.data.column_profile import profile_column
from microsql.data.column_roles import get_role

AGES = [str(age) for age in range(40, 85, 3)]


@pytest.mark.parametrize(
    ("cells", "kind", "first_value"),
    [
        (["7.1", "8,5", None, "not reported"], "number", 7.1),
        (["63 years", *(f"{age} years" for age in AGES)], "number", 63),
        ([str(n) for n in range(20, 0, -1)], "order", 20),
        ([f"GSM{n}" for n in range(100, 160, 5)], "order", 100),
        (["0001-01-03", "0001-02-01 10:30:00"], "date", 3),
        (["13-Jan-0001", "01-Feb-0001"], "date", 13),
        (["<50", ">=50"] * 3, "category", 0),
        (["2+", "0", "1+", "3+"] * 3, "category", 2),
        (["ann", "bob", "cy"], "id", 0),
        (["x", "X ", None], "constant", 0),
    ],
)
def test_a_column_has_the_kind_of_its_values(cells, kind, first_value):
    profile = profile_column(cells)
    assert (profile.kind, profile.values[0]) == (kind, first_value)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((code, np.nan) for code in ("999", "-99", "-1", "9999", "999.0")),
        *((bound, 90) for bound in (">90", ">=90", "90+", "90 or older", "\u226590")),
        ("99", 99),
    ],
)
def test_codes_are_missing_and_bounds_are_numbers(cell, expected):
    cells = [cell, *AGES]
    assert_array_equal(Covariate.from_cells("age", cells).read(cells)[0], expected)


def test_a_code_is_missing_in_new_samples_though_the_training_samples_had_none():
    assert_array_equal(Covariate.from_cells("age", AGES).read(["999", "50"]), [np.nan, 50])
    assert_array_equal(Covariate("age").read(["999"]), [999])


@pytest.mark.parametrize("cells", [["-1", "0", "1"], ["20", "999", "1500", "3100"]])
def test_a_code_within_the_range_of_a_column_is_a_value(cells):
    assert_array_equal(profile_column(cells).values, list(map(float, cells)))


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("technical", ["Seq_Batch", "scan_date", "RIN", "run order", "tissue_source_site"]),
        ("clinical", ["tissue_site", "age_at_dx", "date_of_birth"]),
        ("follow_up", ["OS_MONTHS", "days_to_death", "date_of_last_follow_up"]),
        ("patient", ["USUBJID", "patient.bcr_patient_barcode", "Characteristics[individual]"]),
        (None, ["template", "number_of_case"]),
    ],
)
def test_a_name_suggests_its_role(role, names):
    assert list(map(get_role, names)) == [role] * len(names)
