"""Ridge multinomial logistic regression by Newton steps, each solved by conjugate gradients.

The Hessian is never formed, so the same code serves 2 features and 20,000.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, inline, kernel
from microsql.kernels.simd.lanes import DOUBLES, Lanes, as_lanes, repeat, total
from microsql.kernels.simd.products import ROWS, add_multiple, count_blocks, dot

GRADIENT_TOLERANCE = 1e-6
SOLVE_TOLERANCE = 0.1
MIN_UNCERTAINTY = 0.02
MAX_ROUGH_STEP_COUNT = 20
"""Steps on a Hessian that leaves samples out can oscillate, so later ones use all."""
MAX_NEWTON_STEP_COUNT = 200
MAX_HALVING_COUNT = 40
LOSS_ROUNDING = 1e-13


@kernel
def fit_logistic_weights(x: Floats, labels: Ints, n_logits: int, penalty: Floats) -> Floats:
    """Weights (fits, models, logits, ...) against the class `n_logits`, whose logit is zero.

    `x` and the ridge `penalty` of each column are padded rows. `labels` is (fits, models, n),
    and -1 leaves a sample out of a model. Weights that did not converge are NaN.
    """
    n_fits, n_models, n = labels.shape
    weights = np.zeros((n_fits, n_models, n_logits, x.shape[2], DOUBLES))
    members = np.empty(n, np.int64)
    for fit in range(n_fits):
        for model in range(n_models):
            size = 0
            for i in range(n):
                members[size] = i
                size += labels[fit, model, i] >= 0
            solved = as_lanes(weights[fit, model])
            y = labels[fit, model]
            if not _minimize_loss(as_lanes(x[fit]), y, members[:size], as_lanes(penalty), solved):
                weights[fit, model, 0, 0, 0] = np.nan
    return weights


@inline
def _compute_inner_product(a: Lanes, b: Lanes) -> float:
    product = 0.0
    for k in range(len(a)):
        product += dot(a, k, b, k)
    return product


@inline
def _combine(out: Lanes, a: Lanes, factor: float, b: Lanes) -> None:
    for k in range(len(out)):
        for block in range(out.shape[1]):
            out[k, block] = a[k, block] + factor * b[k, block]


@inline
def _add_sum(out: Lanes, a: Lanes, factor: float) -> None:
    """Each row of `a`, plus `factor` times the sum of its rows."""
    for block in range(out.shape[1]):
        summed = a[0, block]
        for k in range(1, len(out)):
            summed += a[k, block]
        for k in range(len(out)):
            out[k, block] = a[k, block] + factor * summed


@inline
def _add_ridge_gradient(out: Lanes, weights: Lanes, penalty: Lanes) -> None:
    """The ridge's gradient. It acts on each class's gap from the mean over all classes: on the
    logits themselves, it would favour the class that they are measured from."""
    _add_sum(out, weights, -1 / (len(out) + 1))
    for k in range(len(out)):
        for block in range(out.shape[1]):
            out[k, block] *= 2.0 * penalty[block]


@helper
def _compute_loss(
    x: Lanes,
    y: Ints,
    members: Ints,
    penalty: Lanes,
    weights: Lanes,
    probabilities: Floats,
    gradient: Lanes,
) -> float:
    """Also fills in each sample's class probabilities, and the gradient."""
    n_logits = len(weights)
    _add_ridge_gradient(gradient, weights, penalty)
    loss = _compute_inner_product(gradient, weights) / 2
    for i in members:
        largest = 0.0
        for k in range(n_logits):
            probabilities[i, k] = dot(x, i, weights, k)
            largest = max(largest, probabilities[i, k])
        true_logit = probabilities[i, y[i]] if y[i] < n_logits else 0.0
        normaliser = np.exp(-largest)
        for k in range(n_logits):
            probabilities[i, k] = np.exp(probabilities[i, k] - largest)
            normaliser += probabilities[i, k]
        loss += np.log(normaliser) + (largest - true_logit)
        for k in range(n_logits):
            probabilities[i, k] /= normaliser
            add_multiple(gradient, k, probabilities[i, k] - (y[i] == k), x, i)
    return loss


