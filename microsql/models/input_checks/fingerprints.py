"""Recognising a training sample among new ones, without keeping its id or its values.

A fingerprint says on which side of each of 512 fixed hyperplanes a sample lies. The proportion of
bits in which two differ estimates the angle between the samples (Charikar 2002).
"""

import hashlib
from functools import lru_cache

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.checks.duplicates import link_rows
from microsql.methods.core.fit import Arrays
from microsql.models.input_checks.reference import LANDMARK_COUNT, MIN_DIVISOR, Reference

NOMINAL_COHORT_SIZE = 100
"""The error rate is for so many new samples, so that no sample's answer depends on the others."""
MAX_MISSING_PROPORTION = 0.01
# Stored fingerprints depend on these two.
BIT_COUNT = 512
MIN_GENE_COUNT_FOR_CENTRING = 30


def fit_fingerprints(reference: Reference, logged: Floats, needed_count: int) -> Arrays:
    """The training samples' fingerprints, from their `logged` values on the watched genes.

    One set is on all of those, and one on the needed ones, which are all that a file must have.
    """
    widths = np.array([logged.shape[1], min(needed_count, LANDMARK_COUNT, logged.shape[1])])
    return {"widths": widths, "bits": _compute_bits(reference, logged, widths)}


def match_fingerprints(
    reference: Reference, arrays: Arrays, x: Floats, *, is_ranked: bool = False
) -> Ints:
    """For each aligned row of `x`, the index of the training sample that it copies, or -1."""
    widths, logged = arrays["widths"], reference.compute_watched_logs(x)
    stored, new = arrays["bits"], _compute_bits(reference, logged, widths)
    matches = match_hashes(new[0], stored[0])
    # A few genes can agree by chance, so they count only where the others are missing.
    lacks_genes = np.isnan(logged[:, : widths[0]]).mean(axis=1) > MAX_MISSING_PROPORTION
    if (rows := (matches < 0) & lacks_genes).any():
        matches[rows] = match_hashes(new[1][rows], stored[1])
    # Distinct patients often rank a few genes alike. Then only a file of copies is evidence.
    is_coarse = is_ranked and widths[0] < MIN_GENE_COUNT_FOR_CENTRING
    if is_coarse and 2 * len(set(matches[matches >= 0])) <= max(len(x), widths[0]):
        return np.full(len(x), -1)
    return matches


def _compute_bits(reference: Reference, logged: Floats, widths: Ints) -> np.ndarray:
    mean, variance = (reference.arrays[name][: widths[0]] for name in ("mean", "variance"))
    deviations = (logged[:, : widths[0]] - mean) / np.sqrt(max(variance.mean(), MIN_DIVISOR))
    return np.array([hash_rows(deviations[:, :width]) for width in widths])


def hash_rows(deviations: Floats) -> np.ndarray:
    """Bytes (samples, BIT_COUNT / 8). A missing value counts as no deviation."""
    known = ~np.isnan(deviations)
    x = np.where(known, deviations, 0.0)
    if x.shape[1] >= MIN_GENE_COUNT_FOR_CENTRING:
        # A copy that was normalised again is shifted.
        x -= known * x.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    planes = _create_planes(x.shape[1] + 1)
    return np.packbits(x @ planes[1:] + planes[0] > 0, axis=1)


def match_hashes(new: np.ndarray, stored: np.ndarray) -> Ints:
    """For each `new` fingerprint, the index of the `stored` one that it duplicates, or -1."""
    similarities, null = _estimate_cosines(new, stored), _estimate_cosines(stored, stored)
    np.fill_diagonal(null, np.nan)
    is_linked = link_rows(similarities, null, NOMINAL_COHORT_SIZE).any(axis=1)
    return np.where(is_linked, similarities.argmax(axis=1), -1)


def _estimate_cosines(first: np.ndarray, second: np.ndarray) -> Floats:
    a, b = (np.unpackbits(packed, axis=1) * 2.0 - 1 for packed in (first, second))
    return np.sin(a @ b.T * (np.pi / 2 / BIT_COUNT))


@lru_cache(maxsize=4)
def _create_planes(row_count: int) -> Floats:
    """From a hash, as NumPy does not promise the same random numbers in every release."""
    stream = hashlib.shake_128(b"fingerprint").digest(row_count * BIT_COUNT)
    return np.frombuffer(stream, np.int8).reshape(row_count, BIT_COUNT).astype(np.float64) + 0.5
