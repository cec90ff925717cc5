"""The input layer of networks trained sample by sample with momentum, without touching weights.

An error e of sample x has, k updates later, added e x (1 - m^k) to the weights, where m is the
momentum. So a hidden unit's input is its starting value, plus every past error's full effect,
less what momentum has yet to deliver of the last few errors. The full effects are summed per
sample when samples are few (then an update is one addition), and per feature otherwise.
"""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import helper_as_written, inline_as_written
from microsql.kernels.simd.lanes import Lanes, allocate_float32_vectors, repeat, where
from microsql.kernels.simd.products import ROWS

NEGLIGIBLE = 2.0**-16
"""So small a fraction of one error is lost in the rounding of a unit's float32 sum of them all."""


class Layout(NamedTuple):
    """What the networks of one fit share. Rows run past the last sample into the next sweep."""

    x: np.ndarray
    """(n + ROWS, p): standardised inputs, the last of which is the constant 1."""
    basis: np.ndarray
    """(n + ROWS, terms): products with each sample, or else `x` itself."""
    by_sample: bool
    lagged: np.ndarray
    """(n + ROWS, ROWS + lags): row i holds sample i's products with samples i - 1, i - 2, ..."""


class Layer(NamedTuple):
    """The state of a vector of networks."""

    delivered: Lanes
    """(hidden, terms): the full effect of all errors so far."""
    recent: Lanes
    """(hidden, lags): a ring of the last errors, each plus what remains of its sample's others."""
    decay: Lanes
    """m^k for k from 0 to n + ROWS."""
    pending: Lanes
    """(lags, ROWS): the undelivered effect of a unit error in the ring on each coming sample."""


def compute_sample_products(x: Floats) -> Floats:
    """Each fit's Gram matrix if its effects are to be summed per sample, and else an empty one."""
    n_fits, n, p = x.shape
    return x @ x.mT if n <= 2 * p else np.empty((n_fits, 0, 0))


@helper_as_written
def build_layout(inputs: Floats, products: Floats, largest_momentum: float) -> Layout:
    n, p = inputs.shape
    lags = min(n, int(np.log(NEGLIGIBLE) / np.log(max(largest_momentum, NEGLIGIBLE))))
    by_sample = len(products) > 0
    x = np.zeros((n + ROWS, p), np.float32)
    basis = np.zeros((n + ROWS, n), np.float32) if by_sample else x
    lagged = np.zeros((n + ROWS, ROWS + lags), np.float32)
    for i in range(n + ROWS):
        for j in range(p):
            x[i, j] = inputs[i % n, j]
        for other in range(len(products)):
            basis[i, other] = products[i % n, other]
        for lag in range(ROWS + lags):
            other = (i - 1 - lag) % n
            lagged[i, lag] = basis[i, other] if by_sample else _multiply_rows(inputs, i % n, other)
    return Layout(x, basis, by_sample, lagged)


@inline_as_written
def _multiply_rows(x: Floats, a: int, b: int) -> float:
    product = 0.0
    for j in range(x.shape[1]):
        product += x[a, j] * x[b, j]
    return product


@helper_as_written
def create_layer(layout: Layout, n_hidden: int, momentum: Lanes) -> Layer:
    n, lags = len(layout.x) - ROWS, layout.lagged.shape[1] - ROWS
    decay = allocate_float32_vectors((n + ROWS + 1,), momentum)
    power = repeat(1.0, momentum)
    for k in range(len(decay)):
        decay[k] = power
        power = where(power * momentum > NEGLIGIBLE, power * momentum, 0.0)
    delivered = allocate_float32_vectors((n_hidden, layout.basis.shape[1]), momentum)
    recent = allocate_float32_vectors((n_hidden, lags), momentum)
    return Layer(delivered, recent, decay, allocate_float32_vectors((lags, ROWS), momentum))


@inline_as_written
def compute_preactivations(
    layout: Layout, layer: Layer, first: int, slot: int, starts: np.ndarray, out: Lanes
) -> None:
    """The hidden inputs (ROWS, hidden) of the samples from `first`, were no new error made.

    `slot` is the index in the ring for that sample's error.
    """
    delivered, recent, decay, pending = layer
    lagged, basis = layout.lagged, layout.basis
    i = np.uint64(first)
    i1, i2, i3 = i + np.uint64(1), i + np.uint64(2), i + np.uint64(3)
    for lag in range(len(pending)):
        slot = slot - 1 if slot else len(pending) - 1
        for row in range(ROWS):
            effect = lagged[i + np.uint64(row), lag + row] * decay[lag + row + 1]
            pending[np.uint64(slot), row] = effect
    for h in range(len(delivered)):
        a, b = repeat(starts[i, h], decay[0]), repeat(starts[i1, h], decay[0])
        c, d = repeat(starts[i2, h], decay[0]), repeat(starts[i3, h], decay[0])
        for j in range(delivered.shape[1]):
            full = delivered[h, j]
            a, b = a + basis[i, j] * full, b + basis[i1, j] * full
            c, d = c + basis[i2, j] * full, d + basis[i3, j] * full
        for j in range(len(pending)):
            error = recent[h, j]
            a, b = a - pending[j, 0] * error, b - pending[j, 1] * error
            c, d = c - pending[j, 2] * error, d - pending[j, 3] * error
        out[0, h], out[1, h], out[2, h], out[3, h] = a, b, c, d


@inline_as_written
def record_errors(
    layout: Layout, layer: Layer, first: int, slot: int, count: int, errors: Lanes
) -> int:
    """Apply the `errors` (ROWS, hidden) of `count` samples from `first`; the rest are zero.

    Returns the ring's next slot.
    """
    delivered, recent, decay, _ = layer
    n, x = len(layout.x) - ROWS, layout.x
    i, remaining = np.uint64(first), decay[n]
    for row in range(count):
        slot_index = np.uint64(slot)
        for h in range(len(delivered)):
            error = errors[row, h]
            recent[h, slot_index] = error + remaining * recent[h, slot_index]
            if layout.by_sample:
                delivered[h, i] += error
        i = i + np.uint64(1) if i < n - 1 else np.uint64(0)
        slot = slot + 1 if slot < recent.shape[1] - 1 else 0
    if not layout.by_sample:
        i = np.uint64(first)
        i1, i2, i3 = i + np.uint64(1), i + np.uint64(2), i + np.uint64(3)
        for h in range(len(delivered)):
            a, b, c, d = errors[0, h], errors[1, h], errors[2, h], errors[3, h]
            for j in range(x.shape[1]):
                current = delivered[h, j]
                delivered[h, j] = current + x[i, j] * a + x[i1, j] * b + x[i2, j] * c + x[i3, j] * d
    return slot


@helper_as_written
def write_weights(layout: Layout, layer: Layer, steps: int, start: Floats, out: Lanes) -> None:
    """The weights (hidden, p) after `steps`, a whole number of sweeps, from `start` (hidden, p)."""
    delivered, recent, decay, _ = layer
    n, x, lags = len(layout.x) - ROWS, layout.x, recent.shape[1]
    zero = repeat(0.0, decay[0])
    for h in range(len(out)):
        for j in range(x.shape[1]):
            out[h, j] = start[h, j] + (zero if layout.by_sample else delivered[h, j])
        for i in range(n):
            error = delivered[h, i] if layout.by_sample else zero
            if n - i <= lags:
                error -= decay[n - i] * recent[h, (steps - n + i) % lags]
            for j in range(x.shape[1]):
                out[h, j] += x[i, j] * error
