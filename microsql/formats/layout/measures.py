"""Several measures of each sample, such as counts and TPM, of which one is loaded."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np

from microsql.arrays import Floats
from microsql.data import column_roles as roles
from microsql.data.column_roles import NamePattern
from microsql.data.scale import LARGEST_LOG, infer_scale
from microsql.errors import AmbiguousError, make_unknown_name_error
from microsql.formats.layout.table_layout import TableLayout
from microsql.formats.matrix import Hints
from microsql.formats.text.numbers import are_whole
from microsql.words import format_examples

Levels = Callable[[int], Floats]

_COUNTS = r"raw|counts?|reads?|unstranded|expected|est(imated)?|num|umis?|total|unique"
_LEVELS = r"signal|intensity|expr(ession|s)?|values?|abundance|level|c[tqp]|crt|rma|mas5"
_PROTEIN = r"npx|(max)?lfq|ibaq|reporter|corrected"
_DERIVED = (
    r"[fr]pkm|[tcr]pm|norm(ali[sz]ed)?|log(2|10|1p)?|scaled|estimate|vst|rlog|tmm|uq|rsem|rq"
    r"|d(elta)?(?=c[tq]|d)|quantity|mapped|per|million|stranded(first|second)?|forward|reverse|avg|mean"
)
_STATISTICS = (
    r"(eff(ective)?)?length|median|[pq]val(ue)?|detection|std(err|dev)?|stdev|sd|sem?|error|call"
    r"|n?beads?|narrays|threshold|conf(lo|hi)?|cov(erage)?|flags?|min|max|isopct|baseline|lod"
)
MEASURE = NamePattern(
    rf"(?:{_COUNTS}|{_LEVELS}|{_DERIVED}|{_STATISTICS}|{_PROTEIN}|mirna|gene){{1,7}}"
)
NO_EXPRESSION = NamePattern(rf"({MEASURE.pattern})?({_STATISTICS})({MEASURE.pattern})?|gene|mirna")
COUNTS = NamePattern(rf"(?:{_COUNTS}|gene){{1,4}}")
# What the vendor's software has normalised, which goes even before counts.
NORMALIZED_PROTEIN = NamePattern(r"npx|(max)?lfqintensity|reporterintensitycorrected")
# After counts, which studies normalise themselves. A blank is a column without a suffix.
PREFERRED = (
    NamePattern(r".*tpm.*"),
    NamePattern(rf"x?|(avg|raw)?({_LEVELS}){{1,2}}"),
    NamePattern(r"(?!.*(norm|log|scaled)).*([fr]pkm|[cr]pm|permillion|mean).*"),
    MEASURE,
)
WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])")
REPLICATE = NamePattern(r"(r|rep(licate)?|l|lane|run)?\d+")
SAMPLED_SAMPLE_COUNT, MIN_FEATURE_COUNT, MAX_MEASURE_COUNT = 3, 20, 20


def choose_measure(levels: Mapping[str, Floats], hints: Hints, notes: list[str]) -> str:
    """The measure that was asked for, else the one that suits classification."""
    shown = {name or "plain": name for name in levels}
    if hints.measure:
        key = roles.normalize_name(hints.measure)
        if not (requested := [name for name in shown if roles.normalize_name(name) == key]):
            raise make_unknown_name_error("measure", hints.measure, shown)
        chosen = hints.measure if hints.measure in requested else requested[0]
    else:
        chosen = _choose_default_measure(levels, hints) or "plain"
    if others := format_examples((name for name in shown if name != chosen), 8):
        notes.append(f"Read the measure {chosen!r}, and not {others} (see --measure).")
    return shown[chosen]


def _choose_default_measure(levels: Mapping[str, Floats], hints: Hints) -> str:
    usable = [name for name in levels if name not in NO_EXPRESSION] or list(levels)
    usable = [name for name in usable if not _are_proportions(levels[name])] or usable
    usable = [name for name in usable if infer_scale(levels[name]) == hints.scale] or usable
    whole = [name for name in usable if are_whole(levels[name])]
    counts = [n for n in usable if n in COUNTS and (n in whole or (levels[n] > LARGEST_LOG).any())]
    named = [name for kind in PREFERRED for name in usable if name in kind]
    bare = [name for name in whole if not name]
    only = [found[0] for found in (whole, usable) if len(found) == 1]
    if best := [n for n in levels if n in NORMALIZED_PROTEIN] or counts or bare or named or only:
        return best[0]
    raise AmbiguousError(
        f"Each sample has several measures: {format_examples(levels, 12)}. Choose with --measure.",
        "measure",
        usable,
    )


def _are_proportions(levels: Floats) -> bool:
    return not ((levels < 0) | (levels > 1)).any()


def are_measures(headings: Sequence[str]) -> bool:
    """Whether these columns are measures of one sample, and not samples or genes."""
    known = {heading for heading in headings if heading in MEASURE}
    n_levels = sum(name not in NO_EXPRESSION for name in known)
    return n_levels > 2 or (n_levels > 0 and len(known) > len(headings) / 2)


def split_measures(
    ids: Mapping[int, str], levels: Levels, table: TableLayout, *, has_classes: bool
) -> tuple[str, dict[int, str]] | None:
    """Where ids such as `S1.raw` and `S1.tpm` cross samples with measures: the chosen measure,
    and its positions with their samples.

    Ids that the sample sheet lists are samples. So are those that have classes beside them,
    unless their names show otherwise.
    """
    if all(name in table.hints.known_samples for name in ids.values()):
        return None
    for cross in _find_crosses(ids):
        sampled = sorted(set.intersection(*map(set, cross.values())))[:SAMPLED_SAMPLE_COUNT]
        found = {m: np.array([levels(at[sample]) for sample in sampled]) for m, at in cross.items()}
        n_known = sum(not measure or measure in MEASURE for measure in cross)
        pairs = () if has_classes or sampled[0].isdigit() else combinations(found.values(), 2)
        # Replicates may keep each other's order, but hold one kind of number.
        by_order = not any(map(_is_numbering, cross))
        if n_known > 1 or any(_are_no_samples(a, b, by_order) for a, b in pairs):
            measure = choose_measure(found, table.hints, table.grid.notes)
            return measure or "plain", {at: sample for sample, at in cross[measure].items()}
    return None


Cross = dict[str, dict[str, int]]


def _find_crosses(ids: Mapping[int, str]) -> list[Cross]:
    """Sets of prefixes or suffixes that most ids share out, each with its samples' positions."""
    found = []
    for is_suffix in (True, False):
        affixes: Cross = defaultdict(dict)
        for position, name in ids.items():
            affixes[name][""] = position
            for gap in WORD_BREAK.finditer(name.rstrip(")]")):
                left, right = name[: gap.start()], name[gap.end() :].rstrip(")]")
                stem, affix = (left, right) if is_suffix else (right, left)
                if stem and affix:
                    affixes[stem][affix] = position
        found += [
            ((-n * len(measures), len(measures), len("".join(measures))), affixes, measures)
            for measures, n in Counter(map(frozenset, affixes.values())).items()
            if 1 < len(measures) <= MAX_MEASURE_COUNT and 2 * n * len(measures) >= len(ids)
            if "" in measures or not any(map(_is_numbering, measures))
        ]
    found.sort(key=lambda scored: scored[0])
    return [_build_cross(affixes, measures) for _, affixes, measures in found[:MAX_MEASURE_COUNT]]


