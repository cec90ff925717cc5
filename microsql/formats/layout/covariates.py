"""Numbers about the samples, such as survival times, that stand in a table beside the genes.

Left among the features they can give the outcome away. No name proves what a column holds, so
the evidence is that it is unlike the others, and the receipt lists what was set aside.
"""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import filterfalse

import numpy as np
import polars as pl

from microsql.arrays import Bools, Floats
from microsql.data import column_roles as roles
from microsql.data.column_profile import Texts
from microsql.data.scale import LARGEST_LOG
from microsql.formats import names
from microsql.formats.layout.column_outliers import are_dissimilar, find_outliers, is_outlier
from microsql.formats.matrix import Hints
from microsql.words import format_examples

Indices = Collection[int]

# With fewer features, their names and values show no rule that a column could break.
MIN_FEATURE_COUNT = 20
MAX_COVARIATE_COUNT, MAX_PATTERN_OUTLIER_COUNT = 200, 12
SAMPLED_NAME_COUNT, SAMPLED_FEATURE_COUNT, SAMPLED_SAMPLE_COUNT = 300, 40, 40
# How many ordinary columns may stand between the edge, or an annotation, and the next one.
MAX_GAP, MAX_TEXT_GAP = 2, 10

PHRASE = r"[A-Za-z]{2}[ _.][A-Za-z(]{2}|[a-z][A-Z][a-z]"
WORD = r"\D+$"
LOWER_CASE_WORD = r"[a-z][a-z_. ]{2,}$"
SYMBOL = rf"^(?:[A-Z]([^a-z]|[a-z]{{0,5}}(\d|$))|{names.FEATURE_ACCESSION.pattern})"
SYMBOL_STYLES = (r"^[A-Z][A-Z\d]{1,7}$", r"^[A-Z][a-z\d]{1,6}$", r"^[a-z][a-z\d]{1,5}$")
# A name of one of these kinds is out of place where next to no feature's is.
SPELLINGS = (WORD, r"[a-z]{2}\D+$", r"[A-Z][a-z]\D{3,}$")


def find_covariates(
    ids: Texts, text: Indices, metadata: Indices, levels: Floats, hints: Hints, notes: list[str]
) -> list[int]:
    """Indices into `ids`. `metadata` are the known annotations, and `text` those that hold words.

    `levels` has a row for each id. A caller that knows its features, as a model does, gets none.
    """
    if hints.known_features or not any(ids):
        return []
    outliers = _find_non_features(ids, set(text), set(metadata), levels, set(hints.features))
    if found := [index for index in outliers if ids[index] and ids[index] not in hints.features]:
        notes.append(
            "These hold numbers, but are unlike the features and were kept as sample annotations: "
            f"{format_examples((ids[index] for index in found), 20)}. "
            "To study one as a feature, name it with --feature."
        )
    return found


def _find_non_features(
    ids: Texts, text: Indices, metadata: Indices, levels: Floats, kept: Collection[str]
) -> list[int]:
    """The user named the `kept` as features, so they are no evidence about their neighbours."""
    others = np.setdiff1d(np.arange(len(ids)), list(metadata), assume_unique=True)
    texts = pl.Series(ids, dtype=pl.String).fill_null("")
    other_ids = texts.gather(others)
    phrase_rate = _compute_match_proportion(other_ids, PHRASE)
    clinical = others[_find_clinical_names(other_ids, among_phrases=phrase_rate > 0.5)].tolist()
    if len(others) < MIN_FEATURE_COUNT:
        return clinical
    genes = find_homonymous_genes(ids, clinical, levels, metadata)
    clinical = [position for position in clinical if position not in genes]
    are_symbols = _compute_match_proportion(other_ids, SYMBOL) > 0.9
    inner = np.linspace(0.15 * len(others), 0.85 * len(others), SAMPLED_FEATURE_COUNT, dtype=int)
    typical, in_series = levels[others[inner]], _is_in_series(other_ids)
    outliers = set(others[find_outliers(levels[others]) & ~in_series].tolist())
    misnamed = others[_find_pattern_outliers(other_ids, in_series, levels[others])]
    flagged = {*clinical, *metadata, *outliers, *misnamed}

    def is_annotation(position: int) -> bool:
        name = texts[position]
        if name in kept or position in flagged:
            return name not in kept
        if not re.match(WORD, name) or names.FEATURE_ACCESSION.match(name):
            return False
        is_lower_case = are_symbols and re.match(LOWER_CASE_WORD, name)
        return bool(is_lower_case) or are_dissimilar(levels[position], typical)

    edges = (range(len(ids)), range(len(ids))[::-1])
    outside = {position for edge in edges for position in _find_margin(edge, is_annotation, text)}
    found = {n for n in outside.difference(metadata) if not names.FEATURE_ACCESSION.match(texts[n])}
    if len(found) > len(others) / 2:
        found.intersection_update(clinical)
    if phrase_rate < 1 / 3:
        found.update(position for position in clinical if re.search(PHRASE, texts[position]))
    sampled = levels[np.setdiff1d(others, clinical)] if clinical else typical
    return sorted(found | outliers | {n for n in clinical if is_outlier(levels[n], sampled)})


