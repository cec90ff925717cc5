"""SplitMix64. Each fit owns its stream, so no draw depends on threads or on other fits."""

import numpy as np

from microsql.arrays import Ints
from microsql.kernels.jit import helper, inline


@helper
def create_stream(seed: int) -> np.ndarray:
    state = np.empty(1, np.uint64)
    state[0] = seed
    return state


@inline
def draw_bits(state: np.ndarray) -> np.uint64:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def draw_uniform(state: np.ndarray) -> float:
    """A number in [0, 1)."""
    return float(np.int64(draw_bits(state) >> np.uint64(11))) * 2.0**-53


@helper
def draw_permutation(state: np.ndarray, out: Ints) -> None:
    for i in range(len(out)):
        j = int(draw_uniform(state) * (i + 1))
        out[i] = out[j]
        out[j] = i
