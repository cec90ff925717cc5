import pytest

from microsql.errors import MAX_LISTED_NAMES, make_unknown_name_error


@pytest.mark.parametrize(
    ("name", "meant"),
    [("LIVER", "liver"), ("livre", "liver"), ("gse28", "GSE285754_series_matrix")],
)
def test_unknown_name_error_suggests_close_match(name, meant):
    error = make_unknown_name_error("data set", name, ["liver", "GSE285754_series_matrix"])
    assert f"Did you mean {meant!r}?" in str(error)


def test_long_list_of_known_names_is_cut():
    error = make_unknown_name_error("value", "", map(str, range(1000)))
    assert str(error).endswith(f" and {1000 - MAX_LISTED_NAMES} more.")
    assert "Did you mean" not in str(error)
