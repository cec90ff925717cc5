"""Growing the trees of a forest on a training set's layout."""

from typing import NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.classifiers.forest import (
    add_out_of_bag_votes,
    draw_roots,
    find_best_splits,
    partition_nodes,
    sum_node_targets,
)
from microsql.kernels.simd.lanes import SINGLES
from microsql.methods.core.response import Response, get_response
from microsql.methods.core.subsets import Training

MIN_TILE_COUNT = 4
MULTIPLIER_ROW_COUNT = 256
UNDRAWN_MULTIPLIER = 1e-3
"""What is left of the gain of a gene that was not drawn. It wins if no drawn gene can split."""
MIN_GAIN = 1e-3
MIN_RELIABILITY = 0.4
"""That of out-of-bag votes that are all noise: the proportion of trees that omit a sample."""


class Trees(NamedTuple):
    """A row for each node, level by level, with the roots first."""

    children: Ints
    """The lower child, which the upper follows. A leaf has 0."""
    splits: Ints
    """The gene, and the two rows of the source between whose values it is cut."""
    cuts: Floats
    """In the units of the layout."""
    gains: Floats
    means: Floats
    """(nodes, outputs): the mean target, or the class proportions with classes weighted equally."""


class ShuffledTiles(NamedTuple):
    """Genes are drawn a tile at a time, so those that a file lists together must be separated."""

    order: Ints
    tiles: np.ndarray

    @classmethod
    def build(cls, genes: np.ndarray) -> "ShuffledTiles":
        order = np.random.default_rng(0).permutation(len(genes))
        tiles = np.zeros((-(-len(genes) // SINGLES), genes.shape[1], SINGLES), np.float32)
        for index, tile in enumerate(tiles):
            chosen = order[index * SINGLES :][:SINGLES]
            tile[:, : len(chosen)] = genes[chosen].T
        return cls(order, tiles)


def grow_trees(
    training: Training, n_trees: int, tried: float, n_cuts: int, min_split_size: float
) -> tuple[Trees, Floats]:
    """Also gives each source row's mean vote (rows, outputs) in the trees that did not draw it."""
    (matrix, fill, y), response = training.layout(), get_response(training)
    targets, n_outputs = None, training.outcome.n_outputs
    if not response.has_classes:
        y, targets = np.minimum(y, 0), response.targets[:, 0].astype(np.float32)
    genes = matrix.genes.reshape(training.n_genes, -1)
    order, tiles = training.source.shared("shuffled tiles", lambda: ShuffledTiles.build(genes))
    shuffled_fill = np.append(fill[order], fill[len(order) :])
    rng = np.random.default_rng(training.seed)
    # A node tries one tile from each band, and each gene in those with the remaining probability.
    n_bands = min(len(tiles), max(int(np.ceil(tried / SINGLES)), MIN_TILE_COUNT))
    bands = np.arange(n_bands + 1) * len(tiles) // n_bands
    probability = tried * len(tiles) / (len(genes) * n_bands)
    multipliers = np.where(
        rng.random((MULTIPLIER_ROW_COUNT, SINGLES)) < probability, 1, UNDRAWN_MULTIPLIER
    ).astype(np.float32)
    strata = _build_strata(training, y[response.rows], n_outputs)
    rows, weights, bounds, masses = draw_roots(y, *strata, n_trees, _draw_seed(rng))
    levels, n_nodes, votes = [], 0, np.zeros((len(y), n_outputs + 2))
    while len(bounds):
        sums = masses if targets is None else sum_node_targets(rows, weights, bounds, targets)
        sizes = bounds[:, -2] - bounds[:, 0]
        is_mixed = (np.count_nonzero(masses, axis=1) if targets is None else sizes) > 1
        tried_nodes = np.flatnonzero(is_mixed & (sizes >= min_split_size))
        visits = _schedule_tile_visits(len(tried_nodes), bands, rng)
        nodes = rows, weights, bounds[tried_nodes], masses[tried_nodes], targets
        splits, cuts, gains = find_best_splits(
            tiles, shuffled_fill, *nodes, *visits, multipliers, n_cuts, _draw_seed(rng)
        )
        gained = gains > MIN_GAIN
        parents, splits, n_nodes = tried_nodes[gained], splits[gained], n_nodes + len(bounds)
        splits[:, 0] = columns = order[splits[:, 0]]
        level = Trees(
            np.zeros(len(bounds), np.int64),
            np.zeros((len(bounds), 3), np.int64),
            np.zeros(len(bounds)),
            np.zeros(len(bounds)),
            sums / (masses @ np.ones(n_outputs))[:, None],
        )
        level.children[parents] = n_nodes + 2 * np.arange(len(parents))
        level.splits[parents], level.gains[parents] = splits, gains[gained]
        level.cuts[parents] = cuts[gained]
        levels.append(level)
        add_out_of_bag_votes(rows, bounds, level.children, level.means, votes)
        bounds, masses = partition_nodes(
            genes, fill, rows, weights, bounds[parents], columns, cuts[gained]
        )
    trees = Trees(*map(np.concatenate, zip(*levels, strict=True)))
    return trees, _average_out_of_bag_votes(votes, response, n_trees)


def _average_out_of_bag_votes(votes: Floats, response: Response, n_trees: int) -> Floats:
    """`votes` is as `add_out_of_bag_votes` leaves it."""
    sums, squares, counts = votes[:, :-2], votes[:, -2], votes[:, -1]
    if response.has_classes:
        # A sample that every tree drew gets even proportions.
        return (sums + 1e-9) / (sums + 1e-9).sum(axis=1, keepdims=True)
    means = sums / np.maximum(counts, 1)[:, None]
    voted = counts > 1
    if not voted.any() or not (variance := means[voted].var()):
        return means
    # A third of the trees vote more noisily than all, which would flatten the calibration slope.
    tree_variances = (squares - counts * means[:, 0] ** 2)[voted] / (counts[voted] - 1)
    excess = np.mean(tree_variances * (1 / counts[voted] - 1 / n_trees))
    return means * max(1 - excess / variance, MIN_RELIABILITY)


def _build_strata(training: Training, y: Ints, n_classes: int) -> tuple[Ints, Ints, Floats]:
    """Groups numbered class by class, where each class starts, and weights that even them."""
    _, first, groups = np.unique(training.samples.units, return_index=True, return_inverse=True)
    classes = y[first]
    numbers = np.argsort(np.argsort(classes, kind="stable"))
    starts = np.append(0, np.bincount(classes).cumsum())
    sizes = np.bincount(y, minlength=n_classes)
    return training.spread(numbers[groups]), starts, sizes.mean() / np.maximum(sizes, 1)


def _schedule_tile_visits(n_nodes: int, bands: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The nodes that try each tile in turn, and where each tile's begin."""
    offsets = rng.random((n_nodes, len(bands) - 1), np.float32) * np.diff(bands)
    # The smallest type that holds them is sorted by counting.
    tiles = (bands[:-1] + offsets).astype(np.min_scalar_type(bands[-1])).ravel()
    starts = np.append(0, np.bincount(tiles, minlength=bands[-1]).cumsum())
    return np.argsort(tiles, kind="stable") // (len(bands) - 1), starts


def _draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
