"""Out-of-distribution samples, found by scores that are calibrated on held-out training samples.

Each score is a positive number that is larger for a less familiar sample. Its limit is a
log-normal tolerance bound on the out-of-fold scores, at an equal part of FALSE_ALARM_RATE. Scores
that any new lab raises have a stated allowance on top. No score depends on another new sample.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from microsql.arrays import Bools, Floats, Ints, encode_one_hot
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.data.ranks import rank_rows
from microsql.methods.core.arrays import ArraySpec
from microsql.methods.core.fit import Arrays, Fit

FALSE_ALARM_RATE = 0.05
"""The nominal bound for a sample of the training population, over all scores."""
SCORES_PER_MODEL = 5
FOLD_COUNT = 5
MAX_SAMPLE_COUNT = 250
MAX_GENE_COUNT, MAX_RANKED_GENE_COUNT = 8000, 3000
MIN_GENE_COUNT = 50
"""A sample with fewer observed values gets only the `distance` and `markers` scores."""
AXIS_COUNT, SAMPLES_PER_AXIS = 10, 4
"""So few principal axes keep no trace of a single sample."""
MIN_EIGENVALUE_RATIO = 1.5
"""To the Marchenko-Pastur edge, below which an axis is sampling noise."""
MIN_COEXPRESSION_AXIS_COUNT = 3
MARKER_COUNT = 50
VARIANCE_SHRINKAGE = 0.3
"""This multiple of the median variance is added, so that no nearly constant gene decides."""
EXCESS_GENE_PROPORTION, MIN_EXCESS_GENE_COUNT = 0.01, 5
MIN_EXCLUDED_SAMPLE_COUNT = 4
MIN_PROFILE_AGREEMENT = 0.18
MIN_TISSUE_AGREEMENT = 0.6
MIN_COEXPRESSION_RATIO = 1.8
"""The three are what legitimate samples of other platforms reach; see docs/statistics.md."""
STABLE_GENE_WEIGHT, SILENCED_GENE_WEIGHT = 1.3, 2.5
HIGH_RANK, LOW_RANK = 0.9, 0.3
"""A gene is silenced if its mean rank in training is above the first, and now below the second."""
EPSILON = 1e-12


class NoveltyData(NamedTuple):
    values: Floats
    """(n, p): logged values or, for `fit_rank_novelty`, values on any scale. NaN is allowed."""
    strata: Ints
    """(n,): each sample's class or, for `fit_rank_novelty`, its cohort; codes from 0."""
    units: Ints
    """(n,): the patient, whom no fold divides."""


def fit_novelty(data: NoveltyData, markers: Ints, excluded: Sequence[Floats] = ()) -> Fit:
    """The scores for samples from the training lab, as one part each.

    `markers` are the columns that a model reads, best first. Each of `excluded` has the logged
    values (m, p) of a class that the model was not trained to predict.
    """
    markers = markers[:MARKER_COUNT]
    genes = np.union1d(_select_genes(data.values, MAX_GENE_COUNT), markers)
    fitters: dict[str, Fitter] = {
        "distance": _fit_distance,
        "relative_excess": _fit_excess,
        "components": _fit_components,
        "markers": lambda sample: _fit_markers(sample, genes.searchsorted(markers)),
    }
    others = [one[:, genes] for one in excluded if len(one) >= MIN_EXCLUDED_SAMPLE_COUNT]
    others = [
        one for one in others if _is_separable(data._replace(values=data.values[:, genes]), one)
    ]
    if others:
        fitters["excluded_class"] = lambda sample: _fit_excluded_class(sample, others)
    return _calibrate(fitters, data, genes, fill_missing, {})


def fit_rank_novelty(data: NoveltyData, is_expressed: Bools) -> Fit:
    """The scores for samples from any platform, on the ranks of the `is_expressed` columns."""
    genes = _select_genes(data.values, MAX_RANKED_GENE_COUNT, is_expressed)
    if len(genes) < MIN_GENE_COUNT:
        return Fit()
    is_ratio = _is_ratio_like(data.values[:, genes])
    has_profile = np.bincount(data.strata, ~is_ratio) > np.bincount(data.strata) / 2
    whole = _TrainingSample(_fill_ranks(data.values[:, genes]), data.strata)
    has_coexpression = whole.principal_axes[2] >= MIN_COEXPRESSION_AXIS_COUNT
    fitters: dict[str, Fitter] = {}
    if has_profile.any():
        fitters["profile"] = lambda sample: _fit_profile(sample, has_profile, has_coexpression)
    if has_coexpression:
        fitters["coexpression"] = lambda sample: _fit_coexpression(sample, has_profile.any())
    agreement = MIN_TISSUE_AGREEMENT if has_coexpression else MIN_PROFILE_AGREEMENT
    floors = {"profile": np.exp(-agreement), "coexpression": 1 / MIN_COEXPRESSION_RATIO}
    return _calibrate(fitters, data, genes, lambda x, _: _fill_ranks(x), floors)


