from dataclasses import replace

import polars as pl
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose

import microsql
from microsql.report.document import read_document
from microsql.report.drawing import draw_chart
from tests.report.reading import Page, measure_overflow, render_without_figures
from tests.support import simulate_dataset, store

CLASSES = [
    r"$x^2$ \frac{$",
    "<script>alert(1)</script>",
    "=HYPERLINK(A1)",
    "_first",
    "Acute lymphoblastic leukaemia, subtype 1, at first relapse after therapy",
    "Acute lymphoblastic leukaemia, subtype 2, at first relapse after therapy",
    "急性白血病",
    "a\x1b[31mb\nc",
    "Müller & Söhne",
    "W" * 40,
]
QUICK = {"folds": 3, "repeats": 1, "permutations": 5, "curve_tests": 1, "genes": [5, 20]}
FIGURES = [
    *("roc-curves", "confusion-matrix", "precision-and-calibration", "decision-curve"),
    *("leaderboard", "gene-count"),
    "permutation-null",
    *("learning-curve", "gene-stability", "gene-levels", "volcano", "sample-errors", "pca"),
]


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("evaluate") / "test.duckdb")
    plain = simulate_dataset((6,) * 10, shift=2)
    hostile = replace(
        plain,
        labels=tuple(CLASSES[code] for code in plain.codes),
        features=tuple(f"@$a_b$ <i>{'long ' * 12}{name}" for name in plain.features),
        samples=tuple(f"+<img src=x>{name}" for name in plain.samples),
    )
    store(warehouse, "<b>$ten$</b>", hostile)
    warehouse.run("evaluate", methods=["knn", "nsc"], settings=QUICK)
    return warehouse


@pytest.fixture(scope="module")
def page(studied):
    return Page(studied.report())


def test_the_answer_comes_first_and_then_every_figure(studied, page):
    assert page.figures == FIGURES
    headline = studied.sql("from evaluation_answer order by position")["sentence"][0]
    assert page.text.index(headline) < page.text.index("Table 1.") < page.text.index("Figure 1.")
    assert "stratified 3-fold" in page.methods
    assert "5 permutations" in page.methods


def test_page_is_the_same_without_a_second_process(studied, page, monkeypatch, tmp_path):
    monkeypatch.setattr("microsql.report.worker.count_allocated_cores", lambda: 1)
    alone = Page(studied.report(out=tmp_path / "page.html"))
    assert (alone.elements, alone.text) == (page.elements, page.text)


def test_names_stay_text_in_the_page(page):
    assert not {"script", "img", "i"} & {tag for tag, _ in page.elements}
    assert "<b>$ten$</b>" in page.text
    assert "\x1b" not in page.text
    assert page.texts.count(CLASSES[1]) > 3


def test_ten_long_names_fit_and_are_not_read_as_mathematics(studied):
    figures = studied.figures()
    for name, figure in figures.items():
        assert measure_overflow(figure) < 0.01, name
        assert not [t for t in figure.findobj(Text) if "$" in t.get_text() and t.get_parse_math()]
    legend = [text.get_text() for text in figures["pca"].legends[0].get_texts()]
    assert len(set(legend)) == 10
    assert {CLASSES[0], "_first"} < set(legend)


def test_the_error_map_agrees_with_the_samples_error_rates(studied):
    cells = studied.figure_data()["sample-errors"]
    ours = cells.group_by("sample").agg(pl.mean("error_rate")).sort("sample")
    assert_allclose(
        ours["error_rate"], studied.sql("from sample_errors order by sample")["error_rate"]
    )


def test_what_a_run_skipped_is_left_out(warehouse):
    store(warehouse, "a", simulate_dataset((6, 6), groups=tuple(f"p{i // 2}" for i in range(12))))
    bare = {"leave_one_out": True, "permutations": 0, "curve_tests": 0}
    warehouse.run("evaluate", methods="standardize+knn", settings=bare)
    page = render_without_figures(warehouse)
    assert page.figures == [
        "confusion-matrix",
        "precision-and-calibration",
        "decision-curve",
        "leaderboard",
        "volcano",
        "sample-errors",
        "pca",
    ]
    assert " no ROC curves" in page.text
    assert "leave-one-out cross-validation (a group was left out as a whole)" in page.methods
    assert "power law" not in page.methods
    assert "permutations of" not in page.methods


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """The report on noise, and on a clear signal."""
    warehouse = microsql.open(tmp_path_factory.mktemp("pair") / "test.duckdb")
    store(warehouse, "a/.", simulate_dataset(shift=0))
    store(warehouse, "a/..", replace(simulate_dataset(shift=3), positive_class="c0"))
    warehouse.run("evaluate", methods="knn", settings=QUICK)
    return warehouse, read_document(warehouse._file, None)


def test_each_data_set_has_figures_of_its_own_for_its_positive_class(pair):
    warehouse, document = pair
    overview = document.sections[0].parts[0].cells
    accuracies = warehouse.sql("from evaluation order by dataset")["accuracy"]
    assert [cell[:4] for cell in overview["Accuracy"]] == [f"{one:.2f}" for one in accuracies]
    numbers = {chart.name: chart.data for chart in document.charts}
    assert list(numbers) == [f"{number}-a_-{name}" for number in (1, 2) for name in FIGURES]
    assert [set(numbers[f"{number}-a_-roc-curves"]["class"]) for number in (1, 2)] == [
        {"c1"},
        {"c0"},
    ]


@pytest.mark.parametrize(("number", "is_noise"), [(1, True), (2, False)])
def test_a_result_at_chance_does_not_look_like_a_finding(pair, number, is_noise):
    _, document = pair
    paragraphs = [part for part in document.sections[number].parts if isinstance(part, str)]
    assert any("these genes may be noise" in text for text in paragraphs) == is_noise
    charts = {chart.name: chart for chart in document.charts}
    [legend] = draw_chart(document, charts[f"{number}-a_-gene-count"]).legends
    assert ("chance" in [entry.get_text() for entry in legend.get_texts()]) == is_noise
    assert charts[f"{number}-a_-learning-curve"].title == "Learning curve of kNN, 5 genes"
