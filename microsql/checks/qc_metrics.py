"""Quality metrics of whole samples that explain the result: depth, brightness, limits and noise.

Biology moves these too, so it is not enough that one follows the outcome. It is a cause only if
the genes lose their association with the outcome once the samples are equalised.
"""

from collections.abc import Iterator

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.checks.gene_tests import (
    CHECK_LEVEL,
    DOMINANT_R_SQUARED,
    PERMUTATION_COUNT,
    GeneTests,
    count_slices,
    get_level,
)
from microsql.data.dataset import Dataset
from microsql.data.missing import compute_observed_means
from microsql.data.ranks import is_at_floor, rank_rows
from microsql.data.scale import compute_row_maxima, find_logged_among_unlogged, infer_row_scales
from microsql.findings import SIGNIFICANCE, Finding
from microsql.inference.association import Association, measure_association
from microsql.methods.preparation.prepare import Logarithm

MIN_GENE_COUNT = 50
"""In a smaller panel, a sample's level and spread are those of its markers."""
MARKER_PROPORTION = 0.2
BAND_GENE_COUNT = 25
MIN_LEVEL_VARIANCE_RATIO = 1 / 3
"""Of the genes' mean ranks to the rest. Below it, markers would form bands of their own."""
MAX_BACKGROUND_WIDTH = 0.15
"""Of the lowest tenth of a sample's values, relative to the middle. A normal sample has 0.5."""
LOG_OFFSET_QUANTILE = 0.05
DOMINANT_METRIC_LEVEL = 0.001
"""Equalising is approximate, so a metric that predicts most of the outcome needs more evidence."""


def check_scales(tests: GeneTests, *, beats_chance: bool) -> Iterator[Finding]:
    """Logged among unlogged samples are harmless only if their ranks show an unrelated signal."""
    values, logarithm = tests.dataset.values, tests.logarithm
    if logarithm.reference is not None and not logarithm.ranks:
        return
    is_logged = find_logged_among_unlogged(infer_row_scales(values), compute_row_maxima(values))
    if is_logged.any() and (
        not (logarithm.ranks and beats_chance) or _measure(tests, is_logged).p_value <= CHECK_LEVEL
    ):
        names = np.array(tests.dataset.samples)[is_logged].tolist()
        yield Finding("mixed_scales", {"samples": names, "is_cause": True})


def check_qc_metrics(
    tests: GeneTests, all_genes: Dataset, logarithm: Logarithm
) -> Iterator[Finding]:
    """The metrics are those of `all_genes`, as a gene list may be too short to show them."""
    values, slice_count = all_genes.values, count_slices(len(all_genes.features))
    if values.shape[1] < MIN_GENE_COUNT:
        return
    first_slice = values[:, ::slice_count]
    associations = _find_associated_metrics(tests, first_slice, logarithm)
    if not associations:
        return
    names = sorted(associations, key=lambda name: -associations[name].r_squared)
    strongest, listed = associations[names[0]], set(tests.dataset.features)
    is_listed = np.array([feature in listed for feature in all_genes.features])
    has_limit = "undetected" in names or ("minimum" in names and _has_background(first_slice))

    def get_values(step: int) -> np.ndarray:
        starts = range(slice_count if step == 1 else 1)
        slices = (slice(start, None, slice_count) for start in starts)
        return np.hstack(
            [
                equalize(values[:, s], logarithm, has_limit=has_limit)[:, is_listed[s]]
                for s in slices
            ]
        )

    is_dominant = strongest.r_squared >= DOMINANT_R_SQUARED
    level = DOMINANT_METRIC_LEVEL if is_dominant else get_level(strongest.r_squared)
    if (p_value := tests.test_genes(tests.samples, level, get_values)) > level:
        details = {"metrics": names, "r_squared": strongest.r_squared, "p_value": p_value}
        yield Finding("explained_by_qc_metric", details | {"level": level, "is_cause": True})
    else:
        yield Finding("associated_variables", {"metrics": names})


def _find_associated_metrics(
    tests: GeneTests, x: Floats, logarithm: Logarithm
) -> dict[str, Association]:
    """Markers can move a metric by themselves, so it must follow the outcome without them too."""
    metrics = compute_metrics(x, logarithm)
    found = {name: _measure(tests, metric) for name, metric in metrics.items()}
    found = {name: result for name, result in found.items() if result.p_value <= CHECK_LEVEL}
    if not found:
        return found
    order = np.argsort(-tests.outcome_basis.compute_r_squared(take_plain_logs(x, logarithm)))
    others = compute_metrics(x[:, order[int(MARKER_PROPORTION * len(order)) :]], logarithm)
    # Saturation affects few genes, which are therefore among the markers.
    others["saturated"] = metrics["saturated"]
    return {k: v for k, v in found.items() if _measure(tests, others[k]).p_value <= SIGNIFICANCE}


