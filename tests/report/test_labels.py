import numpy as np

from microsql.report.labels import ROOM, measure_text_width, shorten_labels
from microsql.report.marks import space_positions
from microsql.report.style import get_line_style


def test_short_names_are_kept_and_long_ones_fit():
    short, *long = shorten_labels(["tumour", "W" * 100, "a long name " * 20 + "end"])
    assert short == "tumour"
    assert all(0.8 * ROOM < measure_text_width(label) <= ROOM for label in long)
    assert long[1].startswith("a long")
    assert long[1].endswith("end")


def test_names_that_differ_only_in_the_middle_show_the_difference():
    names = [
        f"Acute lymphoblastic leukaemia, subtype {n}, at first relapse, untreated" for n in "12"
    ]
    first, second, again = shorten_labels([*names, names[0]])
    assert "type 1" in first
    assert "type 2" in second
    assert again == first


def test_colliding_labels_are_numbered():
    assert shorten_labels(["a b", "a\nb"]) == ["a b (1)", "a b (2)"]


def test_fourteen_curves_differ_even_in_two_of_colour_dash_and_marker():
    looks = [(s["color"], s["linestyle"], s["marker"]) for s in map(get_line_style, range(14))]
    assert len({look[:2] for look in looks}) == len({look[::2] for look in looks}) == 14


def test_crowded_names_keep_their_order_and_stay_apart_and_inside():
    wanted = np.array([1.0, 0.2, 0.99, 0.98, 0.5])
    places = space_positions(wanted, 0.1, 0, 1)
    np.testing.assert_allclose(places, [1.0, 0.2, 0.9, 0.8, 0.5])
