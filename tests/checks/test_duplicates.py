from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from microsql.checks.duplicates import RIDGE, compute_similarities, link_duplicates
from microsql.checks.patient_groups import find_shared_patients
from microsql.models.input_checks.fingerprints import hash_rows, match_hashes
from tests.support import simulate_dataset, store


def simulate_values(seed, sample_count, gene_count):
    """Log-scale values with three latent factors."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(sample_count, 3)) @ rng.normal(0, 0.5, (3, gene_count))
    return rng.normal(8, 2, gene_count) + factors + rng.normal(size=factors.shape)


def find_pairs(*matrices):
    return np.argwhere(link_duplicates(compute_similarities(*matrices))).tolist()


def match_rows(known, new):
    return match_hashes(hash_rows(new), hash_rows(known)).tolist()


def test_whitened_similarities_equal_the_normalised_ridge_hat_matrix():
    plain, whitened = compute_similarities(simulate_values(0, 30, 300))
    gram = np.nan_to_num(plain, nan=1.0)
    hat = gram @ np.linalg.inv(gram + RIDGE * np.eye(30))
    expected = hat / np.sqrt(np.outer(np.diag(hat), np.diag(hat)))
    np.fill_diagonal(expected, np.nan)
    assert_allclose(whitened, expected, atol=1e-9)


@pytest.mark.parametrize("gene_count", [12, 40, 400])
def test_distinct_patients_are_rarely_linked(gene_count):
    assert sum(bool(find_pairs(simulate_values(k, 60, gene_count))) for k in range(50)) <= 2


@pytest.mark.parametrize("gene_count", [12, 40, 400])
def test_a_rescaled_copy_is_linked(gene_count):
    x = 2 ** simulate_values(0, 40, gene_count)
    assert find_pairs(np.vstack([x, 1.01 * x[4]])) == [[4, 40], [40, 4]]


def test_ties_among_a_few_rounded_values_are_not_duplicates():
    assert find_pairs((simulate_values(0, 300, 12) / 4).round()) == []


def test_low_variance_samples_are_not_duplicates_of_each_other():
    x = np.random.default_rng(0).normal(size=(30, 100)) * np.repeat([0.15, 1], [6, 24])[:, None]
    assert find_pairs(x) == []


@pytest.mark.parametrize("shape", [(1, 300), (2, 300), (3, 12), (20, 1)])
def test_tiny_and_constant_matrices_have_no_duplicates(shape):
    assert find_pairs(simulate_values(0, *shape)) == find_pairs(np.ones(shape)) == []


def test_a_patient_is_found_on_another_platform():
    x, rng = simulate_values(0, 78, 1000), np.random.default_rng(1)
    other_platform = 2 ** (x[38:] + rng.normal(0, 1, 1000) + rng.normal(0, 0.8, (40, 1000)))
    assert find_pairs(x[:40], other_platform) == [[38, 0], [39, 1]]


@pytest.mark.parametrize(("noise", "expected_count"), [(2.5, 30), (1000, 0)])
def test_numbered_ids_are_shared_patients_only_if_the_values_agree(noise, expected_count):
    x = simulate_values(0, 30, 300)
    dataset = replace(simulate_dataset((30,), 300), samples=tuple(f"P{k + 1}" for k in range(30)))
    noisy = x + np.random.default_rng(1).normal(0, noise, x.shape)
    assert len(find_shared_patients(dataset, dataset, x, noisy)) == expected_count


@pytest.mark.parametrize("known_count", [20, 400])
@pytest.mark.parametrize("missing_proportion", [0, 0.03])
def test_fingerprints_match_shifted_and_noisy_copies(known_count, missing_proportion):
    rng = np.random.default_rng(0)
    known, new = rng.normal(size=(known_count, 300)), rng.normal(size=(10, 300))
    new[[2, 7]] = known[[13, 1]] + 0.5 + rng.normal(0, 0.05, (2, 300))
    for x in (known, new):
        x[rng.random(x.shape) < missing_proportion] = np.nan
    assert match_rows(known, new) == [-1, -1, 13, -1, -1, -1, -1, 1, -1, -1]


@pytest.mark.parametrize("gene_count", [3, 10, 200])
def test_fingerprints_match_copies_only(gene_count):
    known, new = np.random.default_rng(0).normal(size=(2, 100, gene_count))
    new[5] = known[9]
    assert match_rows(known, new) == [9 if row == 5 else -1 for row in range(100)]


def test_equal_ranks_of_a_few_genes_are_no_training_samples(warehouse):
    rng, template = np.random.default_rng(0), simulate_dataset((30, 30), 12)
    old, new = np.arange(12) + rng.normal(0, 0.9, (2, 60, 12))
    store(warehouse, "old", replace(template, values=old))
    warehouse.train("old", name="model", method="nsc", portable=True)
    for values, is_seen in ((new, False), (old, True)):
        frame = pl.DataFrame(values, list(template.features), orient="row")
        assert bool(warehouse.predict("model", frame).seen) == is_seen
