from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from microsql.inference.gene_effects import estimate_gene_effects
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.preparation.size_factors import compute_size_factors
from microsql.resampling.engine import get_full_training
from microsql.studies.ensemble import EnsembleStudy
from tests.support import simulate_dataset, store

RNG = np.random.default_rng(0)
MEANS = np.exp(np.r_[np.full(8, 10.0), RNG.normal(4, 1.5, 2992)])
DEPTHS = np.exp(RNG.normal(0, 0.5, (40, 1)))
RISE = np.where((np.arange(40)[:, None] >= 20) & (np.arange(3000) < 8), 4, 1)
COUNTS = RNG.poisson(MEANS * DEPTHS * RISE * RNG.gamma(10, 0.1, RISE.shape)).astype(float)
DATA = replace(simulate_dataset((20, 20), 3000), values=COUNTS)


def relative(factors):
    return np.log(factors) - np.log(factors).mean()


def test_size_factors_are_the_depths_and_the_usual_medians_of_ratios():
    found = relative(compute_size_factors(COUNTS, COUNTS[0]))
    assert_allclose(found, relative(DEPTHS[:, 0]), atol=0.04)
    logs = np.log(COUNTS[:, COUNTS.min(axis=0) > 0])
    to_geometric_means = np.exp(np.median(logs - logs.mean(axis=0), axis=1))
    assert_allclose(found, relative(to_geometric_means), atol=0.04)


def test_missing_values_and_empty_samples_do_no_harm():
    x = np.array([np.where(np.arange(3000) % 3, np.nan, 2 * COUNTS[0]), np.zeros(3000)])
    assert_allclose(compute_size_factors(x, COUNTS[0]), [2, 1])


@pytest.mark.parametrize("x", [COUNTS, 1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True)])
def test_a_few_abundant_genes_do_not_move_the_others(x):
    prepared = Prepare().choose(get_full_training(replace(DATA, values=x))).apply(x)
    significant = (
        estimate_gene_effects(prepared - prepared.mean(axis=0), DATA.codes, None).fdr < 0.05
    )
    assert significant[:8].all()
    assert significant[8:].sum() <= 3


def test_the_papers_studies_do_not_learn_depth(warehouse):
    deeper = RNG.poisson(MEANS[8:108] * (1 + 2 * DATA.codes[:, None])).astype(float)
    data = replace(simulate_dataset((20, 20), 100), values=deeper)
    assert all(one.starts_with(Prepare) for one in EnsembleStudy().build_pipelines(data).values())
    store(warehouse, "counts", data)
    warehouse.run("roc", methods=["knn"], settings={"replicates": 4, "fractions": [0.5]})
    assert warehouse.sql("select avg(accuracy) from roc_replicates where not permuted").item() < 0.7
