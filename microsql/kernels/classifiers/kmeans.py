"""k-means from the samples' squared distances alone, so a pass costs the same for any p."""

import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.kernels.jit import helper, kernel
from microsql.kernels.random import create_stream, draw_uniform

MAX_PASS_COUNT = 100


@kernel
def compute_cluster_proportions(
    distances: Floats, subsets: Bools, cluster_counts: Ints, seeds: Ints
) -> Floats:
    """Cluster each of the `subsets` (fits, subsets, n) into `cluster_counts` (fits, subsets).

    Returns (fits, subsets, clusters, n): each sample's weight in each centre, so that a product
    with the samples gives the centres. Clusters that could not be filled are all zeros.
    """
    n_fits, n_subsets, n = subsets.shape
    max_cluster_count = 1
    for count in cluster_counts.ravel():
        max_cluster_count = max(max_cluster_count, int(count))
    proportions = np.zeros((n_fits, n_subsets, max_cluster_count, n))
    members = np.empty(n, np.int64)
    state = create_stream(seeds[0])
    for fit in range(n_fits):
        state[0] = seeds[fit]
        for subset in range(n_subsets):
            size = 0
            for i in range(n):
                members[size] = i
                size += subsets[fit, subset, i]
            within = np.empty((size, size))
            for a in range(size):
                for b in range(size):
                    within[a, b] = distances[fit, members[a], members[b]]
            clusters = _initialize_clusters(within, cluster_counts[fit, subset], state)
            sizes = _run_lloyd_iterations(within, clusters, cluster_counts[fit, subset])
            for a in range(size):
                proportions[fit, subset, clusters[a], members[a]] = 1 / sizes[clusters[a]]
    return proportions


@helper
def _initialize_clusters(distances: Floats, k: int, state: np.ndarray) -> Ints:
    """k-means++ (Arthur and Vassilvitskii 2007): each sample's nearest starting centre."""
    n = len(distances)
    clusters = np.zeros(n, np.int64)
    min_distances = np.empty(n)
    start = int(draw_uniform(state) * n)
    for cluster in range(k):
        remaining = 0.0
        for i in range(n):
            if cluster == 0 or distances[start, i] < min_distances[i]:
                min_distances[i], clusters[i] = distances[start, i], cluster
            remaining += min_distances[i]
        if not remaining > 0:
            break
        remaining *= draw_uniform(state)
        start = 0
        while start < n - 1 and remaining >= min_distances[start]:
            remaining -= min_distances[start]
            start += 1
    return clusters


@helper
def _run_lloyd_iterations(distances: Floats, clusters: Ints, k: int) -> Floats:
    """Lloyd's passes, which update `clusters`. Returns the clusters' sizes."""
    n = len(distances)
    for iteration in range(MAX_PASS_COUNT + 1):
        sizes, spreads, sums = np.zeros(k), np.zeros(k), np.zeros((k, n))
        for i in range(n):
            cluster = clusters[i]
            sizes[cluster] += 1
            for other in range(n):
                sums[cluster, other] += distances[i, other]
        if iteration == MAX_PASS_COUNT:
            break
        for i in range(n):
            spreads[clusters[i]] += sums[clusters[i], i] / (2 * sizes[clusters[i]])
        moved = False
        for i in range(n):
            current = clusters[i]
            nearest = (sums[current, i] - spreads[current]) / sizes[current]
            for cluster in range(k):
                to_centre = (sums[cluster, i] - spreads[cluster]) / sizes[cluster]
                if sizes[cluster] > 0 and cluster != current and to_centre < nearest:
                    nearest, clusters[i], moved = to_centre, cluster, True
        if not moved:
            break
    return sizes
