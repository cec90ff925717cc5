"""Ensembles with an SVM for each of several wavelet sub-bands."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.errors import SettingError
from microsql.methods.classifiers.kernel_machines.gram_svms import (
    COSTS,
    INNER_FOLDS,
    Blocks,
    GramSvms,
    search_setting,
)
from microsql.methods.classifiers.kernel_machines.tuned_svm import TunedSvm
from microsql.methods.core.fit import Fit
from microsql.methods.core.registry import register
from microsql.methods.core.scores import combine_votes, sum_within_vote
from microsql.methods.core.subsets import Training, Trial
from microsql.methods.ensembles.shipped import get_choices
from microsql.methods.preparation.minmax import MinMax
from microsql.methods.selectors.fisher import Fisher
from microsql.methods.transforms.wavelet import FAMILIES, LEVELS, decompose_signal


class Band(NamedTuple):
    branch: str
    """`all` genes as they are, or the best `fisher` genes, scaled and in rank order."""
    family: str
    level: int
    is_detail: int

    def __str__(self) -> str:
        return f"{self.branch}_{self.family.replace('.', '')}_{'ad'[self.is_detail]}{self.level}"


BANDS = [Band(*band) for band in product(("all", "fisher"), FAMILIES, range(1, LEVELS + 1), (0, 1))]
BAND_NUMBERS = {str(band): number for number, band in enumerate(BANDS)}
BEST_GENES = Fisher(450)
GENES_AT_ONCE = 128 * 2**LEVELS
OVERLAP = 12 * 2**LEVELS
"""How far back a coefficient of the last level reads, with the longest filter's 14 taps."""


@register("wavelet_sum")
@dataclass(frozen=True)
class WaveletSum(GramSvms):
    """The sum of SVMs on wavelet sub-bands. With no `bands`, it has those shipped for OldTW."""

    bands: tuple[str, ...] = ()

    takes_all_genes = True

    def __post_init__(self) -> None:
        for band in self.bands:
            if band not in BAND_NUMBERS:
                families = ", ".join(family.replace(".", "") for family in FAMILIES)
                raise SettingError(
                    f"Unknown sub-band {band!r}. Write it as all_db7_d2: all or fisher; one of "
                    f"{families}; a (approximation) or d (detail) and a level from 1 to {LEVELS}."
                )

    def get_shipped_bands(self, training: Training) -> tuple[str, ...]:
        return get_choices(training).oldtw

    def layout(self, training: Training) -> Fit:
        names = self.bands or self.get_shipped_bands(training)
        best = BEST_GENES.fit_cached(MinMax().transform_training(training))["columns"]
        arrays = {
            "bands": np.unique([BAND_NUMBERS[name] for name in names]),
            "mean": np.hstack([x.mean(axis=0) for _, x in training.iter_gene_blocks()]),
            "best": best,
            "span": MinMax().fit_cached(training)["span"][best],
        }
        return Fit(arrays)

    def extract_inputs(self, fit: Fit, x: Floats) -> Floats:
        # The transform is linear, so centring before it is centring after it.
        return x - fit["mean"]

    def iter_grams(self, fit: Fit, inputs: np.ndarray) -> Blocks:
        return _iter_band_grams(fit, lambda genes: inputs.take(genes, axis=1))

    def iter_trial_grams(self, fit: Fit, trial: Trial) -> Blocks:
        return _iter_band_grams(fit, lambda genes: trial.columns(genes) - fit["mean"][genes])

    def tune(self, training: Training, part: str, first_gram: Floats) -> Floats:
        if part != "all":
            return TunedSvm().fit_cached(
                BEST_GENES.transform_training(MinMax().transform_training(training))
            )["setting"]

        def search() -> Floats:
            centred = (x - x.mean(axis=0) for _, x in training.iter_gene_blocks())
            gram = np.asarray(sum(x @ x.T for x in centred))
            return search_setting(training, gram, "all", COSTS, INNER_FOLDS)

        return training.shared("setting on all genes", search)


def _iter_band_grams(fit: Fit, centred: Callable[[Ints], Floats]) -> Blocks:
    """`centred` gives every sample on the genes that it is asked for."""
    for (branch, _), group in groupby((BANDS[i] for i in fit["bands"]), lambda band: band[:2]):
        bands = list(group)
        genes = np.arange(len(fit["mean"])) if branch == "all" else fit["best"]
        grams: Any = 0.0
        # Stretches of genes overlap, so their coefficients are those of the whole row.
        for start in range(0, len(genes), GENES_AT_ONCE):
            overlap, stop = min(start, OVERLAP), start + GENES_AT_ONCE
            x = centred(genes[start - overlap : stop])
            gene_range = slice(overlap, overlap + GENES_AT_ONCE if stop < len(genes) else None)
            grams += _compute_stretch_grams(
                x if branch == "all" else x / fit["span"], bands, gene_range
            )
        yield branch, grams


def _compute_stretch_grams(x: Floats, bands: list[Band], gene_range: slice) -> Floats:
    """For bands of one family, the Gram matrices of the coefficients of `gene_range`."""
    grams = []
    for level, halves in enumerate(decompose_signal(x, bands[0].family, bands[-1].level), 1):
        columns = slice(gene_range.start >> level, gene_range.stop and gene_range.stop >> level)
        parts = [halves[band.is_detail][:, columns] for band in bands if band.level == level]
        grams += [part @ part.T for part in parts]
    return np.array(grams)


@register("wavelet_vote")
@dataclass(frozen=True)
class WaveletVote(WaveletSum):
    """The vote of SVMs on wavelet sub-bands. With no `bands`, it has those shipped for TW."""

    def get_shipped_bands(self, training: Training) -> tuple[str, ...]:
        return get_choices(training).tw

    def fuse(self, fit: Fit, member_scores: Floats) -> Floats:
        return combine_votes(member_scores, super().fuse(fit, member_scores))

    def to_ranking_scores(self, scores: Floats) -> Floats:
        return sum_within_vote(scores)
