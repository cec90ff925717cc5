"""Texture descriptors of square grey images (samples, side, side), without any padding."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.features.local_patterns import count_patterns
from microsql.kernels.features.phase_patterns import count_phase_patterns

CIRCLES = ((8, 1), (16, 2))
"""The number of neighbours, and their distance."""
THRESHOLDS = tuple((low, low + gap) for low in (1, 3, 5, 7, 9) for gap in (2, 4, 6, 8, 10))
QUINARY_BANDS = (*THRESHOLDS, *sorted({(high, np.inf) for _, high in THRESHOLDS}))
"""The sizes of difference that make code 1, then code 2. Pairs of thresholds share the latter."""
QUINARY_MEMBERS = np.array(
    [[QUINARY_BANDS.index(pair), QUINARY_BANDS.index((pair[1], np.inf))] for pair in THRESHOLDS]
)
TIED = 1e-4
"""An interpolated difference this near a threshold is on it, but for float32 rounding."""
PIXEL_CORRELATION = 0.9


def count_binary_patterns(images: np.ndarray, mapping: str) -> Iterator[np.ndarray]:
    """For each circle, the counts (1, samples, bins) of patterns of neighbour >= centre."""
    return _count_by_circle(images, mapping, np.array([[[-TIED, np.inf]]]))


def count_quinary_patterns(images: np.ndarray, mapping: str) -> Iterator[np.ndarray]:
    """For each circle, counts (QUINARY_BANDS, samples, bins above and then below the centre)."""
    above = np.array(QUINARY_BANDS) - TIED
    return _count_by_circle(images, mapping, np.stack([above, -above[:, ::-1]], axis=1))


def _count_by_circle(images: np.ndarray, mapping: str, intervals: Floats) -> Iterator[np.ndarray]:
    n, side, _ = images.shape
    edges, positions = np.unique(intervals.astype(np.float32).ravel(), return_inverse=True)
    for points, radius in CIRCLES:
        bins, n_bins = build_uniform_bins(points, mapping)
        out = np.empty((len(intervals), n, intervals.shape[1], n_bins), np.float32)
        circle = _build_circle(points, radius, side)
        count_patterns(
            images.reshape(n, -1), side, circle, edges, positions.reshape(-1, 2), bins, out
        )
        yield out.reshape(len(intervals), n, -1)


@cache
def build_uniform_bins(points: int, mapping: str) -> tuple[np.ndarray, int]:
    """Each pattern's bin, and the number of bins. Non-uniform patterns share the last."""
    patterns = np.arange(2**points)
    rotated = (patterns >> 1) | ((patterns & 1) << (points - 1))
    uniform = np.bitwise_count(patterns ^ rotated) <= 2
    uniform_bins = np.cumsum(uniform) - 1 if mapping == "u2" else np.bitwise_count(patterns)
    last = int(uniform_bins[uniform].max()) + 1
    return np.where(uniform, uniform_bins, last).astype(np.uint8), last + 1


@cache
def _build_circle(points: int, radius: int, side: int) -> tuple[int, Ints, np.ndarray]:
    angles = 2 * np.pi * np.arange(points) / points
    coordinates = np.round(radius * np.array([-np.sin(angles), np.cos(angles)]), 12)
    (top, left), (down, right) = np.floor(coordinates).astype(np.int64), coordinates % 1
    offsets = (top * side + left)[:, None] + [0, 1, side, side + 1]
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    return radius, offsets, np.column_stack(weights).astype(np.float32)


def compute_phase_histograms(images: np.ndarray, window: int) -> Floats:
    """(samples, 256), from the signs of each window's lowest Fourier coefficients."""
    n, side, _ = images.shape
    counts = count_phase_patterns(images.reshape(n, -1), side, *_build_phase_filters(window))
    return counts / (side - window + 1) ** 2


def build_decorrelated_fourier_filters(window: int) -> Floats:
    """(8, window * window): rotated so that a smooth image's responses are uncorrelated."""
    rows, columns = np.indices((window, window)).reshape(2, -1) - window // 2
    phases = np.array([columns, rows, columns + rows, columns - rows]) * 2 * np.pi / window
    filters = np.stack([np.cos(phases), -np.sin(phases)], axis=1).reshape(8, -1)
    distances = np.hypot(rows[:, None] - rows, columns[:, None] - columns)
    # The slight scaling separates equal singular values, whose vectors would be arbitrary.
    scaled = filters * (1 + 1e-6 * np.arange(7, -1, -1))[:, None]
    vectors = np.linalg.svd(scaled @ PIXEL_CORRELATION**distances @ scaled.T)[2]
    return (vectors * np.sign(vectors[range(8), np.abs(vectors).argmax(axis=1)])[:, None]) @ filters


@cache
def _build_phase_filters(window: int) -> tuple[Floats, Floats]:
    """The same filters as sums of separable ones, which are orthogonal to each other."""
    angles = (np.arange(window) - window // 2) * 2 * np.pi / window
    taps = np.array([np.ones(window), np.cos(angles), np.sin(angles)])
    separable = np.kron(taps, taps)
    return taps, build_decorrelated_fourier_filters(window) @ separable.T / (separable**2).sum(
        axis=1
    )
