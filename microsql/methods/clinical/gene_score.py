"""A score of the genes for what the covariates leave unexplained.

It is one Newton step of a ridge-penalised likelihood from the covariates' own fit, taken on gene
panels of several sizes. Inner folds rank the genes afresh, and decide each panel's weight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.outcomes.base import Outcome
from microsql.outcomes.regression import regress

TRUST = 0.5
"""The power of a member's inner likelihood in its weight. Below 1: folds are not independent."""
NEGLIGIBLE = 1e-4


class GeneScore(NamedTuple):
    """The score is `x[:, ranking] @ of_genes + [1, design] @ of_design`."""

    ranking: Ints
    of_genes: Floats
    of_design: Floats
    held_out: Floats
    """(n, outputs): each sample's score from a fit without it, with a root mean square of 1."""


class _Round(NamedTuple):
    """The members as they were fitted on some rows."""

    ranking: Ints
    of_genes: Floats
    """(members, genes, outputs)."""
    of_design: Floats
    scores: Floats
    """(members, n, outputs), for the other rows too."""


def fit_gene_score(
    x: np.ndarray,
    design: Floats,
    outcome: Outcome,
    folds: Ints,
    sizes: Sequence[int],
    ridges: Sequence[float],
) -> GeneScore:
    """`x` is centred and scaled. `folds` gives each sample's inner fold, or -1 for none."""
    squares, columns = np.square(x), np.column_stack([np.ones(len(x)), design])

    def fit_on(rows: Ints) -> tuple[_Round, Floats]:
        residuals, weights = np.zeros((len(x), outcome.n_outputs)), np.zeros(len(x))
        own = outcome.take(rows)
        baseline = regress(own, design[rows]).predict(design[rows])
        residuals[rows], weights[rows] = own.compute_residuals(baseline)
        # At a mean weight of 1, a ridge means the same however rare the event.
        weights /= max(weights[rows].mean(), NEGLIGIBLE)
        return _fit_members(x, squares, columns, residuals, weights, sizes, ridges), residuals

    final, residuals = fit_on(np.arange(len(x)))
    held_out = np.zeros_like(final.scores)
    # One patient leaves nothing to hold out.
    for fold in range(folds.max() + 1) if np.ptp(folds) else ():
        held_out[:, folds == fold] = fit_on(np.flatnonzero(folds != fold))[0].scores[
            :, folds == fold
        ]
    # Without evidence, large panels are the safer guess: weak signals are spread thinly.
    factors = _compute_member_factors(
        held_out, residuals, prior=np.sqrt(np.repeat(sizes, len(ridges)))
    )
    blended = (
        np.tensordot(factors, part, 1) for part in (final.of_genes, final.of_design, held_out)
    )
    return GeneScore(final.ranking, *blended)


def compute_orthonormaliser(columns: Floats, weights: Floats) -> Floats:
    """The map that makes the columns orthonormal under these weights, and drops the redundant."""
    _, lengths, axes = np.linalg.svd(np.sqrt(weights)[:, None] * columns, full_matrices=False)
    kept = lengths > 1e-7 * lengths[0]
    return axes[kept].T / lengths[kept]


def _fit_members(
    x: np.ndarray,
    squares: np.ndarray,
    columns: Floats,
    residuals: Floats,
    weights: Floats,
    sizes: Sequence[int],
    ridges: Sequence[float],
) -> _Round:
    to_basis = compute_orthonormaliser(columns, weights)
    basis = columns @ to_basis
    weighted = weights[:, None] * basis
    residuals = residuals - weighted @ (basis.T @ residuals)
    products = np.hstack([weighted, residuals]).T.astype(x.dtype) @ x
    explained, scores = np.split(products, [basis.shape[1]])
    total = weights.astype(x.dtype) @ squares
    residual_squares = np.maximum(total - np.square(explained).sum(axis=0), 0) + NEGLIGIBLE * len(x)
    merit = np.square(scores).sum(axis=0) / residual_squares
    best = np.argpartition(-merit, sizes[-1] - 1)[: sizes[-1]]
    ranking = best[np.argsort(-merit[best], kind="stable")]

    genes = x.take(ranking, axis=1) - basis.astype(x.dtype) @ explained[:, ranking]
    rows = np.flatnonzero(weights > 0)
    roots = np.sqrt(weights[rows])[:, None]
    panel, targets = roots.astype(x.dtype) * genes[rows], residuals[rows] / roots
    of_genes = np.zeros((len(sizes), len(ridges), len(ranking), residuals.shape[1]), x.dtype)
    for members, size in zip(of_genes, sizes, strict=True):
        members[:, :size] = _fit_ridges(panel[:, :size], targets, ridges)
    of_genes = of_genes.reshape(-1, *of_genes.shape[2:])
    of_design = -to_basis @ explained[:, ranking] @ of_genes
    return _Round(ranking, of_genes, of_design, (genes @ of_genes).astype(float))


def _fit_ridges(panel: np.ndarray, targets: Floats, ridges: Sequence[float]) -> Floats:
    """(ridges, genes, outputs), solved in the smaller of the panel's two dimensions."""
    is_wide, targets = panel.shape[1] > len(panel), targets.astype(panel.dtype)
    gram = panel @ panel.T if is_wide else panel.T @ panel
    systems = gram + np.multiply.outer(ridges, np.eye(len(gram)))
    solved = np.linalg.solve(systems, targets if is_wide else panel.T @ targets)
    return panel.T @ solved.astype(panel.dtype) if is_wide else solved


def _compute_member_factors(held_out: Floats, residuals: Floats, prior: Floats) -> Floats:
    """Weights by how well each member's held-out scores follow the residuals."""
    flat = held_out.reshape(len(held_out), -1)
    lengths = np.linalg.norm(flat, axis=1)
    units = 1 / np.where(lengths > 0, lengths, np.inf)
    agreement = units * (flat @ residuals.ravel()) / (np.linalg.norm(residuals) + NEGLIGIBLE)
    degrees_of_freedom = len(residuals) * max(residuals.shape[1] - 1, 1)
    evidence = -TRUST * degrees_of_freedom / 2 * np.log1p(-(np.clip(agreement, 0, 0.999) ** 2))
    factors = units * prior * np.exp(evidence - evidence.max())
    return factors / (np.sqrt(np.mean((factors @ flat) ** 2)) or 1.0)
