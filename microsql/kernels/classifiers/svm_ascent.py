"""The L1 soft-margin SVM by coordinate ascent. Each lane is a value of C."""

from microsql.arrays import Floats
from microsql.kernels.jit import helper, inline
from microsql.kernels.simd.lanes import Lanes, maximum, minimum, repeat, where
from microsql.kernels.simd.products import ROWS, compute_four_products, count_blocks

BOUND_ROUNDING = 1e-12


@inline
def _update_dual(signed: Lanes, i: int, sign: float, output: Lanes, c: Lanes) -> Lanes:
    """Move alpha_i, whose kernel with itself is 1, and return the change in alpha_i y_i."""
    current = signed[0, i]
    signed[0, i] = minimum(maximum(current + sign - output, c * min(sign, 0.0)), c * max(sign, 0.0))
    return signed[0, i] - current


@helper
def solve_by_ascent(
    gram: Floats, signs: Floats, n: int, c: Lanes, sweeps: int, signed: Lanes
) -> Lanes:
    """Fill `signed[0]` with alpha x y, and return the bias. `signs` is 0 past the n samples."""
    zero = repeat(0.0, c)
    for i in range(count_blocks(n, ROWS) * ROWS):
        signed[0, i] = zero
    for _ in range(sweeps):
        for block in range(count_blocks(n, ROWS)):
            # Four outputs at once, each then corrected for the moves before it in the block.
            i = block * ROWS
            f0, f1, f2, f3 = compute_four_products(gram, i, signed, 0, n)
            d0 = _update_dual(signed, i, signs[i], f0, c)
            d1 = _update_dual(signed, i + 1, signs[i + 1], f1 + gram[i + 1, i] * d0, c)
            f2 += gram[i + 2, i] * d0 + gram[i + 2, i + 1] * d1
            d2 = _update_dual(signed, i + 2, signs[i + 2], f2, c)
            f3 += gram[i + 3, i] * d0 + gram[i + 3, i + 1] * d1 + gram[i + 3, i + 2] * d2
            _update_dual(signed, i + 3, signs[i + 3], f3, c)
    residuals = count = zero
    for block in range(count_blocks(n, ROWS)):
        outputs = compute_four_products(gram, block * ROWS, signed, 0, n)
        for row in range(ROWS):
            i = block * ROWS + row
            alpha = signed[0, i] * signs[i]
            is_free = minimum(alpha, c - alpha) > BOUND_ROUNDING * c
            residuals += where(is_free, signs[i] - outputs[row], 0.0)
            count += where(is_free, 1.0, zero)
    return residuals / maximum(count, 1.0)
