"""The papers' methods take values as they come, which does not do for sequencing."""

from dataclasses import replace

import numpy as np

from microsql.checks.gene_tests import CHECK_LEVEL
from microsql.data.assays import ASSAY_WORDS
from microsql.data.dataset import Dataset
from microsql.data.scale import invert_log
from microsql.findings import Finding
from microsql.methods.builder import choose_logarithm, has_sequencing_depth
from microsql.methods.preparation.size_factors import compute_size_factors
from microsql.resampling.engine import get_full_training

SHALLOW = 0.1
"""No library is thinned to under half of this quantile of the depths, for one failed sample."""


def equalize_depth(dataset: Dataset) -> Dataset:
    """Where one class was read more deeply, with reads dropped at random down to one depth.

    A size factor leaves the shallow samples noisier, and a kernel method can tell them by that.
    """
    return (
        get_full_training(dataset).source.shared("thinned", lambda: _thin_counts(dataset))
        or dataset
    )


def check_depth(dataset: Dataset) -> list[Finding]:
    if dataset.assay:
        return [Finding("assay_prepared", {"values": ASSAY_WORDS[dataset.assay]})]
    finding = Finding("depth_normalized", {"is_thinned": equalize_depth(dataset) is not dataset})
    return [finding] * has_sequencing_depth(get_full_training(dataset))


def _thin_counts(dataset: Dataset) -> Dataset | None:
    logarithm, x = choose_logarithm(get_full_training(dataset)), dataset.values
    is_counts = logarithm.scale == "counts" or (logarithm.base and not dataset.assay)
    if logarithm.reference is None or not is_counts:
        return None
    counts = invert_log(x, logarithm.base) if logarithm.base else x
    depths = compute_size_factors(counts, logarithm.reference)
    from scipy.stats import kruskal

    by_class = [depths[dataset.codes == code] for code in np.unique(dataset.codes)]
    if not np.ptp(depths) or kruskal(*by_class).pvalue >= CHECK_LEVEL:
        return None
    kept = np.minimum(max(depths.min(), np.quantile(depths, SHALLOW) / 2) / depths, 1)
    reads = np.rint(np.nan_to_num(counts)).clip(0, 2.0**53).astype(np.int64)
    left = np.random.default_rng(0).binomial(reads, kept[:, None])
    return replace(dataset, values=np.where(np.isnan(x), np.nan, left))
