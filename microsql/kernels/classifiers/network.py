"""Back-propagation through one logistic hidden layer. Each lane is a network, in float32.

Softmax ignores a shift, so output weights are kept as differences from the last class's.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.network_inputs import (
    Layout,
    build_layout,
    compute_preactivations,
    create_layer,
    record_errors,
    write_weights,
)
from microsql.kernels.jit import helper_as_written, inline_as_written, kernel
from microsql.kernels.random import create_stream, draw_uniform
from microsql.kernels.simd.lanes import (
    Lanes,
    allocate_float32_vectors,
    as_lanes_like,
    exp2,
    maximum,
    minimum,
    repeat,
    vector_of,
    where,
)
from microsql.kernels.simd.logistic import logistic
from microsql.kernels.simd.products import ROWS, compute_four_products

LOG2_E = float(np.log2(np.e))
LARGEST_EXPONENT = 100.0
"""Beyond this power of two an output is saturated, and products would become slow denormals."""


@kernel
def train_networks(
    x: Floats,
    products: Floats,
    y: Ints,
    shape: tuple[int, int],
    settings: tuple[tuple, tuple],
    sweeps: int,
    seeds: Ints,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Train a vector of networks of `shape` (hidden, classes) on each fit, from one start.

    `x` ends in a column of ones, `products` come from `compute_sample_products`, and `settings`
    has the networks' rates and momenta, as float32.
    Returns the input weights (fits, hidden, p, networks), the output weights (fits, classes - 1,
    hidden + 1, networks) and the training samples classified correctly (fits, networks).
    """
    n_fits, n, p = x.shape
    n_hidden, n_classes = shape
    rate, momentum, n_networks = vector_of(settings[0]), vector_of(settings[1]), len(settings[0])
    inner = np.zeros((n_fits, n_hidden, p, n_networks), np.float32)
    outer = np.zeros((n_fits, n_classes - 1, n_hidden + 1, n_networks), np.float32)
    correct = np.zeros((n_fits, n_networks), np.float32)
    start = np.empty((n_hidden, p))
    starts = np.zeros((n + ROWS, n_hidden), np.float32)
    for fit in range(n_fits):
        inputs, outputs = as_lanes_like(inner[fit], rate), as_lanes_like(outer[fit], rate)
        _draw_weights(seeds[fit], start, outputs)
        layout = build_layout(x[fit], products[fit], np.float64(max(settings[1])))
        for i in range(n + ROWS):
            for h in range(n_hidden):
                summed = 0.0
                for j in range(p):
                    summed += start[h, j] * layout.x[i, j]
                starts[i, h] = summed
        layer = _train(layout, y[fit], starts, outputs, (rate, momentum), sweeps)
        write_weights(layout, layer, n * sweeps, start, inputs)
        as_lanes_like(correct, rate)[fit] = _count_correct(layout.x, y[fit], inputs, outputs)
    return inner, outer, correct


@helper_as_written
def _draw_weights(seed: int, inputs: Floats, outputs: Lanes) -> None:
    state = create_stream(seed)
    for h in range(inputs.shape[0]):
        for j in range(inputs.shape[1]):
            inputs[h, j] = draw_uniform(state) - 0.5
    for h in range(outputs.shape[1]):
        last = draw_uniform(state)
        for k in range(len(outputs)):
            outputs[k, h] += draw_uniform(state) - last


@inline_as_written
def _compute_logit(outputs: Lanes, k: int, hidden: Lanes) -> Lanes:
    logit = outputs[k, len(hidden)]
    for h in range(len(hidden)):
        logit += outputs[k, h] * hidden[h]
    return logit


@inline_as_written
def _compute_two_class_error(logit: Lanes, label: int) -> Lanes:
    """`_compute_output_errors` for two classes, with a shorter dependency chain."""
    probability = logistic(logit)
    return (probability - probability * probability) * (
        np.float32(2 * (label == 0)) - (probability + probability)
    )