def compute_metrics(x: Floats, logarithm: Logarithm) -> dict[str, Floats]:
    """Each metric (n,) of the raw values `x` (n, p)."""
    logged = take_plain_logs(x, logarithm)
    level = compute_observed_means(logged.T)
    deviations = logged - level[:, None]
    residuals = deviations - compute_observed_means(deviations)
    return {
        "level": level,
        "undetected": _find_undetected(x).mean(axis=1),
        "minimum": np.fmin.reduce(x, axis=1),
        "saturated": _measure_saturation(x),
        "spread": compute_observed_means(np.abs(deviations).T),
        "noise": compute_observed_means(np.abs(residuals).T),
    }


def equalize(x: Floats, logarithm: Logarithm, *, has_limit: bool) -> np.ndarray:
    """The raw values `x` (n, p) in a form that no metric affects, in single precision.

    Ranks undo any change of level or spread. They are cut at the lowest saturation, and each
    sample loses its own trend from weak to abundant genes. If `has_limit`, the half of the genes
    that is nearest to the detection limit becomes 0.
    """
    is_undetected, ceiling = _find_undetected(x), 1 - _measure_saturation(x).max()
    ranks = np.minimum(rank_rows(np.where(np.isnan(x), compute_observed_means(x), x)), ceiling)
    levels = np.nan_to_num(compute_observed_means(ranks))
    ranks[is_undetected] = np.nan
    residuals = np.nan_to_num(ranks - compute_observed_means(ranks))
    has_levels = levels.var() > MIN_LEVEL_VARIANCE_RATIO * residuals.var()
    kept = np.lexsort((has_levels * levels, -is_undetected.mean(axis=0).round(1)))
    kept = kept[has_limit * len(kept) // 2 :]
    kept = kept[residuals[:, kept].std(axis=0) > 1e-9]
    kept = kept[np.argsort(levels[kept])]
    residuals, equalized = residuals[:, kept], np.zeros(x.shape, np.float32)
    if not len(kept):
        return equalized
    if logarithm.reference is not None and ceiling == 1:
        # A gene at the top cannot rise in rank, but high counts are linear in depth.
        logged = take_plain_logs(x[:, kept[-BAND_GENE_COUNT:]], logarithm)
        logged = np.nan_to_num(logged - compute_observed_means(logged))
        residuals[:, -BAND_GENE_COUNT:] = logged - np.median(logged, axis=1, keepdims=True)
    residuals /= np.maximum(residuals.std(axis=0), 1e-9)
    band_count = max((has_levels or has_limit) * len(kept) // BAND_GENE_COUNT, 1)
    for band in np.array_split(residuals, band_count, axis=1):
        band -= band.mean(axis=1, keepdims=True)
    equalized[:, kept] = residuals
    return equalized


def take_plain_logs(x: Floats, logarithm: Logarithm) -> Floats:
    """Logarithms down to the weakest values, with no sample divided by its size."""
    if logarithm.scale == "log":
        return x
    sizes = np.abs(x[np.abs(x) > 0])
    return np.arcsinh(x / (np.quantile(sizes, LOG_OFFSET_QUANTILE) if sizes.size else 1.0))


def _measure(tests: GeneTests, metric: np.ndarray) -> Association:
    ranks = rank_rows(np.nan_to_num(metric.astype(float)).round(9)[None])
    return measure_association(ranks.T, tests.samples, PERMUTATION_COUNT)


def _has_background(x: Floats) -> bool:
    """Whether low values pile up in over a tenth of the samples, as below a scanner's limit."""
    lowest, low, high = np.nanquantile(x, [0.005, 0.1, 0.9], axis=1)
    return bool(np.mean(low - lowest < MAX_BACKGROUND_WIDTH * (high - low)) > 0.1)


def _find_undetected(x: Floats) -> Bools:
    """Missing, zero, the sample's lowest value, or a gene's lowest that other samples share.

    The last shows a limit after each gene was standardised.
    """
    is_gene_minimum = x == np.fmin.reduce(x)
    return is_at_floor(x) | (x == 0) | (is_gene_minimum & (is_gene_minimum.sum(axis=0) > 1))


def _measure_saturation(x: Floats) -> Floats:
    """The proportion of each sample's genes that have its highest value, if more than two do."""
    counts = np.count_nonzero(x == np.fmax.reduce(x, axis=1, keepdims=True), axis=1)
    return np.where(counts > 2, counts / x.shape[1], 0.0)