def compute_novelty(fit: Fit, values: Floats) -> dict[str, Floats]:
    """Each score (m,) of `values` (m, p) as a multiple of its limit. Above 1 is novel."""
    return {
        name: SCORES[name].compute(part.arrays, values.take(part["genes"], axis=1)) / part["limit"]
        for name, part in fit.parts.items()
    }


def find_novel_samples(fit: Fit, values: Floats, *, are_training_samples: bool = False) -> Bools:
    """(m,): whether any score is above its limit.

    Principal axes point at the samples that they were fitted on, so cannot judge those.
    """
    skipped = "components" if are_training_samples else None
    ratios = [ratio for name, ratio in compute_novelty(fit, values).items() if name != skipped]
    return np.any([np.zeros(len(values), dtype=bool), *(ratio > 1 for ratio in ratios)], axis=0)


def is_from_other_lab(fit: Fit, values: Floats) -> bool:
    """Whether most of `values` (m, p) are further away than 97.5% of held-out samples were."""
    arrays = fit.get_part("distance").arrays
    if "lab_limit" not in arrays or not len(values):
        return False
    distances = _score_distance(arrays, values.take(arrays["genes"], axis=1))
    return bool(np.median(distances) > arrays["lab_limit"])


ARRAY_SCHEMA = {
    "genes": ArraySpec("g", values="index"),
    "limit": ArraySpec("", values="any"),
    **{name: ArraySpec("g") for name in ("mean", "variance", "ceiling", "sd")},
}
"""Of each score's part."""


