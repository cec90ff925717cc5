import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import microsql
from tests.support import simulate_dataset, store

METHODS = ["knn", "lda", "qda", "nbc", "rbf"]


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("roc") / "test.duckdb")
    store(warehouse, "a", simulate_dataset((50, 45), shift=0.7))
    warehouse.run("roc", methods=METHODS, settings={"replicates": 5})
    narrow = {"replicates": 5, "fractions": 0.3, "fuzzy": False}
    warehouse.run("roc", methods="knn", settings=narrow)
    return warehouse


def fit_ols(cells, terms):
    design = cells.select(
        intercept=1.0,
        inv_samples=1 / pl.col("n_train"),
        inv_significance=1 / pl.col("significance"),
        standardized=pl.col("standardized").cast(float),
        fuzzy=pl.col("fuzzy").cast(float),
    )
    return sm.OLS(cells["auc"].to_numpy(), design.select(terms).to_numpy()).fit()


@pytest.mark.parametrize(
    ("run_id", "method", "absent"),
    [*((1, method, []) for method in METHODS), (2, "knn", ["inv_samples", "fuzzy"])],
)
def test_regression_matches_statsmodels(studied, run_id, method, absent):
    where = "where run_id = ? and method = ?", [run_id, method]
    ours = studied.sql(f"from auc_regression {where[0]}", where[1])
    assert ours.filter(pl.col("estimate").is_null())["term"].to_list() == absent
    ours = ours.drop_nulls("estimate")
    fit = fit_ols(studied.sql(f"from roc_cells {where[0]}", where[1]), ours["term"].to_list())
    assert_allclose(ours["estimate"], fit.params, rtol=1e-8, atol=1e-12)
    assert_allclose(ours["std_error"], fit.bse, rtol=1e-8)
    assert_allclose(ours["p_value"], fit.pvalues, rtol=1e-8, atol=1e-300)
    assert_allclose(ours["r_squared"], fit.rsquared, rtol=1e-8)


def test_regression_on_gene_count_matches_statsmodels(studied):
    terms = ["intercept", "inv_samples", "inv_significance", "standardized", "fuzzy"]
    rows = studied.sql("from auc_by_gene_count where run_id = 1").to_dicts()
    assert len(rows) == len(METHODS)
    for row in rows:
        cells = studied.sql("from roc_cells where run_id = 1 and method = ?", [row["method"]])
        usual, fit = (
            fit_ols(cells, terms),
            fit_ols(cells.with_columns(significance="n_genes"), terms),
        )
        ours = [row[key] for key in ("estimate", "r_squared", "r_squared_by_significance")]
        assert_allclose(ours, [fit.params[2], fit.rsquared, usual.rsquared], rtol=1e-8)
        assert row["count_explains_more"] == (fit.rsquared > usual.rsquared)


def test_one_gene_count_gives_no_verdict_on_gene_counts(studied):
    run = studied.run("roc", methods="knn", settings={"replicates": 3, "gene_counts": 2})
    verdict = "select estimate, count_explains_more from auc_by_gene_count where run_id = ?"
    assert studied.sql(verdict, [run.run_id]).rows() == [(None, None)]


def test_p_value_macro_matches_scipy(studied):
    ours = studied.sql(
        """select t, df, t_p_value(t, df) as p from
        unnest([0, 0.01, -1.7, 1.74, 3, 30]::double[]) a(t), unnest([1, 4, 1891, 100000]) b(df)"""
    )
    assert_allclose(ours["p"], 2 * stats.t.sf(ours["t"].abs(), ours["df"]), rtol=1e-8)


def test_fitted_auc_follows_the_coefficients_and_flags_extrapolation(studied):
    b = studied.sql("from auc_regression where run_id = 1 and method = 'lda'")["estimate"]
    fitted = studied.sql("from fitted_auc where run_id = 1 and method = 'lda'")
    n, significance = fitted["n_train"], fitted["significance"]
    expected = b[0] + b[1] / n + b[2] / significance + fitted["standardized"].cast(float) * b[3]
    assert_allclose(fitted["auc"], np.clip(expected + fitted["fuzzy"].cast(float) * b[4], 0, 1))
    assert len(fitted) == 57 * 8
    assert (fitted["extrapolated"] == ((n < 10) | (significance == 500))).all()


def test_best_and_worst_are_the_ends_of_the_mean_fitted_auc(studied):
    setting = "where run_id = 1 and not standardized and fuzzy and significance = 50"
    order = studied.sql(f"select method from fitted_auc {setting} group by all order by avg(auc)")
    table = studied.sql(f"from best_worst_classifiers {setting} order by side, place")
    assert table["method"].to_list() == order["method"].gather([-1, -2, 0, 1]).to_list()
    assert len(studied.sql("from best_worst_classifiers where run_id = 1")) == 32


def test_published_coefficients_stand_beside_ours(studied):
    row = studied.sql(
        "from auc_regression_vs_published where (run_id, method, term) = (1, 'knn', 'intercept')"
    ).row(0, named=True)
    assert row["published_estimate"] == 0.886
    assert row["difference"] == pytest.approx(row["estimate"] - 0.886)


def test_cells_auc_is_the_udf_on_its_replicates(studied):
    gaps = studied.sql(
        """select auc - again as smoothed, mann_whitney_auc - plain as plain from roc_cells join (
            select run_id, method, train_fraction, n_genes, standardized, fuzzy,
                permutation_auc(
                    list(accuracy) filter (not permuted), list(accuracy) filter (permuted)
                ) as again,
                score_auc(list(accuracy), list(not permuted)) as plain
            from roc_replicates where run_id <= 2 group by all
        ) using (run_id, method, train_fraction, n_genes, standardized, fuzzy)"""
    )
    assert len(gaps) == 1220
    assert_allclose(gaps.to_numpy(), 0, atol=1e-9)