def _is_numbering(affix: str) -> bool:
    return any(word in REPLICATE for word in re.split(r"[\W_]+", affix))


def _build_cross(affixes: Cross, measures: frozenset[str]) -> Cross:
    cross: Cross = defaultdict(dict)
    for stem, found in affixes.items():
        if measures.intersection(found) - {""}:
            for measure in sorted(measures.intersection(found), key=found.__getitem__):
                cross[measure][stem] = found[measure]
    return cross


def _are_no_samples(a: Floats, b: Floats, by_order: bool) -> bool:
    """Whether two blocks hold different kinds of number, or one is the other rescaled."""
    if a.shape[1] < MIN_FEATURE_COUNT or np.isnan(a).all() or np.isnan(b).all():
        return False
    if are_whole(a) != are_whole(b) or _are_proportions(a) != _are_proportions(b):
        return True
    return by_order and all(map(_is_order_consistent, a, b))


def _is_order_consistent(a: Floats, b: Floats) -> bool:
    is_present = ~np.isnan(a + b)
    a, b = a[is_present], b[is_present]
    is_varied = min(len(np.unique(a)), len(np.unique(b))) >= MIN_FEATURE_COUNT
    return is_varied and bool(np.all(np.diff(b[np.lexsort((b, a))]) >= 0))
