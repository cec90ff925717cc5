from dataclasses import replace

import pytest

import microsql
from tests.report.reading import Page
from tests.support import build_empty_warehouse, simulate_dataset

MARKUP = "<script>$x$&amp;"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("notebook") / "w.duckdb")
    warehouse.path.write_bytes(build_empty_warehouse())
    data = simulate_dataset((6, 6))
    labels = [MARKUP + label for label in data.labels]
    receipt = warehouse.ingest(data.values, labels=labels, name="data")
    run = warehouse.run("ensemble", datasets="data", methods="knn", settings={"folds": 2})
    return {
        "receipt": receipt,
        "run": replace(run, notes=[MARKUP]),
        "model": warehouse.train("data", name="model", method="knn"),
        "prediction": warehouse.predict("model", dataset="data"),
        "figures": warehouse.figures(),
    }


@pytest.mark.parametrize("name", ["receipt", "run", "model", "prediction"])
def test_result_shows_as_tables_in_which_the_users_text_is_text(results, name):
    page = Page(results[name]._repr_html_())
    tags = {tag for tag, _ in page.elements}
    assert "table" in tags
    assert "script" not in tags
    assert MARKUP in page.text


def test_figures_show_without_pyplot(results):
    figures = results["figures"]
    assert all(figure._repr_png_().startswith(b"\x89PNG") for figure in figures.values())
    tags = [tag for tag, _ in Page(figures._repr_html_()).elements]
    assert tags.count("img") == len(figures) > 0