@inline_as_written
def _compute_output_errors(outputs: Lanes, hidden: Lanes, label: int, out: Lanes) -> Lanes:
    """Minus the slope of half the squared error in each logit; the last class's is returned."""
    normaliser = repeat(1.0, hidden[0])
    for k in range(len(outputs)):
        exponent = _compute_logit(outputs, k, hidden) * LOG2_E
        out[k] = exp2(minimum(maximum(exponent, -LARGEST_EXPONENT), LARGEST_EXPONENT))
        normaliser += out[k]
    last = 1.0 / normaliser
    last_error = np.float32(label == len(outputs)) - last
    mean = last * last_error
    for k in range(len(outputs)):
        out[k] *= last
        mean += out[k] * (np.float32(label == k) - out[k])
    for k in range(len(outputs)):
        out[k] *= np.float32(label == k) - out[k] - mean
    return last * (last_error - mean)


@helper_as_written
def _train(
    layout: Layout, y: Ints, starts: np.ndarray, outputs: Lanes, settings: Lanes, sweeps: int
) -> Lanes:
    n, n_hidden, n_logits = len(y), starts.shape[1], len(outputs)
    rate, momentum = settings
    full_rate, zero = rate / (1.0 - momentum), repeat(0.0, rate)
    layer = create_layer(layout, n_hidden, momentum)
    decay, lagged = layer.decay, layout.lagged
    preactivations = allocate_float32_vectors((ROWS, n_hidden), rate)
    errors = allocate_float32_vectors((ROWS, n_hidden), rate)
    hidden = allocate_float32_vectors((n_hidden,), rate)
    output_errors = allocate_float32_vectors((n_logits,), rate)
    velocity = allocate_float32_vectors((n_logits, n_hidden + 1), rate)
    i = slot = 0
    for step in range(0, n * sweeps, ROWS):
        first, count = i, min(ROWS, n * sweeps - step)
        compute_preactivations(layout, layer, first, slot, starts, preactivations)
        for row in range(count):
            for lag in range(row):
                effect = (1.0 - decay[lag + 1]) * lagged[i, lag]
                for h in range(n_hidden):
                    preactivations[row, h] += effect * errors[row - 1 - lag, h]
            for h in range(n_hidden):
                hidden[h] = logistic(preactivations[row, h])
            if n_logits == 1:
                output_errors[0] = _compute_two_class_error(
                    _compute_logit(outputs, 0, hidden), y[i]
                )
                last_error = 0.0 - output_errors[0]
            else:
                last_error = _compute_output_errors(outputs, hidden, y[i], output_errors)
            for k in range(n_logits):
                scaled_error, backpropagated = (
                    rate * (output_errors[k] - last_error),
                    full_rate * output_errors[k],
                )
                for h in range(n_hidden):
                    activation, weight = hidden[h], outputs[k, h]
                    accumulated = errors[row, h] if k else zero
                    errors[row, h] = accumulated + backpropagated * weight * (
                        activation - activation * activation
                    )
                    velocity[k, h] = momentum * velocity[k, h] + scaled_error * activation
                    outputs[k, h] = weight + velocity[k, h]
                velocity[k, n_hidden] = momentum * velocity[k, n_hidden] + scaled_error
                outputs[k, n_hidden] += velocity[k, n_hidden]
            i = i + 1 if i < n - 1 else 0
        for row in range(count, ROWS):
            for h in range(n_hidden):
                errors[row, h] = zero
        slot = record_errors(layout, layer, first, slot, count, errors)
    return layer


@helper_as_written
def _count_correct(x: np.ndarray, y: Ints, inputs: Lanes, outputs: Lanes) -> Lanes:
    hidden = allocate_float32_vectors((ROWS, len(inputs)), inputs[0, 0])
    correct = zero = repeat(0.0, hidden[0, 0])
    for first in range(0, len(y), ROWS):
        for h in range(len(inputs)):
            sums = compute_four_products(x, first, inputs, h, x.shape[1])
            for row in range(ROWS):
                hidden[row, h] = logistic(sums[row])
        for row in range(min(ROWS, len(y) - first)):
            true_logit = max_other_logit = zero - np.inf
            for k in range(len(outputs) + 1):
                logit = _compute_logit(outputs, k, hidden[row]) if k < len(outputs) else zero
                if k == y[first + row]:
                    true_logit = logit
                else:
                    max_other_logit = maximum(max_other_logit, logit)
            correct += where(true_logit > max_other_logit, 1.0, zero)
    return correct
