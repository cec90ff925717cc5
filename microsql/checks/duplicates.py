"""Samples of one patient, found by their values: within a data set, across two, or by fingerprint.

Among distinct patients, the spacing between a sample's log distances to its k-th and its next
neighbour is exponential with a mean proportional to 1 / k, whatever the number of genes (as in
TWO-NN). Duplicates lie before a spacing that is too large for that.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.data.missing import compute_observed_means
from microsql.data.ranks import is_at_floor, rank_rows, sample_columns_evenly

ERROR_RATE = 0.01
"""The nominal probability that a set of distinct patients has any pair reported as duplicates."""
MIN_PLAIN_SPACING, MIN_WHITENED_SPACING = 0.14, 0.05
"""Lower bounds of the mean spacing, from the closest pairs of distinct patients in real cohorts."""
RIDGE = 0.3
MAX_ABSOLUTE_Z_SCORE = 2.0
MIN_GENE_COUNT = 10
MIN_GENE_COUNT_FOR_RANKS = 200

# These bound time and memory.
MAX_GENE_COUNT = 5000
MAX_SAMPLE_COUNT = 6000
MAX_BASIS_SIZE = 1000
MAX_NEIGHBOUR_COUNT = 20
MIN_DISTANCE = 1e-6
"""Added to 1 - similarity, so that an exact copy has a finite log distance."""


class Similarities(NamedTuple):
    """Cosines (n, m) of samples' profiles. A sample's similarity to itself is NaN."""

    plain: Floats
    whitened: Floats
    """What many samples share (a class, a subtype, a batch) counts for little here."""


def compute_similarities(values: Floats, other_values: Floats | None = None) -> Similarities:
    """Of the rows of `values` to each other, or to those of `other_values` on the same genes.

    Each matrix may have its own scale. With too few genes to tell, every similarity is 0.
    """
    profiles = _compute_profiles([values] if other_values is None else [values, other_values])
    results = [rows[0] @ rows[-1].T for rows in (profiles, list(map(_whiten_rows, profiles)))]
    for result in results if other_values is None else ():
        np.fill_diagonal(result, np.nan)
    return Similarities(*results)


def link_duplicates(similarities: Similarities) -> Bools:
    """Whether each pair is one patient's.

    A sample is linked to all samples before its gap, if it lies before a gap of one of them.
    """
    test_count = 2 * max(similarities.plain.shape)
    links = np.zeros(similarities.plain.shape, dtype=bool)
    for view, is_whitened in zip(similarities, (False, True), strict=True):
        rows, columns = (link_rows(s, s, test_count, is_whitened) for s in (view, view.T))
        is_mutual = rows & columns.T
        links |= (rows & is_mutual.any(axis=1, keepdims=True)) | (columns.T & is_mutual.any(axis=0))
    return links


def link_rows(view: Floats, null_view: Floats, test_count: int, is_whitened: bool = False) -> Bools:
    """For each row of similarities by itself, the columns before its last significant spacing.

    The mean spacing is estimated on the rows of `null_view`. `ERROR_RATE` is divided among
    `test_count` rows.
    """
    nearest = _sort_log_distances(view)
    null = nearest if null_view is view else _sort_log_distances(null_view)
    if nearest.shape[1] < 2:
        return np.zeros(view.shape, dtype=bool)
    ranks = np.arange(1, nearest.shape[1])
    mean_spacing = np.median(np.diff(null) * ranks) / np.log(2)
    mean_spacing = max(mean_spacing, MIN_WHITENED_SPACING if is_whitened else MIN_PLAIN_SPACING)
    # The null model allows a weight of k, but a tight subtype ends in a gap too.
    spacings = np.diff(nearest) * (np.sqrt(ranks) if is_whitened else 1)
    is_gap = spacings > mean_spacing * np.log(test_count / ERROR_RATE)
    radii = nearest[:, :-1].max(axis=1, where=is_gap, initial=-np.inf, keepdims=True)
    rows, links = np.flatnonzero(is_gap.any(axis=1)), np.zeros(view.shape, dtype=bool)
    links[rows] = _to_log_distances(view[rows]) <= radii[rows]
    return links


def compute_z_scores(similarities: Similarities) -> Floats:
    """Each whitened similarity as a robust z-score in its row or column, whichever is lower."""
    is_self = np.isnan(similarities.whitened)
    filled = np.where(is_self, 0.0, similarities.whitened)

    def standardize(rows: Floats) -> Floats:
        deviations = rows - np.median(rows, axis=1, keepdims=True)
        spreads = np.median(np.abs(deviations), axis=1, keepdims=True, overwrite_input=True)
        scales = np.maximum(spreads, np.median(spreads)) / NormalDist().inv_cdf(0.75)
        return deviations / np.maximum(scales, 1e-6)

    by_row = standardize(filled)
    by_column = by_row if is_self.any() else standardize(filled.T)
    return np.where(is_self, 0.0, np.minimum(by_row, by_column.T))


def cluster_neighbours(z_scores: Floats) -> Ints:
    """Average-linkage clusters of near neighbours, numbered by first row.

    Most patients are one cluster, but so are many pairs of distinct patients.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    highest = z_scores.max()
    tree = linkage(highest - z_scores[np.triu_indices(len(z_scores), 1)], "average")
    height = highest - get_critical_z_score(len(z_scores)) / 2
    return join_partitions(fcluster(tree, height, "distance"))


