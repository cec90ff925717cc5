import pytest

import microsql
from tests.studies.test_outcomes import OUTCOMES, QUICK, simulate_frame
from tests.support import build_empty_warehouse


@pytest.fixture(scope="session", params=OUTCOMES)
def outcome_warehouse(request, tmp_path_factory):
    """The outcome's kind, and a warehouse with runs of `evaluate`, `validate` and `predict`."""
    kind, path = request.param, tmp_path_factory.mktemp(request.param) / "test.duckdb"
    path.write_bytes(build_empty_warehouse())
    warehouse, unused = microsql.open(path), ["dose"] if kind == "survival" else ["months", "dead"]
    for seed, name in enumerate("ab"):
        frame = simulate_frame(seed).drop(unused)
        warehouse.ingest(frame, name=name, annotations="age", samples_in="rows", **OUTCOMES[kind])
    settings = QUICK | {"covariates": "age", "curve_tests": 1}
    warehouse.run("evaluate", datasets="a", methods=["auto", "enet"], settings=settings)
    warehouse.run("validate", settings={"folds": 2})
    warehouse.train("a", name="model")
    warehouse.predict("model", dataset="b")
    return kind, warehouse
