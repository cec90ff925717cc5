"""The gene set test: against limma, and its false alarms and power under each design."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.stats import spearmanr

from microsql.data.samples import Samples
from microsql.genes.gene_sets import find_representatives
from microsql.inference.linear_design import build_linear_design
from microsql.inference.set_enrichment import compute_set_enrichment, standardize_genes
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.survival import SurvivalOutcome

SAMPLE_COUNT, SET_COUNT, SET_SIZE = 60, 200, 10
MEMBERS = csr_array(np.repeat(np.eye(SET_COUNT), SET_SIZE, axis=1))
KINDS = ["class", "continuous", "survival"]


def simulate_values(rng, row_count=SAMPLE_COUNT):
    """The genes of each set have a correlation of 0.5."""
    factors = rng.normal(size=(row_count, SET_COUNT)) @ MEMBERS
    return factors + rng.normal(size=factors.shape)


def simulate_outcome(kind, signal, rng):
    if kind == "class":
        return ClassOutcome((signal > np.median(signal)).astype(np.int64), 2)
    if kind == "continuous":
        return ContinuousOutcome(np.exp(signal))
    time, end = rng.exponential(np.exp(-2 * signal)), rng.exponential(5, len(signal))
    return SurvivalOutcome(np.minimum(time, end), 1.0 * (time < end))


def run_test(x, samples):
    return compute_set_enrichment(x, MEMBERS, build_linear_design(samples))


@pytest.mark.parametrize("kind", KINDS)
def test_planted_sets_are_found_with_their_direction(kind):
    rng = np.random.default_rng(0)
    x, signal = simulate_values(rng), rng.normal(size=SAMPLE_COUNT)
    x[:, :20] += np.outer(signal, np.repeat([1.5, -1.5], SET_SIZE))
    x[rng.random(x.shape) < 0.02], x[:, 20:23] = np.nan, 7.1
    result = run_test(x, Samples(simulate_outcome(kind, signal, rng)))
    assert (result.t[-1].argmax(), result.t[-1].argmin()) == (0, 1)
    assert result.p_values[-1, :2].max() < 0.05 / SET_COUNT
    assert result.sizes[:3].tolist() == [10, 10, 7]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("role", ["groups", "batches", "covariates"])
def test_false_alarms_stay_at_the_level_only_if_the_role_is_given(kind, role):
    rng, rates = np.random.default_rng(1), []
    for _ in range(10):
        codes = np.arange(SAMPLE_COUNT) // (4 if role == "groups" else 15)
        shifts = simulate_values(rng, codes.max() + 1)[codes]
        if role == "groups":
            outcome = simulate_outcome(kind, rng.normal(size=codes.max() + 1), rng).take(codes)
        else:
            outcome = simulate_outcome(kind, codes / 2 + rng.normal(size=SAMPLE_COUNT), rng)
        roles = {role: codes}
        if role == "covariates":
            roles = {"covariates": codes[:, None] * 1.0, "n_levels": (0,)}
        x = simulate_values(rng) + 2 * shifts
        results = (run_test(x, Samples(outcome, **given)) for given in (roles, {}))
        rates.append([np.mean(result.p_values[-1] < 0.05) for result in results])
    adjusted, unadjusted = np.mean(rates, axis=0)
    assert 0.03 < adjusted < 0.065 < unadjusted


def test_paired_samples_are_compared_within_their_group():
    rng, index = np.random.default_rng(2), np.arange(SAMPLE_COUNT)
    x = simulate_values(rng) + 10 * simulate_values(rng)[index // 2]
    x[:, :SET_SIZE] += 1.5 * (index % 2)[:, None]
    p_values = run_test(x, Samples.from_classes(index % 2, 2, index // 2)).p_values[1]
    assert p_values[0] < 1e-4
    assert 0.01 < np.mean(p_values[1:] < 0.05) < 0.09


def test_random_sets_are_not_enriched_where_many_genes_differ():
    rng, y = np.random.default_rng(3), np.arange(SAMPLE_COUNT) % 2
    x = rng.normal(size=(SAMPLE_COUNT, SET_COUNT * SET_SIZE))
    x += np.outer(y, rng.normal(size=x.shape[1]))
    assert 0.01 < np.mean(run_test(x, Samples.from_classes(y, 2)).p_values[1] < 0.05) < 0.09


def test_level_set_is_not_called_down_where_most_genes_rise():
    rng, y = np.random.default_rng(4), np.arange(SAMPLE_COUNT) % 2
    x = rng.normal(size=(SAMPLE_COUNT, SET_COUNT * SET_SIZE))
    x[:, SET_SIZE:] += 2 * y[:, None]
    assert run_test(x, Samples.from_classes(y, 2)).p_values[1, 0] > 0.05


def test_outcome_that_cannot_be_estimated_has_no_p_values():
    x, y = simulate_values(np.random.default_rng(5)), np.arange(SAMPLE_COUNT) % 2
    samples, missing = Samples.from_classes(y, 2), np.full((SAMPLE_COUNT, 1), np.nan)
    for roles in ({"batches": y}, {"covariates": missing, "n_levels": (0,)}):
        assert np.isnan(run_test(x, replace(samples, **roles)).p_values).all()


def test_overlapping_sets_are_represented_by_the_first():
    sets = [range(10), range(20, 30), range(5, 15), range(10, 20), range(20, 23)]
    members = csr_array(np.array([np.isin(np.arange(30), genes) for genes in sets], float))
    assert find_representatives(members).tolist() == [0, 1, 0, 3, 1]


LIMMA_SCRIPT = """
if (!requireNamespace("limma", quietly = TRUE)) quit(status = 3)
load <- function(name) as.matrix(read.table(name))
design <- load("design"); sets <- split(1:2000, rep(1:200, each = 10))
fry <- limma::fry(load("centred"), sets, design, standardize = "none", sort = FALSE)
camera <- limma::camera(load("x"), sets, design, inter.gene.cor = NA, sort = FALSE)
signed <- function(result) ifelse(result$Direction == "Up", 1, -1) * result$PValue
write.table(cbind(signed(fry), signed(camera)), row.names = FALSE, col.names = FALSE)
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_p_values_agree_with_fry_and_camera(tmp_path):
    rng, index = np.random.default_rng(0), np.arange(SAMPLE_COUNT)
    x, batches = simulate_values(rng), index // 25
    # Where the genes differ less than by chance, no variance is added and the test is fry's.
    x -= 0.2 * np.outer(index % 2, x[1::2].mean(axis=0) - x[::2].mean(axis=0))
    design = build_linear_design(Samples.from_classes(index % 2, 2, batches=batches))
    genes = standardize_genes(x, design)
    terms = np.column_stack([np.eye(3)[batches], index % 2])
    for name, array in {"x": x.T, "centred": genes - genes.mean(axis=0), "design": terms}.items():
        np.savetxt(tmp_path / name, array)
    run = subprocess.run(
        ["Rscript", "-"], input=LIMMA_SCRIPT, text=True, capture_output=True, cwd=tmp_path
    )
    if run.returncode == 3:
        pytest.skip("limma is not installed")
    fry, camera = np.loadtxt(run.stdout.splitlines()).T
    result = compute_set_enrichment(x, MEMBERS, design)
    assert_allclose(np.sign(result.t[1]) * result.p_values[1], fry, rtol=1e-4)
    assert spearmanr(result.t[1], np.sign(camera) * -np.log(np.abs(camera))).statistic > 0.99
