"""Assays with a detection limit: qPCR and proteomics. Their values become log2 expression.

The conversion is cell by cell and fits nothing, so it cannot leak an outcome. Its result is
log2(1 + abundance), in which 0 is a non-detect, as in logged counts.
"""

from typing import Literal

import numpy as np

from microsql.arrays import Floats
from microsql.data.scale import infer_scale

Assay = Literal["ct", "delta_ct", "intensity", "log_intensity", "log_ratio"]

ASSAY_OPTIONS = ("ct", "delta_ct", "protein", "none")
ASSAY_WORDS: dict[Assay, str] = {
    "ct": "Ct values",
    "delta_ct": "delta Ct values",
    "intensity": "protein intensities",
    "log_intensity": "logged protein intensities",
    "log_ratio": "relative log2 protein levels",
}
UNMEASURED = "features not measured"
"""The sample annotation that lists the features whose missing value is no non-detect."""
UNMEASURED_SEPARATOR = " | "

CT_LIMIT = 40.0
# The offsets keep every plausible value between 0 and LARGEST_LOG.
SLOPE_AND_OFFSET = {
    "ct": (-1.0, CT_LIMIT),
    "delta_ct": (-1.0, 25.0),
    "log_intensity": (1.0, 0.0),
    "log_ratio": (1.0, 20.0),
}
CT_RANGE, CT_MEDIAN_RANGE = (3.0, 50.0), (18.0, CT_LIMIT)
NON_DETECT_CODES = (-1, 0, 99, 999)


def to_log_expression(x: Floats, assay: Assay) -> Floats:
    """Map values of `assay`, of any shape, to log2 expression. NaN, a non-detect, becomes 0."""
    if assay == "intensity":
        return np.log2(1 + np.fmax(x, 0))
    slope, offset = SLOPE_AND_OFFSET[assay]
    converted = np.fmax(offset + slope * x, 0)
    return np.where(x > 0, converted, 0) if assay == "ct" else converted


def format_abundance(assay: Assay) -> str:
    """The formula of 2 ^ `to_log_expression(x)` - 1 for a detected value x."""
    if assay == "intensity":
        return "x"
    slope, offset = SLOPE_AND_OFFSET[assay]
    return f"max(2 ^ ({offset:g} {'-' if slope < 0 else '+'} x) - 1, 0)"


def could_be_ct(values: Floats) -> bool:
    """Whether `values` (samples, features) have the range of Ct, as logged intensities may too."""
    matrix = np.atleast_2d(values)
    cells = matrix[:, :: 1 + matrix.size // 200_000]
    cells = cells[np.isfinite(cells) & ~np.isin(cells, NON_DETECT_CODES)]
    if not cells.size or (cells % 1 == 0).all():
        return False
    low, median, high = np.quantile(cells, [0.01, 0.5, 1])
    is_typical = CT_MEDIAN_RANGE[0] <= median <= CT_MEDIAN_RANGE[1]
    return bool(is_typical and CT_RANGE[0] <= low and high <= CT_RANGE[1])


def parse_assay_option(option: str, values: Floats) -> Assay | None:
    """The assay that one of ASSAY_OPTIONS means. For `protein`, the `values` show the scale."""
    if option != "protein":
        return next((assay for assay in ASSAY_WORDS if assay == option), None)
    if infer_scale(values) != "log":
        return "intensity"
    return "log_ratio" if (values < 0).any() else "log_intensity"


def resolve_assay(values: Floats, declared: Assay | None, expected: Assay | None) -> Assay | None:
    """The assay of new samples: `declared`, else a model's `expected` if the `values` fit it."""
    if declared or not expected:
        return declared
    if expected == "ct":
        return expected if could_be_ct(values) else None
    return expected if (infer_scale(values) == "log") != (expected == "intensity") else None
