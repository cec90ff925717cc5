"""Reports on survival and continuous outcomes."""

import re

import pytest
from numpy.testing import assert_allclose

from tests.report.reading import measure_overflow, render_without_figures

EVALUATE, VALIDATE, PREDICT = 1, 2, 3
COMMON_FIGURES = {
    EVALUATE: {
        "leaderboard",
        "learning-curve",
        "added-value",
        "permutation-null",
        "gene-stability",
        "volcano",
        "pca",
    },
    VALIDATE: {"cohort-matrix", "forest", "adjustment", "agreeing-genes"},
    PREDICT: {"forest"},
}
SURVIVAL_FIGURES = {
    EVALUATE: {"survival", "survival-calibration"},
    VALIDATE: {"survival-1", "survival-2"},
    PREDICT: {"survival-1"},
}


@pytest.mark.parametrize("run", COMMON_FIGURES)
def test_each_study_has_the_figures_of_its_outcome(outcome_warehouse, run):
    kind, warehouse = outcome_warehouse
    figures = warehouse.figures(run)
    own = SURVIVAL_FIGURES[run] if kind == "survival" else {"observed-and-predicted"}
    assert COMMON_FIGURES[run] | own <= set(figures)
    assert not {"roc-curves", "confusion-matrix", "sample-errors"} & set(figures)
    for name in own:
        assert measure_overflow(figures[name]) < 0.01, name
        assert ("months" if kind == "survival" else "dose") in figures[name].axes[0].get_xlabel()


def test_figure_data_match_the_views(outcome_warehouse):
    kind, warehouse = outcome_warehouse
    data, metric = warehouse.figure_data(EVALUATE), "c_index" if kind == "survival" else "r2"
    expected = warehouse.sql("from method_intervals order by method")[metric]
    assert_allclose(data["leaderboard"].sort("method")[metric], expected)
    if kind == "continuous":
        rows = warehouse.sql("from outcome_predictions where is_selected order by sample")
        residuals = rows["observed"] - rows["predicted"]
        assert_allclose(data["observed-and-predicted"]["residual"], residuals, atol=1e-8)


@pytest.mark.parametrize("run", COMMON_FIGURES)
def test_methods_describe_and_cite_only_what_ran(outcome_warehouse, run):
    kind, warehouse = outcome_warehouse
    methods = render_without_figures(warehouse, run).methods
    assert ("Harrell FE" in methods) == (kind == "survival")
    assert ("RMSE" in methods) == (kind == "continuous")
    assert ("Zou H" in methods) == ("Smyth GK. Linear" in methods) == (run == EVALUATE)
    assert not [word for word in ("balanced accuracy", "DeLong", "Breiman") if word in methods]


@pytest.mark.parametrize("run", COMMON_FIGURES)
def test_checklist_points_to_the_numbered_tables(outcome_warehouse, run):
    page = render_without_figures(outcome_warehouse[1], run)
    for topic, title in {
        "Flow of participants": "Flow of samples",
        "Data sharing": "Inputs",
    }.items():
        [number] = re.findall(rf"{topic} Table (\d+)", page.text)
        assert f"Table {number}. {title}." in page.text
    assert "Baseline characteristics" in page.text
    assert ("Univariable and multivariable" in page.text) == (run == EVALUATE)
