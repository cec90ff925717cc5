"""Classification and regression trees, all grown together one level at a time.

A level's nodes are visited tile by tile, so it reads the matrix once and in order. Each lane is a
gene. A node holds a stretch of `rows`: its drawn samples class by class, then the samples that its
tree did not draw. `bounds` (nodes, classes + 2) marks these parts. A numeric target has one class.
"""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import inline, kernel
from microsql.kernels.linalg.gene_matrix import fill_missing_lanes
from microsql.kernels.random import create_stream, draw_bits
from microsql.kernels.simd.lanes import SINGLES, as_lanes, lane, load, repeat, total, where
from microsql.kernels.simd.prefetch import prefetch

CUT_PROPORTION = np.float32(0.4987)
"""How far a cut lies from one sample to another. Whole numbers could tie with a half."""
GENE, LOW_ROW, HIGH_ROW = range(3)


@inline
def _draw_integer(bits: np.uint64, count: int) -> int:
    """A number from 0 to `count` - 1, from the low 32 bits."""
    return int(np.int64(((bits & np.uint64(0xFFFFFFFF)) * np.uint64(count)) >> np.uint64(32)))


@kernel
def draw_roots(
    y: Ints, groups: Ints, strata: Ints, class_weights: Floats, n_trees: int, seed: int
) -> tuple[np.ndarray, np.ndarray, Ints, np.ndarray]:
    """Bootstrap whole groups: `rows` with their weights, and each root's bounds and class masses.

    Each stratum, the groups from one entry of `strata` up to the next, keeps its size.
    """
    n_classes, state = len(class_weights), create_stream(seed)
    members, ends = np.empty(len(y), np.int64), np.zeros(n_classes + 1, np.int64)
    for k in range(n_classes):
        ends[k + 1] = ends[k]
        for i in range(len(y)):
            if y[i] == k:
                members[ends[k + 1]] = i
                ends[k + 1] += 1
    n = ends[n_classes]
    rows, weights = np.empty(n_trees * n, np.uint32), np.zeros(n_trees * n, np.float32)
    bounds = np.empty((n_trees, n_classes + 2), np.int64)
    masses, draws = np.zeros((n_trees, n_classes), np.float32), np.empty(strata[-1], np.int64)
    for tree in range(n_trees):
        for group in range(len(draws)):
            draws[group] = 0
        for stratum in range(len(strata) - 1):
            size = strata[stratum + 1] - strata[stratum]
            for _ in range(size):
                draws[strata[stratum] + _draw_integer(draw_bits(state), size)] += 1
        # Drawn rows fill the stretch from its start, and the others from its end.
        front, back = tree * n, (tree + 1) * n - 1
        for k in range(n_classes):
            bounds[tree, k], drawn = front, 0
            for position in range(ends[k], ends[k + 1]):
                count = draws[groups[members[position]]]
                rows[front] = rows[back] = members[position]
                weights[front] = count * class_weights[k]
                front, back, drawn = front + (count > 0), back - (count == 0), drawn + count
            masses[tree, k] = drawn * class_weights[k]
        bounds[tree, n_classes], bounds[tree, n_classes + 1] = front, (tree + 1) * n
    return rows, weights, bounds, masses


@kernel
def find_best_splits(
    tiles: np.ndarray,
    fill: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    bounds: Ints,
    masses: np.ndarray,
    targets: np.ndarray | None,
    visitors: Ints,
    starts: Ints,
    multipliers: np.ndarray,
    n_cuts: int,
    seed: int,
) -> tuple[Ints, np.ndarray, np.ndarray]:
    """Each node's split (its gene, and the rows that the cut lies between), cut and gain.

    The gain is the fall in the sum of squares of the class indicators (Gini), or of `targets` if
    given. The nodes `visitors[starts[t]:starts[t + 1]]` try tile t, each with a random row of
    `multipliers` for the gains. A cut lies between two random samples, which differ in class unless
    there are `targets`.
    """
    n_nodes, n_classes = masses.shape
    splits = np.zeros((n_nodes, 3), np.int64)
    cuts, gains = np.zeros(n_nodes, np.float32), np.zeros(n_nodes, np.float32)
    best_merits = np.zeros(n_nodes, np.float32)
    values, state = as_lanes(tiles), create_stream(seed)
    complete = as_lanes(np.zeros((tiles.shape[1], SINGLES), np.float32))
    zero = repeat(0.0, complete[0])
    for tile in range(len(tiles)):
        missing = load(fill, tile * SINGLES)
        for i in range(len(complete) if starts[tile] < starts[tile + 1] else 0):
            prefetch(tiles, ((tile + 1) * len(complete) + i) * SINGLES)
            complete[i] = fill_missing_lanes(values[tile, i], missing)
        for visit in range(starts[tile], starts[tile + 1]):
            node = np.uint64(visitors[visit])
            upcoming = bounds[visitors[min(visit + 2, len(visitors) - 1)], 0]
            prefetch(rows, upcoming)
            prefetch(weights, upcoming)
            first, size = bounds[node, 0], bounds[node, n_classes] - bounds[node, 0]
            multiplier = load(
                multipliers, _draw_integer(draw_bits(state), len(multipliers)) * SINGLES
            )
            for _ in range(n_cuts):
                bits = draw_bits(state)
                one, own = first + _draw_integer(bits, size), 0
                for k in range(1, n_classes):
                    own += one >= bounds[node, k]
                start, skipped = bounds[node, own], bounds[node, own + 1] - bounds[node, own]
                if targets is not None:
                    start, skipped = one, 1
                other = first + _draw_integer(bits >> np.uint64(32), size - skipped)
                other += skipped if other >= start else 0
                low = complete[rows[one]]
                cut = low + CUT_PROPORTION * (complete[rows[other]] - low)
                above = above_squares = below_squares = zero
                mass = squares = np.float32(0)
                for k in range(n_classes):
                    count, upper_sum, node_sum = zero, zero, np.float32(0)
                    for i in range(np.uint64(bounds[node, k]), np.uint64(bounds[node, k + 1])):
                        weight = where(complete[rows[i]] > cut, repeat(weights[i], zero), 0.0)
                        count += weight
                        if targets is not None:
                            upper_sum += targets[rows[i]] * weight
                            node_sum += targets[rows[i]] * weights[i]
                    if targets is None:
                        upper_sum, node_sum = count, masses[node, k]
                    lower_sum = node_sum - upper_sum
                    above, above_squares = above + count, above_squares + upper_sum * upper_sum
                    below_squares += lower_sum * lower_sum
                    mass, squares = mass + masses[node, k], squares + node_sum**2
                below = mass - above
                both = above * below
                gain = (above_squares * below + below_squares * above) / both - squares / mass
                gain = where(both > 1e-5 * mass * mass, gain, 0.0)
                merit = gain * multiplier
                if total(where(merit > best_merits[node], merit, 0.0)) > 0:
                    best = 0
                    for gene in range(1, SINGLES):
                        best = gene if lane(merit, gene) > lane(merit, best) else best
                    best_merits[node], gains[node], cuts[node] = (
                        lane(merit, best),
                        lane(gain, best),
                        lane(cut, best),
                    )
                    splits[node, GENE] = tile * SINGLES + best
                    splits[node, LOW_ROW], splits[node, HIGH_ROW] = rows[one], rows[other]
    return splits, cuts, gains


