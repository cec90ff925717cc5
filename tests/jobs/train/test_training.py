"""`train --genes-in` gives the model that `evaluate` scored for the same list."""

import numpy as np
import polars as pl
import pytest

import microsql
from microsql.errors import DataError, SettingError
from microsql.methods.classifiers.linear import penalty_path
from tests.support import build_empty_warehouse

GENES = [f"G{j}" for j in range(800)]
QUICK = {"repeats": 1, "permutations": 0, "curve_tests": 0, "folds": 3}


def libraries(seed, n_listed=25, *, is_logged=False):
    """The signature rises as one, which is lost if it alone is to show each sample's depth."""
    rng, is_ill = np.random.default_rng(seed), np.arange(40) % 2 == 1
    levels = np.random.default_rng(0).normal(6, 1.5, 800) + rng.normal(0, 0.5, (40, 800))
    levels[is_ill, -n_listed:] += 0.7
    levels[:, -1] = -5
    counts = rng.poisson(2**levels * rng.uniform(0.3, 3, (40, 1))).astype(float)
    frame = pl.DataFrame(np.log2(counts + 1) if is_logged else counts, GENES)
    return frame.with_columns(pl.Series("class", np.where(is_ill, "ill", "well")))


@pytest.fixture
def home(tmp_path):
    (tmp_path / "test.duckdb").write_bytes(build_empty_warehouse())
    return microsql.open(tmp_path / "test.duckdb")


@pytest.mark.parametrize(("n_listed", "is_logged"), [(25, True), (110, False)])
def test_an_evaluated_signature_keeps_the_depth_of_whole_samples(home, n_listed, is_logged):
    signature, new = GENES[-n_listed:], libraries(2, n_listed, is_logged=is_logged)
    home.ingest(libraries(1, n_listed, is_logged=is_logged), name="d")
    home.train("d", name="panel", genes_in=signature)
    assert len(home.predict("panel", new.select(signature)).samples) == 40

    home.run("evaluate", datasets="d", methods="auto", settings=QUICK | {"genes_in": signature})
    assert home.sql("select auc from evaluation").item() > 0.95
    assert "run 1" in home.train("d", name="m", genes_in=signature).details["chosen"]
    assert home.predict("m", new).metrics.filter(measure="AUC")["estimate"].item() > 0.95
    assert set(home.sql("from model_coefficients").filter(model="m")["feature"]) <= set(signature)
    with pytest.raises(DataError, match="Give whole samples"):
        home.predict("m", new.select(signature))


def test_a_list_means_the_same_in_a_file_and_in_memory(home, tmp_path):
    home.ingest(libraries(1), name="d")
    home.annotate("d", pl.DataFrame({"id": GENES, "symbol": [f"SYM{gene}" for gene in GENES]}))
    symbols = [f"SYM{gene}" for gene in GENES[1:26]]
    assert "of 25 genes" in home.train("d", name="m", genes_in=symbols).details["needs"]
    (tmp_path / "other.txt").write_text("\n".join(["G1", *(f"OTHER{j}" for j in range(300))]))
    with pytest.raises(DataError, match="share"):
        home.train("d", name="accident", genes_in=tmp_path / "other.txt")


def test_a_method_that_was_scored_with_covariates_is_not_trained_without(home):
    home.ingest(libraries(1).with_columns(age=np.arange(40) + 30), name="d", annotations="age")
    home.run("evaluate", datasets="d", methods="adjusted", settings=QUICK | {"covariates": "age"})
    with pytest.raises(SettingError, match="--covariates age"):
        home.train("d", name="m")


def test_a_model_whose_solver_did_not_converge_has_a_finding(home, monkeypatch):
    home.ingest(libraries(1), name="d")
    converged = home.train("d", name="converged", method="enet")
    monkeypatch.setattr(penalty_path, "MAX_CHECK_COUNT", 0)
    stopped = home.train("d", name="stopped", method="enet")
    assert "model_not_converged" not in [finding.code for finding in converged.findings]
    assert "model_not_converged" in [finding.code for finding in stopped.findings]