@helper
def _find_uncertain_samples(members: Ints, probabilities: Floats) -> Ints:
    """The samples that give the loss its curvature. Most are soon classified with certainty."""
    variances, mean = np.zeros(len(members)), 0.0
    for position, i in enumerate(members):
        for k in range(probabilities.shape[1]):
            variances[position] += probabilities[i, k] * (1 - probabilities[i, k])
        mean += variances[position] / len(members)
    kept, size = np.empty(len(members), np.int64), 0
    for position, i in enumerate(members):
        kept[size] = i
        size += variances[position] >= MIN_UNCERTAINTY * mean
    return kept[:size]


@inline
def _add_curvature(
    out: Lanes, x: Lanes, rows: Ints, probabilities: Floats, direction: Lanes, changes: Floats
) -> None:
    """Add the product of `direction` with the Hessian of `rows`, which are taken ROWS at once."""
    last = len(rows) - 1
    for group in range(count_blocks(len(rows), ROWS)):
        first = group * ROWS
        i0, i1 = np.uint64(rows[first]), np.uint64(rows[min(first + 1, last)])
        i2, i3 = np.uint64(rows[min(first + 2, last)]), np.uint64(rows[min(first + 3, last)])
        for k in range(len(out)):
            a = b = c = d = repeat(0.0, out[0, 0])
            for block in range(out.shape[1]):
                component = direction[k, block]
                a, b = a + x[i0, block] * component, b + x[i1, block] * component
                c, d = c + x[i2, block] * component, d + x[i3, block] * component
            changes[k, 0], changes[k, 1] = total(a), total(b)
            changes[k, 2], changes[k, 3] = total(c), total(d)
        for row in range(ROWS):
            i, mean = np.uint64(rows[min(first + row, last)]), 0.0
            for k in range(len(out)):
                mean += probabilities[i, k] * changes[k, row]
            for k in range(len(out)):
                changes[k, row] = (
                    probabilities[i, k] * (changes[k, row] - mean) * (first + row <= last)
                )
        for k in range(len(out)):
            f0, f1, f2, f3 = changes[k, 0], changes[k, 1], changes[k, 2], changes[k, 3]
            for block in range(out.shape[1]):
                pair = f0 * x[i0, block] + f1 * x[i1, block]
                out[k, block] += pair + (f2 * x[i2, block] + f3 * x[i3, block])


@helper
def _minimize_loss(x: Lanes, y: Ints, members: Ints, penalty: Lanes, weights: Lanes) -> bool:
    n_logits, n_vectors = weights.shape
    work = as_lanes(np.zeros((6, n_logits, n_vectors, DOUBLES)))
    gradient, step, direction, hessian_product, start = work[0], work[1], work[2], work[3], work[4]
    preconditioned = work[5]
    probabilities, changes = np.empty((len(x), n_logits)), np.empty((n_logits, ROWS))
    previous = np.inf
    for n_steps in range(MAX_NEWTON_STEP_COUNT):
        length = 1.0
        for _ in range(MAX_HALVING_COUNT):
            _combine(weights, start, -length, step)
            loss = _compute_loss(x, y, members, penalty, weights, probabilities, gradient)
            if loss <= previous + LOSS_ROUNDING * (1 + previous):
                break
            length /= 2
        previous = loss
        if _compute_inner_product(gradient, gradient) < GRADIENT_TOLERANCE**2:
            return True
        # Solve Hessian x step = gradient, using `gradient` as the residual. Adding the rows' sum
        # is a preconditioner for the parameterisation against a reference class.
        _combine(start, weights, 0.0, weights)
        _combine(step, gradient, -1.0, gradient)
        _add_sum(direction, gradient, 1.0)
        squares = _compute_inner_product(gradient, direction)
        target_squares = squares * SOLVE_TOLERANCE**2
        uncertain = (
            _find_uncertain_samples(members, probabilities)
            if n_steps < MAX_ROUGH_STEP_COUNT
            else members
        )
        for _ in range(2 * n_logits * (len(members) + 1)):
            _add_ridge_gradient(hessian_product, direction, penalty)
            _add_curvature(hessian_product, x, uncertain, probabilities, direction, changes)
            distance = squares / _compute_inner_product(direction, hessian_product)
            _combine(step, step, distance, direction)
            _combine(gradient, gradient, -distance, hessian_product)
            _add_sum(preconditioned, gradient, 1.0)
            before, squares = squares, _compute_inner_product(gradient, preconditioned)
            if squares < target_squares:
                break
            _combine(direction, preconditioned, squares / before, direction)
    return False
