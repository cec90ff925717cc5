"""Whether a matrix holds Ct values or protein levels, from the evidence in its file."""

import re

import numpy as np

from microsql.arrays import Floats
from microsql.data.assays import CT_LIMIT, could_be_ct
from microsql.data.column_roles import split_words
from microsql.data.scale import infer_scale
from microsql.formats import names
from microsql.formats.matrix import Matrix

# Searched in the words of the measure, the id headings and the file's name.
CT = re.compile(r"\b(c[tqp]|crt|(rt ?)?q? ?pcr|taq ?man|tlda)\b")
DELTA_CT = re.compile(r"\b(d|delta ?|δ){1,2} ?c[tqp]\b")
PROTEIN = re.compile(r"\b(protein(?! coding)|proteom|uniprot|lfq|i ?baq)")
OLINK = re.compile(r"\b(npx|olink)")
# Such measures, as -dCt and 2^-dCt, already rise with expression.
NEGATED = re.compile(r"(?i)(^|[\s(^_])(-|\u2212|neg|minus)[\W_]*(d|δ)")
UNIPROT_ID = re.compile(r"(sp\|)?[A-Z]\d[A-Z\d]{3}\d([A-Z][A-Z\d]{2}\d)?\b")
MAX_QPCR_TARGET_COUNT = 800
MIN_INTENSITY = 1e3
MIN_CENSORING_Z_SCORE = 3.0


def detect_assay(matrix: Matrix, file_name: str) -> str:
    """One of ASSAY_OPTIONS. Names come first, then the side on which values are missing."""
    values, measure = matrix.values, matrix.measure or ""
    words = split_words(" ".join([measure, *matrix.id_headings, file_name]))
    is_in_range = could_be_ct(values)
    if DELTA_CT.search(split_words(measure)):
        return "none" if NEGATED.search(measure) else "delta_ct"
    if is_in_range and (matrix.has_non_detects or CT.search(words)):
        return "ct"
    is_protein = names.compute_match_proportion(UNIPROT_ID, matrix.features or []) > 0.9
    is_protein &= len(set(map(names.get_stem, map(str, (matrix.features or [])[:100])))) > 1
    # Ratios and antibody arrays have negative values, and miss values for other reasons.
    if OLINK.search(words) or ((is_protein or PROTEIN.search(words)) and not (values < 0).any()):
        is_counts = infer_scale(values) == "counts" and not np.nanmean(values) > MIN_INTENSITY
        return "none" if is_counts else "protein"
    if not is_in_range and not np.fmin.reduce(values[0]) > MIN_INTENSITY:
        return "none"
    censoring = _score_censoring(values)
    if censoring < -MIN_CENSORING_Z_SCORE:
        return "protein"
    is_capped = censoring > MIN_CENSORING_Z_SCORE or np.fmax.reduce(values, None) == CT_LIMIT
    is_panel = values.shape[1] <= MAX_QPCR_TARGET_COUNT
    return "ct" if is_in_range and (is_capped or is_panel) else "none"


def _score_censoring(values: Floats) -> float:
    """A z-score of the rank correlation between a feature's level and its missing values."""
    is_missing = np.isnan(values) | (values == 0)
    used = ~is_missing.all(axis=0)
    counts = is_missing.sum(axis=0)[used]
    if not used.any() or not np.ptp(counts):
        return 0.0
    ranks = np.mean(values[:, used], axis=0, where=~is_missing[:, used]).argsort().argsort()
    return float(np.corrcoef(ranks, counts)[0, 1] * np.sqrt(len(counts) - 1))
