"""Histograms of local phase quantisation (Ojansivu and Heikkila 2008)."""

import numpy as np

from microsql.arrays import Floats
from microsql.kernels.jit import inline, kernel
from microsql.kernels.simd.lanes import DOUBLES, Lanes, lane, load, repeat, store, where

N_BITS = 8
POSITIVE = 1e-7
"""A flat window's coefficients are zero only to within rounding."""


@kernel
def count_phase_patterns(images: np.ndarray, side: int, taps: Floats, mixing: Floats) -> Floats:
    """Counts (images, 256) over the windows that lie wholly inside each flat image.

    `taps` (3, window) is a constant, a cosine and a sine. Their nine products, down the columns
    by along the rows, are filters, and each row of `mixing` (8, 9) sums those into one bit.
    """
    window = taps.shape[1]
    width = side - window + 1
    stride = -(-width // DOUBLES) * DOUBLES
    image = np.zeros(side * side + DOUBLES)
    along, down = np.empty((3, side * stride)), np.empty((9, DOUBLES))
    counts = np.zeros((len(images), 2**N_BITS))
    for sample in range(len(images)):
        for pixel in range(side * side):
            image[pixel] = images[sample, pixel]
        for row in range(side):
            for column in range(0, width, DOUBLES):
                flat, cosine, sine = _filter_image(image, row * side + column, 1, taps)
                store(along[0], row * stride + column, flat)
                store(along[1], row * stride + column, cosine)
                store(along[2], row * stride + column, sine)
        for row in range(width):
            for column in range(0, width, DOUBLES):
                for k in range(3):
                    flat, cosine, sine = _filter_image(
                        along[k], row * stride + column, stride, taps
                    )
                    store(down[k], 0, flat)
                    store(down[3 + k], 0, cosine)
                    store(down[6 + k], 0, sine)
                code = repeat(0.0, flat)
                for bit in range(N_BITS):
                    response = repeat(0.0, flat)
                    for k in range(1, 9):
                        response = response + load(down, k * DOUBLES) * mixing[bit, k]
                    code = where(response > POSITIVE, code + float(1 << bit), code)
                for k in range(min(DOUBLES, width - column)):
                    counts[sample, int(lane(code, k))] += 1
    return counts


@inline
def _filter_image(
    values: Floats, start: int, step: int, taps: Floats
) -> tuple[Lanes, Lanes, Lanes]:
    flat = load(values, start)
    cosine, sine = flat * taps[1, 0], flat * taps[2, 0]
    for k in range(1, taps.shape[1]):
        level = load(values, start + k * step)
        flat, cosine, sine = flat + level, cosine + level * taps[1, k], sine + level * taps[2, k]
    return flat, cosine, sine
