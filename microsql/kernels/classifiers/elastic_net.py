"""The elastic net by coordinate descent, for any loss (Friedman, Hastie and Tibshirani 2010).

Descent visits only a working set of genes. One pass over all genes then finds, for every inner
fold at once, those that the optimality conditions say must join it.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.losses import CURVATURES, RESIDUALS, approximate_loss
from microsql.kernels.jit import helper, inline, kernel
from microsql.kernels.linalg.gene_matrix import fill_missing_lanes, standardize_genes
from microsql.kernels.random import create_stream, draw_uniform
from microsql.kernels.simd.lanes import SINGLES, Lanes, as_lanes, load, repeat, total
from microsql.kernels.simd.prefetch import prefetch
from microsql.kernels.simd.products import dot

ROWS_AT_ONCE = 5
"""As many sums as fit in the registers of AVX2, and the usual number of inner folds."""
MAX_STEP_LENGTH = 4.0
"""In the linear predictor. Beyond it the quadratic model fails, and Newton steps can diverge."""
MAX_TOTAL_SWEEP_COUNT = 2000
"""For each output, in one descent."""
MAX_SWEEP_COUNT = 200
CYCLIC_SWEEP_COUNT = 100
"""Later sweeps go in random order: on collinear genes a fixed one can be far slower."""
FINE_SWEEP_COUNT = 500
FALLBACK_TOLERANCE = 1e-7
"""glmnet's default, which suffices after FINE_SWEEP_COUNT sweeps."""
STALE_GAIN_RATIO = 0.02
"""A round ends once its sweeps gain this proportion of what the first did: its model is stale."""
OBJECTIVE_ROUNDING = 1e-6
CHANGES = 2


