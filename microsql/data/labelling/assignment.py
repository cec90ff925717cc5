"""Setting and changing a data set's outcome, groups and batches."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from microsql.data.clinical import EXCLUSION
from microsql.data.column_profile import Texts
from microsql.data.dataset import Dataset
from microsql.data.ids import normalize_text
from microsql.data.labelling.exclusions import exclude_samples
from microsql.data.labelling.follow_up import check_follow_up, complete_follow_up, resolve_follow_up
from microsql.data.labelling.options import Labelling, find_name
from microsql.errors import DataError, SettingError
from microsql.words import format_examples, split_list

NO_GROUP = NO_BATCH = "none"
UNNAMED_BATCH = "not given"
WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")
# In AA, Aa and aa the case is the meaning.
GENOTYPE = re.compile(r"([a-z])\1")


def count_text(counts: Mapping[str, int], max_count: int = 20) -> str:
    return format_examples((f"{name[:60]} ({n})" for name, n in sorted(counts.items())), max_count)


def apply_labelling(dataset: Dataset, labelling: Labelling, notes: list[str]) -> Dataset:
    """Applies the parts of `labelling` that are set. Dropped samples stay, without a label."""
    if labelling.has_outcome:
        dataset = _set_outcome(dataset, labelling, notes)
    labels: Texts = dataset.labels
    classes = set(filter(None, labels))
    renames: dict[str | None, str | None] = {
        find_name("class", old, classes): new.strip()
        for new, members in labelling.merge.items()
        for old in _parse_class_list(members, classes)
    }
    if "" in renames.values():
        raise SettingError("A merged class needs a name, as in --merge tumor=HCC,ICC.")
    labels = [renames.get(label, label) for label in labels]
    classes = set(filter(None, labels))
    dropped = {
        find_name("class", name, classes) for name in _parse_class_list(labelling.drop, classes)
    }
    labels = [None if label in dropped else label for label in labels]
    classes = set(filter(None, labels))
    positive = renames.get(dataset.positive_class, dataset.positive_class)
    if labelling.positive is not None:
        positive = find_name("class", str(labelling.positive), classes)
    return replace(
        dataset,
        labels=tuple(labels),
        groups=_extract_groups(dataset, labelling, notes),
        batches=_extract_batches(dataset, labelling.batch, notes),
        positive_class=positive if positive in classes else None,
    )


def _set_outcome(dataset: Dataset, labelling: Labelling, notes: list[str]) -> Dataset:
    """The outcome that `labelling` names replaces the stored one, of whatever kind."""
    stored, is_named = dataset.follow_up, labelling.label or labelling.label_pattern
    annotations = {k: cells for k, cells in dataset.sample_annotations.items() if k != EXCLUSION}
    follow_up = target = None
    labels: Texts = [None] * len(dataset.samples)
    if labelling.has_follow_up:
        if is_named:
            notes.append("The outcome comes from the follow-up, so the label is not used.")
        follow_up = resolve_follow_up(stored, labelling, annotations)
        follow_up = complete_follow_up(follow_up, annotations, notes)
        check_follow_up(follow_up, annotations, dataset.samples, notes)
        labels = follow_up.labels(annotations)
    elif labelling.target:
        target = find_name("column", labelling.target, annotations)
    else:
        labels = normalize_spellings(
            extract(dataset, labelling.label, labelling.label_pattern), notes
        )
    if stored and not follow_up:
        notes.append("The outcome no longer comes from the follow-up, so there is no prognosis.")
    positive = follow_up.classes[0] if follow_up and follow_up.horizon else dataset.positive_class
    dataset = replace(dataset, follow_up=follow_up, target=target, sample_annotations=annotations)
    return exclude_samples(replace(dataset, labels=tuple(labels), positive_class=positive), notes)


def _extract_groups(
    dataset: Dataset, labelling: Labelling, notes: list[str]
) -> tuple[str, ...] | None:
    if not labelling.group and not labelling.group_pattern:
        return dataset.groups
    if labelling.group == NO_GROUP:
        return None
    groups = normalize_spellings(extract(dataset, labelling.group, labelling.group_pattern), notes)
    if n_ungrouped := groups.count(None):
        notes.append(f"{n_ungrouped} sample(s) have no group, so each forms its own.")
    pairs = zip(groups, dataset.samples, strict=True)
    return tuple(group or f"sample {sample}" for group, sample in pairs)


def _extract_batches(
    dataset: Dataset, column: str | None, notes: list[str]
) -> tuple[str, ...] | None:
    if not column:
        return dataset.batches
    if column == NO_BATCH:
        return None
    cells = normalize_spellings(extract(dataset, column, None), notes)
    batches = tuple(cell or UNNAMED_BATCH for cell in cells)
    if len(set(batches)) > max(3, 0.75 * len(batches)):
        raise DataError(
            f"{column!r} has {len(set(batches))} different values for {len(batches)} samples "
            f"({format_examples(batches, 3)}), so they are not batches."
        )
    if n_unnamed := cells.count(None):
        notes.append(f"{n_unnamed} sample(s) have no batch, so together they form one.")
    return batches


def extract(dataset: Dataset, column: str | None, pattern: str | None) -> Texts:
    """An annotation, or a part of it. A pattern alone searches the titles, else the ids."""
    columns = {"sample": dataset.samples, **dataset.sample_annotations}
    name = find_name("column", column or ("title" if "title" in columns else "sample"), columns)
    if not pattern:
        return columns[name]
    try:
        expression = re.compile(pattern, re.IGNORECASE)
    except re.error as error:
        raise SettingError(f"{pattern!r} is not a regular expression: {error}.") from None
    matches = [expression.search(cell or "") for cell in columns[name]]
    if any(columns[name]) and not any(matches):
        seen = format_examples(filter(None, columns[name]), 3)
        raise DataError(f"The pattern {pattern!r} matches no {name}, such as {seen}.")
    return [match and next(filter(None, match.groups()), match[0]) for match in matches]


def _parse_class_list(items: Sequence[object], classes: Collection[str]) -> list[str]:
    return [name for item in items for name in split_list(str(item), classes)]


def normalize_spellings(cells: Texts, notes: list[str]) -> list[str | None]:
    """Values that differ only in case or spaces get their commonest spelling, and 1.0 is 1."""
    spaced = [" ".join(unicodedata.normalize("NFC", cell or "").split()) for cell in cells]
    texts = [match[1] if (match := WHOLE_NUMBER.fullmatch(text)) else text for text in spaced]
    spellings = defaultdict(list)
    for text, _ in sorted(Counter(texts).items(), key=lambda item: (-item[1], item[0])):
        spellings[normalize_text(text)].append(text)
    chosen: dict[str, str] = {}
    for key, (typical, *others) in spellings.items():
        if others and not (GENOTYPE.fullmatch(key) and len(others) + 1 == len(set(texts) - {""})):
            chosen |= dict.fromkeys(others, typical)
            notes.append(f"Read {format_examples(map(repr, others))} as {typical!r}.")
    return [chosen.get(text, text) or None for text in texts]
