"""From a data set's raw values to a model's input, for Ct values and protein levels too."""

from dataclasses import replace

import numpy as np

from microsql.arrays import Bools, Floats
from microsql.data.assays import CT_MEDIAN_RANGE, could_be_ct, resolve_assay
from microsql.data.dataset import Dataset
from microsql.data.ranks import rank_rows, sample_columns_evenly
from microsql.findings import Finding
from microsql.methods.panel.assay import disambiguate_scale, infer_file_logged, summarize_rows
from microsql.models.feature_matching import align_features
from microsql.models.model import TrainedModel
from microsql.models.prediction import NewSamples

MAX_GENE_COUNT = 500
MIN_Z_SCORE = 3.0
"""Of a sample's rank correlation with the training means, to show which way its values run."""


def align_dataset(model: TrainedModel, dataset: Dataset) -> tuple[NewSamples, Finding | None]:
    """The unconverted `dataset` in the model's order and direction, and how its genes matched.

    Each sample is judged by itself. One whose assay the model cannot take is marked.
    """
    raw, is_absent, finding = align_features(model, dataset.values, dataset.genes)
    if model.pipeline.predictor.is_self_normalizing:
        return NewSamples(_settle_panel_scale(model, dataset, raw), is_absent), finding
    assay = dataset.assay or model.description.assay or "ct"
    is_converted, is_refused = _choose_conversion(model, dataset, raw)
    if is_converted.any():
        converted = replace(dataset, assay=assay).to_expression().values
        raw = np.where(
            is_converted[:, None], align_features(model, converted, dataset.genes).values, raw
        )
    return NewSamples(raw, is_absent, has_other_assay=is_refused), finding


def _settle_panel_scale(model: TrainedModel, dataset: Dataset, raw: Floats) -> Floats:
    """A panel's input, in which no sample's K values can be taken for another scale.

    The file can tell what those cannot: by its assay, its other genes and its other samples.
    """
    fit, assay = model.fit.get_part("classifier"), dataset.assay
    if not assay and (expected := model.description.assay):
        assay = resolve_assay(dataset.values, None, expected)
    # Log2 values seldom reach the range of Ct, unless those that the panel was trained on did.
    if not assay and could_be_ct(dataset.values) and fit["peaks"][1, 1] < CT_MEDIAN_RANGE[0] + 2:
        assay = "ct"
    if assay:
        converted = replace(dataset, assay=assay).to_expression().values
        raw = align_features(model, converted, dataset.genes).values
        is_logged = np.ones(len(raw), dtype=bool)
    else:
        is_logged = infer_file_logged(fit, raw, summarize_rows(dataset.values))
    return disambiguate_scale(fit, raw, is_logged)


def _choose_conversion(model: TrainedModel, dataset: Dataset, raw: Floats) -> tuple[Bools, Bools]:
    """Which samples must be converted to log2 expression, and which cannot be predicted."""
    declared, expected = dataset.assay, model.description.assay
    rows, none = sample_columns_evenly(raw, MAX_GENE_COUNT), np.zeros(len(raw), dtype=bool)
    if expected:
        assays = [resolve_assay(row[None], declared, expected) for row in rows]
        is_other = np.array([assay != expected for assay in assays])
        return np.array(list(map(bool, assays))), is_other & (not model.takes_any_scale)
    if declared and (declared not in ("ct", "delta_ct") or not model.is_portable):
        if model.takes_any_scale:
            return ~none, none
        if declared not in ("ct", "delta_ct"):
            return none, none
    is_ct = ~none if declared else np.fmax.reduce(rows, axis=1) >= CT_MEDIAN_RANGE[0]
    if not declared:
        is_ct[is_ct] = list(map(could_be_ct, rows[is_ct]))
    if not is_ct.any():
        return none, none
    # Values in the range of Ct that rise with the training means are what the model was given.
    z = np.zeros(len(raw))
    z[is_ct] = _correlate_with_training(model, rows[is_ct])
    if not model.takes_any_scale:
        is_expected = could_be_ct(model.reference.arrays["typical"])
        return none, is_ct & ((z < -MIN_Z_SCORE) if is_expected else (z < 0) | bool(declared))
    if declared:
        return z < MIN_Z_SCORE, none
    return z < -MIN_Z_SCORE, (z < 0) & (z >= -MIN_Z_SCORE)


def _correlate_with_training(model: TrainedModel, rows: Floats) -> Floats:
    """Spearman's correlation of each row with the training means, as a z-score."""
    typical = sample_columns_evenly(model.reference.arrays["typical"][None], MAX_GENE_COUNT)
    own, means = (np.nan_to_num(rank_rows(one) - 0.5) for one in (rows, typical))
    norms = np.linalg.norm(own, axis=1) * np.linalg.norm(means)
    counts = np.count_nonzero(~np.isnan(rows), axis=1)
    return own @ means[0] / np.maximum(norms, 1e-12) * np.sqrt(np.maximum(counts - 1, 0))
