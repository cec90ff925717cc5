"""Histograms of local binary patterns (Ojala, Pietikainen and Maenpaa 2002) and quinary ones.

A neighbour sets its bit of a pattern when its difference from the centre lies in an interval.
Images are flat, so that a neighbour is a fixed offset and every loop is long and contiguous.
"""

import numpy as np

from microsql.arrays import Ints
from microsql.kernels.jit import helper, kernel
from microsql.kernels.simd.lanes import SINGLES, load, reinterpret, repeat, store, where

PATTERNS_AT_ONCE = 4


@kernel
def count_patterns(
    images: np.ndarray,
    side: int,
    circle: tuple[int, Ints, np.ndarray],
    edges: np.ndarray,
    intervals: Ints,
    bins: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (features, images, intervals per feature, bins) with counts of inner pixels.

    `circle` is the radius, and for each neighbour the offsets and weights of its four pixels.
    An interval is two positions in `edges`: the differences above the first but not the second.
    """
    radius, offsets, weights = circle
    first, width = radius * (side + 1), side - 2 * radius
    length = -(-side * width // SINGLES) * SINGLES
    image = np.zeros(first * 2 + length + side + 1, np.float32)
    differences = np.empty((len(offsets), length), np.float32)
    above = np.empty((len(edges), length), np.int32)
    patterns = np.zeros((PATTERNS_AT_ONCE, length), np.uint16)
    counts = np.empty((PATTERNS_AT_ONCE, out.shape[3]), np.int32)
    for sample in range(len(images)):
        for pixel in range(side * side):
            image[pixel] = images[sample, pixel]
        _interpolate(image, first, offsets, weights, differences)
        for edge in range(len(edges)):
            _mask_above(differences, edges[edge], above[edge])
        for start in range(0, len(intervals), PATTERNS_AT_ONCE):
            n_patterns = min(PATTERNS_AT_ONCE, len(intervals) - start)
            for k in range(n_patterns):
                low, high = above[intervals[start + k, 0]], above[intervals[start + k, 1]]
                for pixel in range(length):
                    patterns[k, pixel] = low[pixel] & ~high[pixel]
            _count(patterns, n_patterns, side, width, bins, counts)
            for k in range(n_patterns):
                histogram = out[(start + k) // out.shape[2], sample, (start + k) % out.shape[2]]
                for b in range(len(histogram)):
                    histogram[b] = counts[k, b]


@helper
def _interpolate(
    image: np.ndarray, first: int, offsets: Ints, weights: np.ndarray, out: np.ndarray
) -> None:
    for k in range(len(offsets)):
        for pixel in range(0, out.shape[1], SINGLES):
            index = first + pixel
            difference = load(image, index + offsets[k, 0]) * weights[k, 0] - load(image, index)
            for corner in range(1, 4):
                difference = (
                    difference + load(image, index + offsets[k, corner]) * weights[k, corner]
                )
            store(out[k], pixel, difference)


@helper
def _mask_above(differences: np.ndarray, edge: float, out: np.ndarray) -> None:
    """The bits are summed onto 2 ** 23, which leaves them in the low bits of a float32."""
    for pixel in range(0, len(out), SINGLES):
        mask = repeat(2.0**23, load(differences, 0))
        bit = repeat(1.0, mask)
        for k in range(len(differences)):
            mask = mask + where(load(differences, k * len(out) + pixel) > edge, bit, 0.0)
            bit = bit + bit
        store(out, pixel, reinterpret(mask, np.int32))


@helper
def _count(
    patterns: np.ndarray, n: int, side: int, width: int, bins: np.ndarray, counts: np.ndarray
) -> None:
    for k in range(n):
        for b in range(counts.shape[1]):
            counts[k, b] = 0
    for row in range(width):
        pixels = range(np.uint64(row * side), np.uint64(row * side + width))
        if n == 1:
            for pixel in pixels:
                counts[0, bins[patterns[0, pixel]]] += 1
        else:
            # Interleaved, so that no count waits for the last increment of the same bin.
            for pixel in pixels:
                for k in range(PATTERNS_AT_ONCE):
                    counts[k, bins[patterns[k, pixel]]] += 1
