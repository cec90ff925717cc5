import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from microsql import blocks
from microsql.analyses.differential_expression import tabulate_genes
from microsql.inference.moderated_t import compute_moderated_t
from microsql.methods.preparation.prepare import Logarithm, Prepare
from microsql.resampling.engine import get_full_training
from tests.support import simulate_dataset

LIMMA = """
if (!requireNamespace("limma", quietly = TRUE)) quit(status = 3)
x <- t(as.matrix(read.csv("x.csv", header = FALSE)))
class <- factor(rep(0:1, each = 6))
for (other in list(rep(1, 12), c(0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 1), rep(0:5, 2))) {
  design <- if (var(other)) model.matrix(~ class + factor(other)) else model.matrix(~ class)
  fit <- suppressWarnings(limma::eBayes(limma::lmFit(x, design)))
  table <- limma::topTable(fit, 2, Inf, sort.by = "none")
  write.table(table[c("logFC", "t", "P.Value", "adj.P.Val")], col.names = FALSE, row.names = FALSE)
}
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_the_table_is_limmas_with_batches_and_pairs(tmp_path):
    rng, dataset = np.random.default_rng(0), simulate_dataset((6, 6), 200)
    x = 8 + dataset.values * rng.lognormal(0, 0.5, 200)
    np.savetxt(tmp_path / "x.csv", x, delimiter=",")
    ran = subprocess.run(["Rscript", "-e", LIMMA], cwd=tmp_path, capture_output=True, text=True)
    if ran.returncode == 3:
        pytest.skip("needs limma")
    expected = np.loadtxt(ran.stdout.splitlines()).reshape(3, 200, 4)
    designs = [{}, {"batches": tuple("aaaabbabbbbb")}, {"groups": tuple("abcdef" * 2)}]
    for design, limmas in zip(designs, expected, strict=True):
        table = tabulate_genes(replace(dataset, values=x, **design), Logarithm("log"))
        assert_allclose(table[:, 3:].to_numpy(), limmas, rtol=1e-6)


def test_unequal_degrees_of_freedom_get_the_prior_of_limma_3_62():
    """The expected values are from pylimma 0.2.0. The legacy form differs by up to 19% here."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(12, 200)) * rng.lognormal(0, 0.1, 200)
    x[rng.random(x.shape) < 0.15] = np.nan
    design = np.column_stack([np.ones(12), np.repeat([0, 1], 6)])
    p_values = compute_moderated_t(x, design, np.array([[0.0, 1]])).p_values[0]
    assert_allclose(np.sort(p_values)[:3], [0.00315662, 0.03554544, 0.0375065], rtol=1e-4)


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    x, design = simulate_dataset((12, 12), 50).values.copy(), np.repeat(np.eye(2), 12, axis=0)
    x[0, ::7] = np.nan
    expected = compute_moderated_t(x, design, np.array([[1.0, -1]]))
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 10)
    assert_allclose(compute_moderated_t(x, design, np.array([[1.0, -1]])), expected, rtol=1e-4)


def test_noise_gives_its_share_of_small_p_values_though_patients_are_repeated():
    dataset = simulate_dataset(
        (12, 12), 4000, shift=0, groups=tuple(str(i // 3) for i in range(24))
    )
    patients = np.random.default_rng(1).normal(size=(8, 4000)).repeat(3, axis=0)
    table = tabulate_genes(replace(dataset, values=dataset.values + 2 * patients), Logarithm("log"))
    assert (table["p_value"] < 0.05).mean() == pytest.approx(0.05, abs=0.012)


def test_a_fourfold_rise_in_counts_is_a_log2_fold_change_of_two():
    rng, dataset = np.random.default_rng(0), simulate_dataset((10, 10), 600)
    means = rng.lognormal(6, 1, 600) * rng.uniform(0.5, 2, (20, 1))
    means[10:, :10] *= 4
    dataset = replace(dataset, values=rng.poisson(means).astype(float))
    changes = tabulate_genes(dataset, Prepare().choose(get_full_training(dataset)))[
        "log2_fold_change"
    ]
    assert (changes[:10].mean(), changes[10:].mean()) == pytest.approx((2, 0), abs=0.05)


def test_a_constant_gene_and_one_without_values_in_a_class_are_no_findings():
    x = np.random.default_rng(0).normal(size=(8, 20))
    x[:, 0], x[:4, 1], x[:, 2] = 0.1, np.nan, np.nan
    found = compute_moderated_t(x, np.eye(2).repeat(4, axis=0), np.array([[-1.0, 1.0]]))
    assert_allclose(found.p_values[0, :3], [1, np.nan, np.nan])