@kernel
def compute_gene_gradients(
    tiles: np.ndarray, fill: np.ndarray, rows: Ints, residuals: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """Each gene's product over `rows` with each row of `residuals`, times its factor.

    The count of residuals is a multiple of ROWS_AT_ONCE, and column i belongs to `rows[i]`.
    """
    out = np.empty((len(residuals), len(tiles), SINGLES), np.float32)
    values, gradients = as_lanes(tiles), as_lanes(out)
    for tile in range(len(tiles)):
        missing, factor = load(fill, tile * SINGLES), load(factors, tile * SINGLES)
        for group in range(len(residuals) // ROWS_AT_ONCE):
            first = group * ROWS_AT_ONCE
            a = b = c = d = e = repeat(0.0, missing)
            for i in range(len(rows)):
                prefetch(tiles, ((tile + 1) * tiles.shape[1] + rows[i]) * SINGLES)
                value = fill_missing_lanes(values[tile, np.uint64(rows[i])], missing)
                a += residuals[first, i] * value
                b += residuals[first + 1, i] * value
                c += residuals[first + 2, i] * value
                d += residuals[first + 3, i] * value
                e += residuals[first + 4, i] * value
            gradients[first, tile], gradients[first + 1, tile] = a * factor, b * factor
            gradients[first + 2, tile], gradients[first + 3, tile] = c * factor, d * factor
            gradients[first + 4, tile] = e * factor
    return out.reshape(len(residuals), -1)


@kernel
def run_coordinate_descent(
    genes: np.ndarray,
    fill: np.ndarray,
    chosen: Ints,
    sds: np.ndarray,
    y: Ints,
    loss: int,
    observed: np.ndarray,
    weights: np.ndarray,
    risk_sets: Ints,
    coefficients: Floats,
    intercepts: Floats,
    lasso: float,
    ridge: float,
    tolerance: float,
) -> tuple[np.ndarray, bool]:
    """Improve `coefficients` (outputs, chosen) and `intercepts` in place.

    Gives every row's linear predictor, and whether the gain fell below `tolerance`. Genes are
    standardised on the rows where `y` >= 0, and the loss is that of `approximate_loss`. Of two
    classes, the first keeps a logit of zero.
    """
    n_outputs, n_blocks = len(intercepts), genes.shape[1]
    scaled = np.empty((len(chosen), n_blocks, SINGLES), np.float32)
    standardize_genes(genes, fill, chosen, sds, y, scaled)
    out = np.zeros((n_outputs, n_blocks, SINGLES), np.float32)
    terms, steps = np.zeros((3, n_blocks, SINGLES), np.float32), np.zeros(len(chosen))
    x, predictor, work = as_lanes(scaled), as_lanes(out), as_lanes(terms)
    first = 1 if n_outputs == 2 else 0
    for k in range(first, n_outputs):
        _combine(predictor, k, intercepts[k], coefficients[k], x)
    largest, mean_sweep_count, state = np.inf, 0.0, create_stream(0)
    min_objective, length, shift = np.inf, 0.0, 0.0
    while largest >= tolerance and mean_sweep_count < MAX_TOTAL_SWEEP_COUNT:
        largest, is_shuffled = 0.0, mean_sweep_count > CYCLIC_SWEEP_COUNT
        if mean_sweep_count > FINE_SWEEP_COUNT:
            tolerance = max(tolerance, FALLBACK_TOLERANCE)
        for k in range(first, n_outputs):
            objective = approximate_loss(loss, k, out, observed, weights, risk_sets, terms)
            for value in coefficients[k, : 0 if np.isnan(objective) else len(steps)]:
                objective += lasso * abs(value) + ridge * value * value / 2
            if objective > min_objective + OBJECTIVE_ROUNDING:
                # Undo half of what remains of the last step.
                length, gain, sweep_count = -abs(length) / 2, np.inf, 1
            else:
                min_objective = objective
                shift, gain, sweep_count = _take_newton_step(
                    x, work, coefficients[k], steps, lasso, ridge, tolerance, is_shuffled, state
                )
                _combine(work, CHANGES, shift, steps, x)
                length = _limit_step_length(work, CHANGES)
            largest = max(largest, gain)
            mean_sweep_count += sweep_count / (n_outputs - first)
            intercepts[k] += length * shift
            for j in range(len(steps)):
                coefficients[k, j] += length * steps[j]
            for block in range(n_blocks):
                predictor[k, block] += length * work[CHANGES, block]
    return out.reshape(n_outputs, -1), largest < tolerance


@helper
def _combine(out: Lanes, row: int, constant: float, factors: Floats, x: Lanes) -> None:
    for block in range(out.shape[1]):
        out[row, block] = repeat(constant, out[0, 0])
    for j in range(len(factors)):
        if factors[j] != 0:
            for block in range(out.shape[1]):
                out[row, block] += factors[j] * x[j, block]


@inline
def _limit_step_length(changes: Lanes, row: int) -> float:
    squares = dot(changes, row, changes, row) / (changes.shape[1] * SINGLES)
    return min(1.0, MAX_STEP_LENGTH / np.sqrt(squares + 1e-30))


@helper
def _take_newton_step(
    x: Lanes,
    work: Lanes,
    coefficients: Floats,
    steps: Floats,
    lasso: float,
    ridge: float,
    tolerance: float,
    is_shuffled: bool,
    state: np.ndarray,
) -> tuple[float, float, int]:
    """Minimise the quadratic model whose RESIDUALS and CURVATURES are in `work`.

    Gives the intercept's step, the largest gain of the first sweep, and the number of sweeps. Each
    gene moves about its weighted mean, so the intercept stays optimal throughout.
    """
    n_genes, n_blocks = x.shape
    residual = mass = repeat(0.0, work[RESIDUALS, 0])
    for block in range(n_blocks):
        residual, mass = residual + work[RESIDUALS, block], mass + work[CURVATURES, block]
    weight = total(mass)
    shift = total(residual) / weight
    for block in range(n_blocks):
        work[RESIDUALS, block] -= shift * work[CURVATURES, block]
    means, curvatures = np.empty(n_genes), np.empty(n_genes)
    active, n_active, first_gain = np.empty(n_genes, np.uint64), 0, 0.0
    for sweep in range(MAX_SWEEP_COUNT):
        largest = 0.0 if sweep else shift * shift * weight
        for position in range(n_active if sweep else n_genes):
            j = active[position] if sweep else np.uint64(position)
            gradient = dot(x, j, work, RESIDUALS)
            if not sweep:
                steps[j] = 0.0
                if coefficients[j] == 0 and abs(gradient) <= lasso:
                    continue
                active[n_active], n_active = j, n_active + 1
                means[j] = dot(x, j, work, CURVATURES) / weight
                squares = repeat(0.0, mass)
                for block in range(n_blocks):
                    centred = x[j, block] - means[j]
                    squares += work[CURVATURES, block] * centred * centred
                curvatures[j] = total(squares) + 1e-30
            current = coefficients[j] + steps[j]
            gradient += curvatures[j] * current
            best = np.copysign(max(abs(gradient) - lasso, 0.0), gradient) / (curvatures[j] + ridge)
            step, mean = best - current, means[j]
            if step != 0:
                steps[j], shift = best - coefficients[j], shift - step * mean
                largest = max(largest, curvatures[j] * step * step)
                for block in range(n_blocks):
                    work[RESIDUALS, block] -= step * work[CURVATURES, block] * (x[j, block] - mean)
        first_gain = first_gain if sweep else largest
        for position in range(1, n_active if is_shuffled else 0):
            other = int(draw_uniform(state) * (position + 1))
            active[position], active[other] = active[other], active[position]
        if largest < max(tolerance, STALE_GAIN_RATIO * first_gain):
            break
    return shift, first_gain, sweep + 1