def get_critical_z_score(test_count: int) -> float:
    """The one-sided normal quantile for `ERROR_RATE`, divided among `test_count` tests."""
    return -NormalDist().inv_cdf(ERROR_RATE / test_count)


def find_components(links: Bools) -> Ints:
    """Each row's connected component in the adjacency matrix, numbered by its first row."""
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(links, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def join_partitions(*partitions: Ints) -> Ints:
    """The finest partition that divides no set of any of `partitions`, numbered by first row."""
    return find_components(np.any([codes[:, None] == codes for codes in partitions], axis=0))


def _whiten_rows(x: Floats) -> Floats:
    """Unit rows, after shrinking each direction by the variance that `x` has in it."""
    basis = x[:: 1 + len(x) // MAX_BASIS_SIZE]
    variances, axes = np.linalg.eigh(basis @ basis.T)
    roots = np.sqrt(variances.clip(0) + RIDGE)
    weights = axes / (roots * (roots + np.sqrt(RIDGE))) @ axes.T
    return _normalize_rows(x - x @ basis.T @ weights @ basis)


def _compute_profiles(matrices: list[Floats]) -> list[Floats]:
    """Each matrix on the genes that all express, with equal weights and no sample's scale."""
    matrices = [sample_columns_evenly(x, 3 * MAX_GENE_COUNT) for x in matrices]
    is_expressed = np.all([is_at_floor(x).mean(axis=0) < 0.5 for x in matrices], axis=0)
    genes = np.flatnonzero(is_expressed)[:: 1 + is_expressed.sum() // MAX_GENE_COUNT]
    profiles = [_standardize_genes(x.take(genes, axis=1)) for x in matrices]
    varies = np.all([x.any(axis=0) for x in profiles], axis=0)
    if varies.sum() < MIN_GENE_COUNT:
        return [x[:, :0] for x in profiles]
    profiles = [x.compress(varies, axis=1) for x in profiles]
    return [_normalize_rows(x - x.mean(axis=1, keepdims=True)) for x in profiles]


def _standardize_genes(x: Floats) -> Floats:
    if x.shape[1] >= MIN_GENE_COUNT_FOR_RANKS:
        x = rank_rows(x)
    else:
        # A few coarsely rounded values tie by chance, so each is dithered by its rounding step.
        steps = np.diff(np.sort(x, axis=0), axis=0)
        steps = np.nan_to_num(steps.min(axis=0, where=steps > 0, initial=np.inf), posinf=0)
        x = x + steps * np.random.default_rng(len(x)).random(x.shape)
        x = x if (x < 0).any() else np.log1p(x)
    x = np.nan_to_num(x - compute_observed_means(x), copy=False)
    spreads = x.std(axis=0)
    x /= np.where(spreads > 1e-9, spreads, np.inf)
    return x.clip(-MAX_ABSOLUTE_Z_SCORE, MAX_ABSOLUTE_Z_SCORE, out=x)


def _normalize_rows(x: Floats) -> Floats:
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-12)


def _to_log_distances(similarities: Floats) -> Floats:
    return np.log(1 + MIN_DISTANCE - similarities)


def _sort_log_distances(similarities: Floats) -> Floats:
    """Of each row's nearest columns, in ascending order. A patient has under half of them."""
    count = min(MAX_NEIGHBOUR_COUNT, max(similarities.shape[1] // 2, 2))
    return _to_log_distances(np.sort(np.fmax(similarities, -1.0, order="C"))[:, : -count - 1 : -1])