class _TrainingSample:
    """The moments of complete training values (n, genes), shared by the scores."""

    def __init__(self, values: Floats, strata: Ints) -> None:
        self.values, self.is_present = values, np.bincount(strata) > 0
        codes = self.is_present.cumsum()[strata] - 1
        members = encode_one_hot(codes).T
        self.means = members @ values / members.sum(axis=1, keepdims=True)
        self.residuals = values - self.means[codes]
        squares = np.einsum("ij,ij->j", self.residuals, self.residuals)
        self.variance = squares / max(len(values) - len(self.means), 1)
        typical = np.median(self.variance[self.variance > 0]) if self.variance.any() else 1.0
        self.sd = np.sqrt(self.variance + VARIANCE_SHRINKAGE * typical)

    @cached_property
    def principal_axes(self) -> tuple[Floats, Floats, int]:
        """Of the standardized residuals: the first axes (k, genes), their variances, and how many
        of them are above sampling noise."""
        z = self.residuals / self.sd
        (n, p), gram = z.shape, z @ z.T
        eigenvalues, vectors = np.linalg.eigh(gram)
        count = min(np.count_nonzero(eigenvalues > 1e-6), AXIS_COUNT, n // SAMPLES_PER_AXIS)
        eigenvalues, vectors = eigenvalues[::-1][:count], vectors[:, ::-1][:, :count]
        edge = gram.trace() / (n * p) * (np.sqrt(n) + np.sqrt(p)) ** 2
        real_count = int(np.count_nonzero(eigenvalues > MIN_EIGENVALUE_RATIO * edge))
        return vectors.T @ z / np.sqrt(eigenvalues[:, None]), eigenvalues / n, real_count


Fitter = Callable[[_TrainingSample], Arrays]


def _calibrate(
    fitters: Mapping[str, Fitter],
    data: NoveltyData,
    genes: Ints,
    complete: Callable[[Floats, Floats], Floats],
    floors: Mapping[str, float],
) -> Fit:
    """Fit each score on `genes`, with a limit from out-of-fold scores and at least its floor."""
    from scipy.special import stdtrit

    rows = np.arange(0, len(data.values), 1 + len(data.values) // MAX_SAMPLE_COUNT)
    values, strata = data.values[rows].take(genes, axis=1), data.strata[rows]
    filled = complete(values, np.nan_to_num(compute_observed_means(values)))
    held_out = {name: np.empty(len(rows)) for name in fitters}
    folds = _assign_folds(data.units[rows], strata)
    for fold in np.unique(folds):
        sample = _TrainingSample(filled[folds != fold], strata[folds != fold])
        for name, fit_score in fitters.items():
            arrays = fit_score(sample)
            tested = values[folds == fold][:, arrays.pop("genes", slice(None))]
            held_out[name][folds == fold] = SCORES[name].compute(arrays, tested)
    sample, parts = _TrainingSample(filled, strata), {}
    for name, fit_score in fitters.items():
        arrays, logs = fit_score(sample), np.log(held_out[name][held_out[name] > 0])
        arrays["genes"] = genes[arrays.get("genes", slice(None))]
        limits = np.full(2, 0.0 if name in floors else np.inf)
        if (n := len(logs)) > 2:
            median, upper = np.quantile(logs, [0.5, 0.9])
            sd = max((upper - median) / 1.2816, SCORES[name].min_log_sd) * np.sqrt(1 + 1 / n)
            levels = [1 - FALSE_ALARM_RATE / SCORES_PER_MODEL, 0.975]
            limits = np.exp(median + stdtrit(n - 1, levels) * sd)
        arrays["limit"] = np.array(max(limits[0] * SCORES[name].allowance, floors.get(name, 0)))
        if name == "distance" and n > 2:
            arrays["lab_limit"] = np.array(limits[1])
        parts[name] = Fit(arrays)
    return Fit(parts=parts)


def _assign_folds(units: Ints, strata: Ints) -> Ints:
    """Deal whole units to the folds in turn, stratum by stratum."""
    _, firsts, codes = np.unique(units, return_index=True, return_inverse=True)
    return strata[firsts].argsort(kind="stable").argsort()[codes] % FOLD_COUNT


def _select_genes(values: Floats, max_count: int, is_eligible: Bools | bool = True) -> Ints:
    genes = np.flatnonzero(is_eligible & (np.fmin.reduce(values) < np.fmax.reduce(values)))
    return genes[:: 1 + len(genes) // max_count]


def _fit_distance(sample: _TrainingSample) -> Arrays:
    return {"mean": sample.values.mean(axis=0), "variance": sample.values.var(axis=0)}


def _score_distance(arrays: Arrays, x: Floats) -> Floats:
    """The root mean square deviation from the training means, less its sampling error."""
    is_observed = ~np.isnan(x)
    counts = np.maximum(is_observed.sum(axis=1), 1)
    squares = np.sum((x - arrays["mean"]) ** 2, axis=1, where=is_observed)
    ratios = squares / np.maximum(is_observed @ arrays["variance"], EPSILON)
    return np.sqrt(ratios) * np.exp(-2 / np.sqrt(counts) - 10 / counts)


def _fit_excess(sample: _TrainingSample) -> Arrays:
    ceiling = sample.means.max(axis=0)
    count = len(ceiling) // 2 if len(ceiling) >= 8 * MIN_GENE_COUNT else len(ceiling)
    genes = np.sort(ceiling.argsort(kind="stable")[:count])
    return {"genes": genes, "ceiling": ceiling[genes], "sd": sample.sd[genes]}


def _score_excess(arrays: Arrays, x: Floats) -> Floats:
    """How far the highest 1% of the weakly expressed genes lie above their highest class mean.

    Another tissue or disease expresses genes that are off in every training class.
    """
    z = (x - arrays["ceiling"]) / np.maximum(arrays["sd"], EPSILON)
    is_observed = ~np.isnan(z)
    n_observed = is_observed.sum(axis=1)
    counts = np.maximum((EXCESS_GENE_PROPORTION * n_observed).astype(int), MIN_EXCESS_GENE_COUNT)
    width = min(counts.max(), z.shape[1])
    highest = np.sort(np.partition(np.where(is_observed, z, -np.inf), -width)[:, -width:])[:, ::-1]
    top = np.sum(highest, axis=1, where=np.arange(width) < counts[:, None]) / counts
    overall = np.sum(z, axis=1, where=is_observed) / np.maximum(n_observed, 1)
    return np.where(n_observed >= MIN_GENE_COUNT, top - overall, 0.0)


def _score_relative_excess(arrays: Arrays, x: Floats) -> Floats:
    """The excess over the sample's mean absolute deviation, which a new lab raises as much."""
    z = (x - arrays["ceiling"]) / np.maximum(arrays["sd"], EPSILON)
    deviations = np.abs(z - compute_observed_means(z.T)[:, None])
    return _score_excess(arrays, x) / np.fmax(compute_observed_means(deviations.T), EPSILON)


def _fit_components(sample: _TrainingSample) -> Arrays:
    axes, variances, count = sample.principal_axes
    axes, variances = axes[:count], variances[:count]
    return {"means": sample.means, "sd": sample.sd, "axes": axes / np.sqrt(variances[:, None])}


def _score_components(arrays: Arrays, x: Floats) -> Floats:
    """Hotelling's T2 about the nearest class. An axis that was left out counts as typical."""
    is_observed, scores = ~np.isnan(x), []
    counts = np.maximum(is_observed.sum(axis=1, keepdims=True), 1)
    for mean in arrays["means"]:
        z = np.where(is_observed, (x - mean) / arrays["sd"], 0.0)
        z -= is_observed * (z.sum(axis=1, keepdims=True) / counts)
        scores.append(np.square(z @ arrays["axes"].T).sum(axis=1))
    padded = np.min(scores, axis=0) + AXIS_COUNT - len(arrays["axes"])
    return np.where(counts[:, 0] >= MIN_GENE_COUNT, padded, 0.0)


def _fit_markers(sample: _TrainingSample, genes: Ints) -> Arrays:
    return {"genes": genes, "means": sample.means[:, genes], "sd": sample.sd[genes]}


def _score_markers(arrays: Arrays, x: Floats) -> Floats:
    """The squared distance to the nearest class. A gene that is lacking counts as typical."""
    squares = np.square((x[:, None] - arrays["means"]) / arrays["sd"])
    return np.nansum(squares, axis=2).min(axis=1) + MARKER_COUNT - (~np.isnan(x)).sum(axis=1)


def _fit_excluded_class(sample: _TrainingSample, excluded: Sequence[Floats]) -> Arrays:
    """A diagonal discriminant for each excluded and each training class, 0 at the latter's mean
    and 1 at the former's."""
    center = sample.values.mean(axis=0)
    others = np.array([fill_missing(one, center).mean(axis=0) for one in excluded])
    effects = (others[:, None] - sample.means) / sample.sd
    rank = min(2 * MARKER_COUNT, effects.shape[2])
    effects *= np.abs(effects) >= np.partition(np.abs(effects), -rank)[..., [-rank]]
    weights = effects / np.maximum(np.square(effects).sum(axis=2, keepdims=True), EPSILON)
    weights /= sample.sd
    genes = np.flatnonzero(weights.any(axis=(0, 1)))
    offsets = np.einsum("ekj,kj->ek", weights, center - sample.means)
    return {
        "genes": genes,
        "mean": center[genes],
        "weights": weights[..., genes],
        "offsets": offsets,
    }


def _score_excluded_class(arrays: Arrays, x: Floats) -> Floats:
    deviations = np.nan_to_num(x - arrays["mean"])
    positions = np.einsum("ij,ekj->iek", deviations, arrays["weights"]) + arrays["offsets"]
    return np.exp(positions.min(axis=2).max(axis=1).clip(-10, 10))


def _is_separable(data: NoveltyData, excluded: Floats) -> bool:
    """Whether most held-out samples of `excluded` are nearer to it than to a training class.

    Otherwise its discriminant would only memorize those samples.
    """
    filled = fill_missing(data.values, np.nan_to_num(compute_observed_means(data.values)))
    sample, folds = _TrainingSample(filled, data.strata), np.arange(len(excluded)) % FOLD_COUNT
    scores = []
    for fold in np.unique(folds):
        arrays = _fit_excluded_class(sample, [excluded[folds != fold]])
        scores += list(_score_excluded_class(arrays, excluded[folds == fold][:, arrays["genes"]]))
    return bool(np.median(np.log(scores)) > 0.5)


def _fill_ranks(x: Floats) -> Floats:
    return np.nan_to_num(rank_rows(x), nan=0.5)


def _is_ratio_like(x: Floats) -> Bools:
    """(m,): whether a sample is relative to a reference, and so shows no gene's own level."""
    ordered = np.sort(x)
    last = np.maximum((~np.isnan(x)).sum(axis=1, keepdims=True) - 1, 0)
    indices = (last * np.array([0.05, 0.15, 0.5, 0.95])).astype(int)
    lowest, low, median, highest = np.take_along_axis(ordered, indices, axis=1).T
    is_log_ratio = (low < 0) & (highest - lowest < 5)
    return is_log_ratio | ((lowest > 0) & (median > 0.75) & (median < 1.35) & (highest < 8))


def _fit_coexpression(sample: _TrainingSample, has_profile: bool | np.bool_) -> Arrays:
    """The principal axes, and a basis of the smooth functions of the genes' mean ranks."""
    levels = sample.means.mean(axis=0)
    return {
        "sd": sample.sd,
        "axes": sample.principal_axes[0],
        "trends": np.linalg.qr(np.vander(levels, 4) / sample.sd[:, None])[0],
        "has_profile": np.array(has_profile),
    }


def _compute_axis_proportions(arrays: Arrays, ranks: Floats) -> Floats:
    """(m,): how much of the variance about the trend of the mean ranks lies along the axes."""
    z = ranks / arrays["sd"]
    z -= z @ arrays["trends"] @ arrays["trends"].T
    along = np.square(z @ arrays["axes"].T).sum(axis=1)
    return along / np.maximum(np.square(z).sum(axis=1), EPSILON)


def _score_coexpression(arrays: Arrays, x: Floats) -> Floats:
    """The variance along the training axes that noise would have, over that which is found."""
    proportions = _compute_axis_proportions(arrays, _fill_ranks(x))
    ratios = len(arrays["axes"]) / x.shape[1] / np.maximum(proportions, EPSILON)
    # A platform's own gene effects dilute the axes, so this is for samples without a profile.
    return np.where(_is_ratio_like(x) | ~arrays["has_profile"], ratios, 0.0)


def _fit_profile(sample: _TrainingSample, has_profile: Bools, has_coexpression: bool) -> Arrays:
    """Each cohort's mean ranks, and weights for the genes that vary least for their level."""
    arrays = _fit_coexpression(sample, has_profile=True)
    levels, log_variance = sample.means.mean(axis=0), np.log(sample.variance + 1e-4)
    basis = np.vander(levels, 5)
    relative = log_variance - basis @ np.linalg.lstsq(basis, log_variance)[0]
    weights = (1 - relative.argsort().argsort() / len(relative)) ** (3 * has_coexpression)
    return arrays | {
        "axes": arrays["axes"][: AXIS_COUNT * has_coexpression],
        "weights": weights / weights.sum(),
        "means": sample.means[has_profile[: len(sample.is_present)][sample.is_present]],
    }


def _score_profile(arrays: Arrays, x: Floats) -> Floats:
    """exp(-agreement) with the mean ranks of the nearest training cohort.

    Another platform moves all genes alike. Another tissue spares the stable ones, silences some of
    the highest, and varies along other axes. So agreement is twice the correlation on all genes,
    less multiples of that on the stable genes and of the proportion silenced, plus the multiple
    correlation with the principal axes.
    """
    ranks, means, weights = _fill_ranks(x), arrays["means"], arrays["weights"]
    agreement = 2 * _correlate(ranks, means, np.full(len(weights), 1 / len(weights)))
    agreement -= STABLE_GENE_WEIGHT * _correlate(ranks, means, weights)
    is_high = (means > HIGH_RANK).T
    silenced = (ranks < LOW_RANK) @ (is_high / np.maximum(is_high.sum(axis=0), 1))
    agreement -= SILENCED_GENE_WEIGHT * silenced * bool(len(arrays["axes"]))
    best = agreement.max(axis=1, initial=-1.0)
    best += np.sqrt(_compute_axis_proportions(arrays, ranks))
    return np.where(_is_ratio_like(x), 0.0, np.exp(-best))


def _correlate(first: Floats, second: Floats, weights: Floats) -> Floats:
    """Pearson's correlation of each row of `first` with each of `second`; `weights` sum to 1."""
    a, b = (rows - (rows @ weights)[:, None] for rows in (first, second))
    variances = np.outer(np.square(a) @ weights, np.square(b) @ weights)
    return a @ (b * weights).T / np.sqrt(np.maximum(variances, EPSILON))


class _Score(NamedTuple):
    compute: Callable[[Arrays, Floats], Floats]
    """Maps values (m, its genes) to scores (m,), which are 0 where it does not apply."""
    min_log_sd: float
    """A few held-out scores can agree by chance."""
    allowance: float = 1.0
    """The factor on its limit for a later batch of the same lab."""


SCORES = {
    "distance": _Score(_score_distance, 0.05, allowance=1.35),
    "excess": _Score(_score_excess, 0.1),
    "relative_excess": _Score(_score_relative_excess, 0.1),
    "components": _Score(_score_components, 0.35),
    "markers": _Score(_score_markers, 0.3, allowance=1.15),
    "excluded_class": _Score(_score_excluded_class, 0.2),
    "profile": _Score(_score_profile, 0.05),
    "coexpression": _Score(_score_coexpression, 0.3),
}
