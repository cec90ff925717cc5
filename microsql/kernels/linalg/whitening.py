"""A matrix W with W'W = pinv(A'A), which turns Mahalanobis distances into Euclidean ones."""

from contextlib import suppress

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.kernels.jit import kernel
from microsql.kernels.linalg.pseudo_inverse import compute_pseudo_inverse_factors
from microsql.kernels.simd.lanes import DOUBLES, as_lanes
from microsql.kernels.simd.products import dot, pad_rows, strip_row_padding

LAPACK_FROM_CELLS = 20_000


def compute_whitening(centred: Floats, cutoff: float) -> Floats:
    """Map (fits, n, p) to (fits, min(n, p), p), with a row of zeros for each dropped direction.

    Singular values below `cutoff` times the largest are dropped.
    """
    n_fits, n, p = centred.shape
    if n * p < LAPACK_FROM_CELLS:
        padded, is_exact = _whiten_by_gram_schmidt(pad_rows(centred), min(n, p), cutoff)
        result = strip_row_padding(padded, p)
    else:
        result, is_exact = np.empty((n_fits, min(n, p), p)), np.zeros(n_fits, dtype=bool)
    for fit in np.flatnonzero(~is_exact):
        result[fit] = _whiten_by_lapack(centred[fit], cutoff)
    return result


def _whiten_by_lapack(a: Floats, cutoff: float) -> Floats:
    wide = a.shape[0] < a.shape[1]
    product = a @ a.T if wide else a.T @ a
    if not wide:
        # A Cholesky factor costs a fifth of the eigenvectors, and serves if nothing is dropped.
        with suppress(np.linalg.LinAlgError):
            inverse = np.linalg.inv(np.linalg.cholesky(product))
            if np.trace(product) * np.vdot(inverse, inverse) * cutoff**2 < 1:
                return inverse
    squares, vectors = np.linalg.eigh(product)
    kept = squares > cutoff**2 * squares[-1]
    inverse = np.divide(1.0, squares, out=np.zeros_like(squares), where=kept)
    return (vectors * inverse).T @ a if wide else (vectors * np.sqrt(inverse)).T


@kernel
def _whiten_by_gram_schmidt(centred: Floats, max_rank: int, cutoff: float) -> tuple[Floats, Bools]:
    """Also says for which fits it is certain that no singular value lies below the cutoff."""
    n_fits, n, n_vectors, _ = centred.shape
    result = np.zeros((n_fits, max_rank, n_vectors, DOUBLES))
    is_exact = np.empty(n_fits, np.bool_)
    for fit in range(n_fits):
        rows, left = as_lanes(centred[fit]), as_lanes(result[fit])
        squares = inverse_squares = 0.0
        for i in range(n):
            squares += dot(rows, i, rows, i)
        rank, _ = compute_pseudo_inverse_factors(rows, n, left)
        for r in range(rank):
            inverse_squares += dot(left, r, left, r)
        is_exact[fit] = squares * inverse_squares * cutoff**2 < 1
    return result, is_exact