@kernel
def partition_nodes(
    genes: np.ndarray,
    fill: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    bounds: Ints,
    columns: Ints,
    cuts: np.ndarray,
) -> tuple[Ints, np.ndarray]:
    """Sort each node's rows into its two children, in place; give their bounds and masses."""
    n_parts = bounds.shape[1] - 1
    children = np.empty((2 * len(bounds), n_parts + 1), np.int64)
    masses = np.zeros((2 * len(bounds), n_parts - 1), np.float32)
    spare_rows, spare_weights = (
        np.empty(genes.shape[1], np.uint32),
        np.empty(genes.shape[1], np.float32),
    )
    for node in range(len(bounds)):
        gene, kept, moved = columns[node], np.uint64(bounds[node, 0]), np.uint64(0)
        for line in range(0, genes.shape[1], SINGLES):
            prefetch(genes, columns[min(node + 2, len(bounds) - 1)] * genes.shape[1] + line)
        for part in range(n_parts):
            children[2 * node, part], children[2 * node + 1, part] = kept, moved
            lower = upper = np.float32(0)
            for i in range(np.uint64(bounds[node, part]), np.uint64(bounds[node, part + 1])):
                row, weight = rows[i], weights[i]
                value = genes[gene, row]
                is_above = (value if value == value else fill[gene]) > cuts[node]
                rows[kept], weights[kept] = row, weight
                spare_rows[moved], spare_weights[moved] = row, weight
                kept, moved = kept + np.uint64(not is_above), moved + np.uint64(is_above)
                lower, upper = (
                    lower + weight * np.float32(not is_above),
                    upper + weight * np.float32(is_above),
                )
            if part < n_parts - 1:
                masses[2 * node, part], masses[2 * node + 1, part] = lower, upper
        children[2 * node, n_parts], children[2 * node + 1, n_parts] = kept, moved
        for part in range(n_parts + 1):
            children[2 * node + 1, part] += np.int64(kept)
        for i in range(moved):
            rows[kept + i], weights[kept + i] = spare_rows[i], spare_weights[i]
    return children, masses


@kernel
def sum_node_targets(
    rows: np.ndarray, weights: np.ndarray, bounds: Ints, targets: np.ndarray
) -> np.ndarray:
    """(nodes, 1): the weighted sum of `targets` over each node's drawn samples."""
    sums = np.zeros((len(bounds), 1), np.float32)
    for node in range(len(bounds)):
        for i in range(bounds[node, 0], bounds[node, -2]):
            sums[node, 0] += weights[i] * targets[rows[i]]
    return sums


@kernel
def add_out_of_bag_votes(
    rows: np.ndarray, bounds: Ints, children: Ints, means: Floats, votes: Floats
) -> None:
    """Add each leaf's `means` to the votes of its samples that its tree did not draw.

    The last two columns of `votes` sum the squares, and count the trees.
    """
    for leaf in range(len(bounds)):
        for i in range(bounds[leaf, -2], 0 if children[leaf] else bounds[leaf, -1]):
            votes[rows[i], -1] += 1
            for k in range(means.shape[1]):
                votes[rows[i], k] += means[leaf, k]
                votes[rows[i], -2] += means[leaf, k] ** 2


@kernel
def average_votes(
    x: Floats, n_trees: int, columns: Ints, cuts: Floats, children: Ints, means: Floats
) -> Floats:
    """The mean over trees of the row of `means` that belongs to each sample's leaf.

    The roots are the first nodes. A leaf's child is 0, and a higher value goes to the child after.
    """
    votes = np.zeros((len(x), means.shape[1]))
    for i in range(len(x)):
        for tree in range(n_trees):
            node = tree
            while children[node]:
                node = children[node] + (x[i, columns[node]] > cuts[node])
            for k in range(means.shape[1]):
                votes[i, k] += means[node, k] / n_trees
    return votes