def select_probe_samples(positions: Sequence[int]) -> list[int]:
    """Some from all over, and not at a step that could keep to one class."""
    if len(positions) <= SAMPLED_SAMPLE_COUNT:
        return list(positions)
    return sorted(np.random.default_rng(0).choice(positions, SAMPLED_SAMPLE_COUNT, replace=False))


def find_homonymous_genes(
    ids: Texts, listed: Indices, levels: Floats, metadata: Indices
) -> set[int]:
    """Genes that only share a name with a covariate: they are spelled like the other ids, and
    their values are like the others'. At an edge, only logarithms vary little enough to show it."""
    others = np.setdiff1d(np.arange(len(ids)), [*listed, *metadata])
    others = others[~np.isnan(levels[others]).all(axis=1)]
    if not listed or len(others) < MIN_FEATURE_COUNT:
        return set()
    sampled = others[:: 1 + len(others) // (10 * SAMPLED_NAME_COUNT)]
    typical, texts = levels[sampled], pl.Series([ids[n] for n in sampled], dtype=pl.String)
    is_logged = not (np.abs(typical) > LARGEST_LOG).any()
    are_symbols = texts.str.replace_all(r"[\d\W]", "").n_unique() > 3  # Not one series of ids.

    def is_gene(position: int) -> bool:
        name, own = ids[position] or "", levels[position]
        style = next((style for style in SYMBOL_STYLES if re.match(style, name)), None)
        if not style or name in roles.LABEL or name in names.ROW_ID or np.isnan(own).all():
            return False
        n_before = np.searchsorted(others, position)
        is_inside = MAX_GAP < n_before < len(others) - MAX_GAP
        is_similar = (is_inside or is_logged) and not is_outlier(own, typical)
        return is_similar and _compute_match_proportion(texts, style) > 0.3 and are_symbols

    return set(filter(is_gene, listed))


def _is_in_series(ids: pl.Series) -> Bools:
    """Accessions, and ids such as G17 among others such as G1: these are genes by their name."""
    stems = ids.str.replace_all(r"\d", "")
    is_usual = stems == stems[len(ids) // 2]
    return (_are_accessions(ids) | (is_usual & (is_usual.sum() > 0.8 * len(ids)))).to_numpy()


def _are_accessions(ids: pl.Series) -> pl.Series:
    return ids.str.contains(f"^(?:{names.GENE_ACCESSION.pattern})")


def _find_pattern_outliers(ids: pl.Series, in_series: Bools, levels: Floats) -> list[int]:
    """The few that break the pattern of the ids: any beside accessions, and beside another series
    those whose values stand out too."""
    outliers = np.flatnonzero(~in_series & ~ids.str.contains(r"^$|\d{5}").to_numpy()).tolist()
    if not outliers or len(outliers) > min(MAX_PATTERN_OUTLIER_COUNT, len(ids) / 5):
        return []
    has_accessions, typical = _are_accessions(ids).sum() > len(ids) / 2, levels[in_series]
    return [n for n in outliers if has_accessions or is_outlier(levels[n], typical)]


def find_ambiguous_features(features: Sequence[str]) -> list[str]:
    """Outer features that may be covariates, though as well genes: `Karnofsky` or `Leptin`."""
    if len(features) < MIN_FEATURE_COUNT:
        return []
    edge, step = MAX_GAP + 1, 1 + len(features) // SAMPLED_NAME_COUNT
    inner = pl.Series(features[edge:-edge:step])
    rare = [style for style in SPELLINGS if _compute_match_proportion(inner, f"^{style}") < 0.02]
    outer = filterfalse(names.FEATURE_ACCESSION.match, (*features[:edge], *features[-edge:]))
    return [name for name in outer if any(re.match(style, name) for style in rare)]


def _compute_match_proportion(ids: pl.Series, pattern: str) -> float:
    sampled = ids.gather_every(1 + len(ids) // SAMPLED_NAME_COUNT)
    return int(sampled.str.contains(pattern).sum()) / max(1, len(sampled))


def _find_clinical_names(ids: pl.Series, *, among_phrases: bool) -> list[int]:
    spaced = ids.str.replace_all("([a-z])([A-Z][a-z]|ID$)", "$1 $2").str.replace_all("_", " ")
    found = spaced.str.contains(roles.ANNOTATION_WORD).arg_true()
    if len(found) > min(len(ids) / 2, MAX_COVARIATE_COUNT):
        return []
    if among_phrases:
        # One word of several shows nothing there, as in HALLMARK_UV_RESPONSE_UP.
        words = spaced.gather(found).str
        known_counts = words.count_matches(roles.ANNOTATION_WORD)
        found = found.filter(2 * known_counts >= words.count_matches(r"\w+"))
    return [position for position in found if not names.FEATURE_ACCESSION.match(ids[position])]


def _find_margin(inward: range, is_annotation: Callable[[int], bool], text: Indices) -> range:
    """Features stand in one block, so whatever is further out than an annotation is one too."""
    depth = 0
    for n, position in enumerate(inward):
        if n - depth > MAX_TEXT_GAP:
            break
        if position in text or (n - depth <= MAX_GAP and is_annotation(position)):
            depth = n + 1
    return inward[:depth]
