"""Choosing wavelet sub-bands and fusion weights for a data set from the scores of the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.data.dataset import Dataset
from microsql.methods.core.pipeline import apply_transformers
from microsql.methods.core.scores import compute_root_mean_square
from microsql.methods.core.subsets import Trial
from microsql.methods.ensembles.fusion import WF_MEMBERS
from microsql.methods.ensembles.shipped import Choices, compute_sample_checksum
from microsql.methods.ensembles.tree_wavelet import BAND_NUMBERS, BANDS, WaveletSum
from microsql.methods.preparation.impute import Impute
from microsql.methods.resolve import resolve
from microsql.outcomes.auc import compute_one_versus_rest_auc

MAX_BAND_COUNT = 15
WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)
OLDTW_POOL = tuple(i for i, band in enumerate(BANDS) if band.branch == "all" and band.is_detail)
EQUAL_DIGITS = 12


@dataclass(frozen=True, eq=False)
class FoldScores:
    """One fold's scores, each divided by its root mean square on the training samples."""

    y: Ints
    bands: Floats
    """(sub-bands, test samples, classes)."""
    bands_in_training: Floats
    others: Mapping[str, Floats]
    """The members of WF but `tw`, whose sub-bands are yet to be chosen."""

    def stack_wf_members(self, bands: Sequence[int]) -> Floats:
        rows = list(bands)
        tw = self.bands[rows].sum(axis=0) / compute_root_mean_square(
            self.bands_in_training[rows].sum(axis=0)
        )
        return np.array([self.others.get(name, tw) for name in WF_MEMBERS])


def score_candidates(trial: Trial, y: Ints) -> FoldScores:
    """Score every sub-band and fusion member on `trial`, whose test classes are `y` (m,)."""
    fit, scores = WaveletSum(tuple(BAND_NUMBERS)).fit_members(
        apply_transformers([Impute()], trial)[1]
    )
    scores /= fit["member_rms"][:, None, None]
    in_training, tested = np.split(scores, [len(trial.training.y)], axis=1)
    others = {}
    for name in WF_MEMBERS:
        if name != "tw":
            fit, scores = resolve(name).fit_and_score(trial)
            others[name] = scores / fit.get_part("classifier")["score_rms"]
    return FoldScores(y, tested, in_training, others)


def choose(
    scores: Mapping[str, Sequence[FoldScores]], left_out: str | None, dataset: Dataset | None
) -> Choices:
    """The choices for `dataset`, which is called `left_out`, or for any data that took no part."""
    used = {name: folds for name, folds in scores.items() if name != left_out}
    labels = [np.concatenate([fold.y for fold in folds]) for folds in used.values()]
    bands = [np.concatenate([fold.bands for fold in folds], axis=1) for folds in used.values()]

    def compute_mean_auc(weights: Floats, members: Sequence[Floats]) -> Floats:
        pairs = zip(labels, members, strict=True)
        areas = [
            compute_one_versus_rest_auc(y, np.tensordot(weights, member_scores, 1))
            for y, member_scores in pairs
        ]
        return np.mean(areas, axis=0).round(EQUAL_DIGITS)

    def score_bands(sets: Sequence[frozenset[int]]) -> Floats:
        return compute_mean_auc(
            np.array([np.bincount(list(s), minlength=len(BANDS)) for s in sets]), bands
        )

    tw = run_floating_search(range(len(BANDS)), score_bands, MAX_BAND_COUNT)
    oldtw = run_floating_search(OLDTW_POOL, score_bands, MAX_BAND_COUNT)
    # With these sub-bands, and not each data set's own, which were chosen with the left-out one.
    members = [
        np.concatenate([f.stack_wf_members(tw) for f in folds], axis=1) for folds in used.values()
    ]
    grid = list_weights_by_evenness()
    return Choices(
        left_out=left_out,
        derived_from=tuple(used),
        tw=tuple(str(BANDS[i]) for i in tw),
        oldtw=tuple(str(BANDS[i]) for i in oldtw),
        wf=tuple(grid[np.argmax(compute_mean_auc(grid, members))].tolist()),
        samples="" if dataset is None else " ".join(map(compute_sample_checksum, dataset.values)),
    )


def list_weights_by_evenness() -> Floats:
    """Every weighting of WF's members. Of those in proportion, the largest is first."""
    grid = np.array(list(product(WEIGHTS[::-1], repeat=len(WF_MEMBERS))))[:-1]
    unevenness = (grid / grid.sum(axis=1, keepdims=True)).var(axis=1).round(EQUAL_DIGITS)
    return grid[np.argsort(unevenness, kind="stable")]


def run_floating_search(
    pool: Iterable[int], score_sets: Callable[[Sequence[frozenset[int]]], Floats], max_size: int
) -> list[int]:
    """SFFS up to `max_size` members: the best set of any size, and the smaller of equals."""
    candidates, chosen = sorted(pool), frozenset[int]()
    best_by_size: dict[int, tuple[float, frozenset[int]]] = {}

    def select_best(sets: Sequence[frozenset[int]]) -> tuple[frozenset[int], bool]:
        values = score_sets(sets)
        best = sets[int(np.argmax(values))]
        is_best = len(best) not in best_by_size or values.max() > best_by_size[len(best)][0]
        if is_best:
            best_by_size[len(best)] = values.max(), best
        return best, is_best

    while len(chosen) < min(max_size, len(candidates)):
        chosen, _ = select_best([chosen | {i} for i in candidates if i not in chosen])
        while len(chosen) > 2:
            smaller, is_best = select_best([chosen - {i} for i in sorted(chosen)])
            if not is_best:
                break
            chosen = smaller
    return sorted(max(best_by_size.values(), key=lambda record: (record[0], -len(record[1])))[1])
