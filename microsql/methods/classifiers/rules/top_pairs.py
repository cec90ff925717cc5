"""k top-scoring pairs (Tan, Naiman, Xu, Winslow and Geman 2005)."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from microsql.arrays import Bools, Floats, Ints
from microsql.data.ranks import rank_rows
from microsql.errors import DataError
from microsql.kernels.classifiers.gene_pairs import find_top_pairs
from microsql.kernels.selection.separation import compute_separations, select_best_genes
from microsql.methods.core.fit import Fit, record_reduction
from microsql.methods.core.registry import register
from microsql.methods.core.steps import Classifier
from microsql.methods.core.subsets import Source, Subset, Training


@register("tsp")
@dataclass(frozen=True)
class TopScoringPairs(Classifier):
    """A vote of a few rules such as "gene A is above gene B", which need no normalising.

    Inner folds choose an odd number of pairs up to `most_pairs`. Pairs are sought among the
    `candidates` genes whose ranks within a sample differ most by class. With more than two
    classes, each has its own pairs against the rest.
    """

    most_pairs: Annotated[int, Meta(ge=1, le=1000)] = 9
    candidates: Annotated[int, Meta(ge=2, le=1_000_000)] = 200
    folds: Annotated[int, Meta(ge=2, le=100)] = 5

    takes_all_genes = True
    reads_in_place = True

    def fit(self, training: Training) -> Fit:
        self.require_finite(training)
        if training.n_genes < 2:
            raise DataError("tsp compares pairs of genes, and its input has 1 feature(s).")
        # What fills a gap depends on the training set, so only complete rows can share their ranks.
        whole = training if training.source.is_complete else training.with_values(training.x)
        ranks = whole.source.shared("ranks", lambda: Source(rank_rows(whole.source.x)))
        ranked = replace(whole, source=ranks)
        folds = ranked.assign_layout_folds(self.folds)
        favoured = range(training.n_classes) if training.n_classes > 2 else [1]
        fits = [self._fit_class(ranked, k, folds) for k in favoured]
        pairs, votes = map(np.array, zip(*fits, strict=True))
        count = _choose_pair_count(votes, training.y)
        genes = pairs[:, :count].swapaxes(0, 1).ravel()
        genes = genes[np.sort(np.unique(genes, return_index=True)[1])]
        return Fit(
            {"columns": genes, "pairs": pairs[:, :count].copy()},
            genes,
            chosen={"pairs": np.array(count)},
            reduced=record_reduction("pairs", self.most_pairs, pairs.shape[1]),
        )

    def score(self, fit: Fit, x: Floats) -> Floats:
        return self.score_of(fit, Subset.from_unlabelled(x))

    def score_of(self, fit: Fit, subset: Subset) -> Floats:
        x = subset.columns(fit["pairs"].ravel())
        self.require_finite(x)
        return _expand_by_class(_compute_votes(x.reshape(len(x), *fit["pairs"].shape)).mean(axis=2))

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        return fit["columns"]

    def _fit_class(self, ranked: Training, favoured: int, folds: Ints) -> tuple[Ints, Floats]:
        """Its pairs, and each sample's votes (n, pairs) from the pairs found without its fold."""
        matrix, fill, y = ranked.layout()
        *scores, _ = compute_separations(
            matrix.tiles, fill, np.where(y < 0, y, y == favoured), 2, folds
        )
        evenly, count = np.ones(ranked.n_genes, np.float32), min(self.candidates, ranked.n_genes)
        fold_of, is_target = folds[ranked.source_rows], ranked.y == favoured
        votes = np.zeros((len(is_target), min(self.most_pairs, count // 2)))
        # The last round leaves no fold out.
        for fold, separation in enumerate(scores):
            genes = select_best_genes(separation, evenly, count)
            ranks, left_out = ranked.columns(genes), (fold_of == fold) & (fold < len(scores) - 1)
            pairs = _find_best_pairs(ranks[~left_out], is_target[~left_out], self.most_pairs)
            votes[left_out] = _compute_votes(ranks[left_out][:, pairs])
        return genes[pairs], votes


def _find_best_pairs(ranks: Floats, is_target: Bools, count: int) -> Ints:
    n_target, n_others = is_target.sum(), (~is_target).sum()
    # In proportion to 1 / class size, but whole, so that equal scores tie exactly.
    weights = np.where(is_target, n_others, -n_target)
    shifts = weights @ ranks / (2 * max(n_target * n_others, 1))
    by_gene = np.ascontiguousarray(ranks.T, np.float32)
    return find_top_pairs(by_gene, weights.astype(np.float32), shifts, count)


def _compute_votes(values: Floats) -> Floats:
    """Of pairs (..., 2): 1 where the first gene is above the second, and a half for a tie."""
    return (np.sign(values[..., 0] - values[..., 1]) + 1) / 2


def _expand_by_class(proportions: Floats) -> Floats:
    """Two classes have one set of pairs, which favours the second."""
    return (
        np.column_stack([1 - proportions, proportions])
        if proportions.shape[1] == 1
        else proportions
    )


def _choose_pair_count(votes: Floats, y: Ints) -> int:
    """The odd count with the best balanced accuracy. The larger wins a tie, as it ranks finer."""
    weights = 1 / np.bincount(y)[y]

    def compute_accuracy(count: int) -> float:
        scores = _expand_by_class(votes[:, :, :count].mean(axis=2).T)
        winners = scores == scores.max(axis=1, keepdims=True)
        return round(weights @ (winners[np.arange(len(y)), y] / winners.sum(axis=1)), 9)

    return max(reversed(range(1, votes.shape[2] + 1, 2)), key=compute_accuracy)
