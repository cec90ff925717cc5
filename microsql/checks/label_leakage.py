"""The outcome inside the matrix: as one of its features, or in the choice of its genes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from microsql.arrays import Floats
from microsql.blocks import split_into_blocks
from microsql.checks.gene_tests import CHECK_LEVEL, GeneTests, count_slices
from microsql.checks.qc_metrics import take_plain_logs
from microsql.data.column_roles import ANNOTATION_WORD
from microsql.data.missing import compute_observed_means, fill_missing
from microsql.data.ranks import rank_rows
from microsql.findings import Finding
from microsql.formats.names import get_stem
from microsql.inference.conditional_test import Residualizer
from microsql.inference.signal_test import get_contrasts

MIN_FEATURE_COUNT = 15
CANDIDATE_COUNT = 10
MIN_CORRELATION_MARGIN = 0.1
"""By which a leaked feature's rank correlation with the outcome exceeds that of every gene."""
MAX_SPREAD_RATIO = 3.0
COMMON_PROPORTION = 0.9
MAX_ODD_COUNT = 3
"""No more features than this are taken for columns that were added to the genes."""
MAX_NULL_DENSITY_RATIO = 1 / 3
MAX_SELECTED_IQR = 0.8
"""Of the genes' |z|. Sampling error alone gives 1.35, unless the genes were selected by it."""
MAX_NULL_Z_SCORE = 5.0
"""Selection among all genes of a genome does not reach this from noise."""


def check_leakage(tests: GeneTests) -> Iterator[Finding]:
    """Find features that restate the outcome, or else a list that was selected with it."""
    if len(tests.dataset.features) >= MIN_FEATURE_COUNT:
        outcome = tests.outcome_basis
        blocks = split_into_blocks(*tests.logged.shape[::-1])
        r_squared = np.hstack([outcome.compute_r_squared(tests.logged[:, b]) for b in blocks])
        leaks = list(_find_leaked_features(tests, r_squared))
        yield from leaks or _check_null_component(outcome.to_z_scores(r_squared[r_squared > 0]))


def _check_null_component(z_scores: Floats) -> Iterator[Finding]:
    """Among unselected genes, the density of |z| falls from 0 on. Selection leaves a gap there."""
    from scipy.special import bdtr

    if len(z_scores) < MIN_FEATURE_COUNT:
        return
    lower, median, upper = np.quantile(z_scores, [0.25, 0.5, 0.75])
    inner, total = np.sum(z_scores < median / 2), np.sum(z_scores <= median)
    is_significant = bdtr(inner, total, 0.5) <= CHECK_LEVEL
    if is_significant and inner < MAX_NULL_DENSITY_RATIO * (total - inner):
        is_cause = bool(upper - lower < MAX_SELECTED_IQR and median < MAX_NULL_Z_SCORE)
        values = {"gene_count": len(z_scores), "low_z_score": float(lower), "is_cause": is_cause}
        yield Finding("preselected_genes", values)


def _find_leaked_features(tests: GeneTests, r_squared: Floats) -> Iterator[Finding]:
    """Features that are unlike the genes, and follow the outcome clearly better than any gene."""
    dataset = tests.dataset
    candidates = np.argsort(-r_squared)[:CANDIDATE_COUNT]
    ranks = rank_rows(dataset.values[:, candidates].T).T
    correlations = np.sqrt(tests.outcome_basis.compute_r_squared(ranks))
    order = np.argsort(-correlations)
    candidates, correlations = candidates[order], correlations[order]
    # Features that lead by a margin are rare, so the others are seldom read.
    margins = correlations[0] - correlations[: MAX_ODD_COUNT + 1]
    if not (count := int(np.argmax(margins >= MIN_CORRELATION_MARGIN))):
        return
    columns = candidates[:count]
    reasons = _compare_values(tests, columns)
    for column, correlation, reason in zip(columns, correlations, reasons, strict=False):
        if reason := reason or ("id" if _has_odd_id(dataset.features, column) else None):
            values = {"reason": reason, "correlation": correlation, "is_cause": True}
            yield Finding("leaked_feature", values, dataset.features[column])


def _compare_values(tests: GeneTests, columns: np.ndarray) -> Iterator[str | None]:
    """In what each feature at `columns` lies outside the range of the others, if in anything."""
    values, summaries = tests.dataset.values, []
    center = Residualizer(get_contrasts(tests.samples.outcome), np.zeros(len(values), np.int64))
    for start in range(slice_count := count_slices(values.shape[1])):
        raw = values[:, start::slice_count]
        x = take_plain_logs(raw, tests.logarithm)
        x = fill_missing(x, compute_observed_means(x))
        is_whole = np.all((raw == np.rint(raw)) | np.isnan(raw), axis=0)
        indices = np.arange(start, values.shape[1], slice_count)
        summaries.append([indices, is_whole, x.mean(axis=0), center(x).std(axis=0), x.std(axis=0)])
    table = np.hstack(summaries)
    table = table[1:, np.argsort(table[0])]
    others = np.delete(table, columns, axis=1)
    whole, levels, spreads, totals = others[:, others[3] > 1e-9]
    if not len(whole):
        return
    margin = MAX_SPREAD_RATIO * np.median(spreads)
    for is_whole, level, spread, total in table[:, columns].T:
        if np.mean(whole == is_whole) < CHECK_LEVEL:
            yield "precision"
        elif not levels.min() - margin <= level <= levels.max() + margin:
            yield "range"
        elif spread > MAX_SPREAD_RATIO * spreads.max() or spread < 1e-9:
            yield "spread"
        else:
            yield "spread" if total < totals.min() / MAX_SPREAD_RATIO else None


def _has_odd_id(features: Sequence[str], column: int) -> bool:
    """Whether it names an annotation, breaks the others' pattern, or was appended to them."""
    name = features[column]
    patterns: tuple[Callable[[str], object], ...] = (
        lambda text: get_stem(text)[:3],
        lambda text: get_stem(text.partition("__")[0])[-2:],
        # As in HbA1c among symbols in capitals.
        lambda text: bool(re.search(r"[a-z %()]", text.partition("__")[0].replace("orf", ""))),
    )
    sampled = features[:: count_slices(len(features))]
    counts = [Counter(map(pattern, sampled)) for pattern in patterns]
    breaks_pattern = any(
        max(count.values()) >= COMMON_PROPORTION * len(sampled) - MAX_ODD_COUNT
        and count[pattern(name)] <= MAX_ODD_COUNT
        for pattern, count in zip(patterns, counts, strict=True)
    )
    tail = list(features[-MIN_FEATURE_COUNT:])
    is_appended = (
        len(features) - column <= min(MAX_ODD_COUNT, CHECK_LEVEL * len(features))
        and counts[0][patterns[0](name)] < (1 - COMMON_PROPORTION) * len(sampled)
        and tail != sorted(tail)
    )
    return breaks_pattern or is_appended or bool(re.fullmatch(ANNOTATION_WORD, name))
