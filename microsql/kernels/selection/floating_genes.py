"""Sequential floating forward selection of genes (Pudil, Novovicova and Kittler 1994).

The loss is a least-squares SVM's leave-one-out squared hinge. With chosen genes Z and
H = (ZZ' + 11' + nI)^-1, sample i's residual is (Hy)_i / H_ii, and a gene changes H by rank one.
"""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import helper, kernel
from microsql.kernels.linalg.dot import dot

IMPROVEMENT_FACTOR = 1 - 1e-9
"""A loss must fall by more than rounding, or the search could cycle."""


@kernel
def search_floating_gene_sets(genes: Floats, targets: Floats, count: int) -> np.ndarray:
    """Row g - 1 is the best set of g genes when the search first grows past that size.

    `genes` is (p, n), standardised. A set gives each gene's time of entry, or 0 if it is out.
    """
    p, n = genes.shape
    # Centred genes are eigenvectors of the first H.
    h_genes, h_targets, h_diagonal = np.empty((p, n)), np.empty(targets.shape), np.empty(n)
    for i in range(n):
        h_diagonal[i] = (1 - 0.5 / n) / n
        for j in range(p):
            h_genes[j, i] = genes[j, i] / n
        for k in range(len(targets)):
            h_targets[k, i] = (targets[k, i] - 0.5 * targets[k].sum() / n) / n
    entered = np.zeros(p, np.int32)
    best_sets, results = np.zeros((count, p), np.int32), np.zeros((count, p), np.int32)
    best_losses = np.full(count, np.inf)
    size, largest, clock, removing = 0, 0, 0, False
    while largest < count:
        gene, loss = 0, np.inf
        for j in range(p):
            if (entered[j] > 0) == removing:
                candidate_loss = _compute_loss(
                    genes[j], h_genes[j], removing, targets, h_targets, h_diagonal
                )
                if candidate_loss < loss * IMPROVEMENT_FACTOR:
                    gene, loss = j, candidate_loss
        if removing and (size <= 2 or loss >= best_losses[size - 2] * IMPROVEMENT_FACTOR):
            removing = False
            if size > largest:
                largest = size
                for j in range(p):
                    results[size - 1, j] = best_sets[size - 1, j]
            continue
        _toggle_gene(gene, removing, genes, targets, h_genes, h_targets, h_diagonal)
        clock += 1
        entered[gene], size = (0, size - 1) if removing else (clock, size + 1)
        if loss < best_losses[size - 1] * IMPROVEMENT_FACTOR:
            best_losses[size - 1] = loss
            for j in range(p):
                best_sets[size - 1, j] = entered[j]
        removing = True
    return results


@helper
def _compute_loss(
    gene: Floats, u: Floats, removing: bool, targets: Floats, h_targets: Floats, h_diagonal: Floats
) -> float:
    factor, total = _compute_update_factor(gene, u, removing), 0.0
    for k in range(len(targets)):
        shift = factor * dot(u, targets[k])
        for i in range(len(u)):
            residual = (h_targets[k, i] - shift * u[i]) / (h_diagonal[i] - factor * u[i] * u[i])
            hinge = targets[k, i] * residual
            total += hinge * hinge if hinge > 0 else 0.0
    return total


@helper
def _toggle_gene(
    gene: int,
    removing: bool,
    genes: Floats,
    targets: Floats,
    h_genes: Floats,
    h_targets: Floats,
    h_diagonal: Floats,
) -> None:
    u = h_genes[gene].copy()
    factor = _compute_update_factor(genes[gene], u, removing)
    for vectors, images in ((genes, h_genes), (targets, h_targets)):
        for j in range(len(vectors)):
            shift = factor * dot(u, vectors[j])
            for i in range(len(u)):
                images[j, i] -= shift * u[i]
    for i in range(len(u)):
        h_diagonal[i] -= factor * u[i] * u[i]


@helper
def _compute_update_factor(gene: Floats, u: Floats, removing: bool) -> float:
    """H becomes H - factor * uu', where u = H gene."""
    return 1 / (dot(gene, u) + (-1.0 if removing else 1.0))
