"""Particle swarm search for one centroid per class. Each lane is a particle, in float32."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import helper, inline, kernel
from microsql.kernels.random import create_stream, draw_bits
from microsql.kernels.simd.lanes import (
    SINGLES,
    Lanes,
    allocate_float32_vectors,
    as_lanes_like,
    lane,
    maximum,
    minimum,
    sqrt,
    to_float32,
    vector_of,
    where,
    width,
)
from microsql.kernels.simd.products import ROWS, compute_four_products, count_blocks

# Each particle draws from its own multiplicative generator modulo 2^32, using the top 24 bits.
# The multiplier is from L'Ecuyer's (1999) tables of those with a good lattice.
MULTIPLIER = 741103597
MULTIPLIER_TWICE = MULTIPLIER**2 % 2**32
TO_UNIT = 2.0**-24
DRIFT = 1e-15
"""Too little to move a particle. It keeps a converged one's velocity out of the slow denormals."""
MIN_SQUARED_DISTANCE = 1e-30
"""In effect zero. A maximum with zero itself compiles to two instructions in place of one."""
WIDE, NARROW = (np.int32(0),) * SINGLES, (np.int32(0),) * (SINGLES // 2)
"""Vectors of zeros, which give the two widths their types."""


class Schedule(NamedTuple):
    """v = inertia[step] v + own_pull U (own best - r) + swarm_pull U (swarm best - r)."""

    particles: int
    inertia: Floats
    own_pull: float
    swarm_pull: float


class Samples(NamedTuple):
    """The training samples of one fit, each class in whole blocks of ROWS."""

    scaled: np.ndarray
    """(blocks x ROWS, p): -2x."""
    lengths: np.ndarray
    """(blocks, ROWS): |x|^2."""
    bounds: Ints
    """(classes + 1,): each class's first block."""


class Particles(NamedTuple):
    """Whole vectors of particles, of one width. The last vector may have unused lanes."""

    size: int
    zero: Lanes
    position: Lanes
    """(vectors x classes, p), as are `velocity` and `attraction`."""
    velocity: Lanes
    attraction: Lanes
    """The pull toward a particle's own best is kept, and not that position: choosing between
    positions compiles to masked stores, which are slow on AMD processors."""
    draws: Lanes
    """(vectors,): the state of each particle's generator."""
    personal_best: Lanes
    """(vectors,): the least summed distance before the latest."""
    latest: Lanes


@kernel
def optimize_swarm_offsets(
    offsets: Floats, y: Ints, box: Floats, limits: Floats, schedule: Schedule, seeds: Ints
) -> np.ndarray:
    """The best particle's float32 centroids (fits, classes, p), measured from their class's mean.

    `offsets` (fits, n, p) are the samples, measured likewise and scaled to about 1. Particles
    start between `box[0]` and `box[1]` (fits, classes, p), and `limits` (fits, p) caps their speed.
    """
    _, n_fits, n_classes, p = box.shape
    centroids = np.zeros((n_fits, n_classes, p), np.float32)
    speed_limits = np.empty((2, p), np.float32)
    # A remainder that fits in half a vector gets one: 50 particles take 56 lanes, and not 64.
    remainder = schedule.particles % SINGLES
    narrow_count = remainder if remainder <= SINGLES // 2 else 0
    wide_count = schedule.particles - narrow_count
    for fit in range(n_fits):
        samples = _pack_by_class(offsets[fit], y[fit], n_classes)
        low, high, state = box[0, fit], box[1, fit], create_stream(seeds[fit])
        wide = _scatter(low, high, wide_count, state, vector_of(WIDE))
        narrow = _scatter(low, high, narrow_count, state, vector_of(NARROW))
        for j in range(p):
            speed_limits[0, j], speed_limits[1, j] = -limits[fit, j], limits[fit, j]
        global_best, best_fitness = centroids[fit], np.float32(np.inf)
        for step in range(len(schedule.inertia) + 1):
            _move_particles(wide, samples, global_best, speed_limits, schedule, step)
            _move_particles(narrow, samples, global_best, speed_limits, schedule, step)
            best_fitness = _update_global_best(wide, global_best, best_fitness)
            best_fitness = _update_global_best(narrow, global_best, best_fitness)
    return centroids


@helper
def _pack_by_class(offsets: Floats, y: Ints, n_classes: int) -> Samples:
    n, p = offsets.shape
    samples = np.zeros(((n // ROWS + n_classes) * ROWS, p), np.float32)
    # An infinitely negative square is clipped to a distance of zero, so padding adds nothing.
    lengths = np.full((len(samples) // ROWS, ROWS), -np.inf, np.float32)
    bounds = np.zeros(n_classes + 1, np.int64)
    for k in range(n_classes):
        row = bounds[k] * ROWS
        for i in range(n):
            if y[i] == k:
                length = 0.0
                for j in range(p):
                    samples[row, j] = -2 * offsets[i, j]
                    length += offsets[i, j] * offsets[i, j]
                lengths[row // ROWS, row % ROWS] = length
                row += 1
        bounds[k + 1] = count_blocks(row, ROWS)
    return Samples(samples, lengths, bounds)


@helper
def _scatter(low: Floats, high: Floats, size: int, state: np.ndarray, like: Lanes) -> Particles:
    """`size` particles at rest between `low` and `high`, in vectors as wide as `like`."""
    n_classes, p = low.shape
    lane_count, zero = width(like), to_float32(like)
    vector_count = count_blocks(size, lane_count)
    generators = np.empty((vector_count, lane_count), np.int32)
    for particle in range(generators.size):
        generators[particle // lane_count, particle % lane_count] = draw_bits(state) | np.uint64(1)
    draws = as_lanes_like(generators, like)
    motion = allocate_float32_vectors((3, vector_count * n_classes, p), zero)
    fitness = allocate_float32_vectors((2, vector_count), zero)
    for index in range(vector_count):
        fitness[0, index] = fitness[1, index] = zero + np.inf
        for k in range(n_classes):
            for j in range(p):
                draws[index] *= MULTIPLIER
                offset = (high[k, j] - low[k, j]) * TO_UNIT * _extract_top_bits(draws[index])
                motion[0, index * n_classes + k, j] = low[k, j] + offset
    return Particles(size, zero, motion[0], motion[1], motion[2], draws, fitness[0], fitness[1])


@inline
def _extract_top_bits(draw: Lanes) -> Lanes:
    return to_float32(draw >> 8)


@inline
def _move_particles(
    particles: Particles,
    samples: Samples,
    global_best: np.ndarray,
    limits: np.ndarray,
    schedule: Schedule,
    step: int,
) -> None:
    """Take one step, and measure the new positions. Step 0 only measures the starting ones."""
    _, zero, position, velocity, attractions, draws, personal_best, latest = particles
    scaled, lengths, bounds = samples
    n_classes, p = global_best.shape
    inertia = np.float32(schedule.inertia[max(step - 1, 0)])
    own_pull = np.float32(schedule.own_pull * TO_UNIT)
    swarm_pull = np.float32(schedule.swarm_pull * TO_UNIT * (step > 0))
    for index in range(len(draws)):
        draw, summed = draws[index], zero
        unimproved = where(latest[index] < personal_best[index], zero, 1.0)
        personal_best[index] = minimum(latest[index], personal_best[index])
        for k in range(n_classes):
            row, length = np.uint64(index * n_classes + k), zero
            for j in range(p):
                r, attraction = position[row, j], unimproved * attractions[row, j]
                v = inertia * velocity[row, j] + DRIFT
                v += _extract_top_bits(draw * MULTIPLIER) * attraction
                draw *= MULTIPLIER_TWICE
                v += _extract_top_bits(draw) * ((global_best[k, j] - r) * swarm_pull)
                v = minimum(maximum(v, limits[0, j]), limits[1, j])
                r += v
                position[row, j], velocity[row, j] = r, v
                attractions[row, j] = attraction - own_pull * v
                length += r * r
            for block in range(bounds[k], bounds[k + 1]):
                i = np.uint64(block)
                a, b, c, d = compute_four_products(scaled, block * ROWS, position, row, p)
                a, b = a + length + lengths[i, 0], b + length + lengths[i, 1]
                c, d = c + length + lengths[i, 2], d + length + lengths[i, 3]
                summed += _to_distance(a) + _to_distance(b)
                summed += _to_distance(c) + _to_distance(d)
        draws[index], latest[index] = draw, summed


@inline
def _to_distance(squares: Lanes) -> Lanes:
    return sqrt(maximum(squares, MIN_SQUARED_DISTANCE))


@inline
def _update_global_best(particles: Particles, global_best: np.ndarray, fitness: float) -> float:
    """Copy in the best of `particles` if it is below `fitness`, and return the lower of the two."""
    n_classes, p = global_best.shape
    winner, lane_count = -1, width(particles.zero)
    for particle in range(particles.size):
        summed = lane(particles.latest[particle // lane_count], particle % lane_count)
        if summed < fitness:
            winner, fitness = particle, summed
    if winner >= 0:
        index, lane_index = divmod(winner, lane_count)
        for k in range(n_classes):
            for j in range(p):
                global_best[k, j] = lane(particles.position[index * n_classes + k, j], lane_index)
    return fitness
