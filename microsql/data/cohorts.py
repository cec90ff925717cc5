"""Several data sets as one: the same class names, and each source as a batch."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from math import isclose

from microsql.arrays import Floats
from microsql.data.class_pairs import suggest_class_pairs
from microsql.data.clinical import DAYS_PER_UNIT
from microsql.data.common_outcome import require_one_outcome_kind, unify_outcomes
from microsql.data.dataset import Dataset
from microsql.data.ids import normalize_text
from microsql.data.time_units import HORIZON_TOLERANCE, align_follow_up
from microsql.errors import DataError, SettingError, make_unknown_name_error

SOURCE = "source"
HORIZON_CLASS = re.compile(r"(?:no )?event by (\d+(?:\.\d+)?(?:e[+-]\d+)?)")


def map_class_spellings(
    vocabularies: Sequence[Sequence[str]], same: Sequence[str] = ()
) -> dict[str, str]:
    """Each class's name in the first vocabulary that has it.

    Names are one class if they differ only in case or spaces, or if `same` has them as A=B.
    """
    names = list(dict.fromkeys(name for classes in vocabularies for name in classes))
    # Where one data set has both Aa and aa, the case is the meaning.
    is_cased = any(
        len(set(map(normalize_text, classes))) < len(classes) for classes in vocabularies
    )
    key = str if is_cased else normalize_text
    pairs = [_split_class_pair(text, names) for text in same]
    names += [side for pair in pairs for side in pair]
    kinds = {name: key(name) for name in names}
    for pair in pairs:
        joined = {kinds[name] for name in pair}
        kinds = {name: min(joined) if kind in joined else kind for name, kind in kinds.items()}
    firsts = {kind: name for name, kind in reversed(kinds.items())}
    for classes in vocabularies:
        for a, b in combinations(classes, 2):
            if kinds[a] == kinds[b]:
                raise SettingError(
                    f"The same-class pairs {', '.join(same)} join {a!r} and {b!r}, which are two "
                    "classes of one cohort. To join those, use `relabel --merge NEW=CLASS,CLASS`."
                )
    for a, b in combinations(kinds, 2):
        if kinds[a] == kinds[b]:
            _require_same_horizon(a, b)
    return {name: firsts[kind] for name, kind in kinds.items()}


def _require_same_horizon(first: str, second: str) -> None:
    """Classes of two horizons can be the same only if a change of unit explains the numbers."""
    if not ((a := HORIZON_CLASS.fullmatch(first)) and (b := HORIZON_CLASS.fullmatch(second))):
        return
    if not any(
        isclose(float(a[1]) * days_a, float(b[1]) * days_b, rel_tol=HORIZON_TOLERANCE)
        for days_a, days_b in product(DAYS_PER_UNIT.values(), repeat=2)
    ):
        raise SettingError(
            f"{first!r} and {second!r} have different horizons, so they are not the same class. "
            "Give both data sets one horizon with `relabel NAME --horizon TIME`."
        )


def _split_class_pair(text: str, names: Collection[str]) -> list[str]:
    """The two sides of A=B, either of which may hold an equals sign itself."""
    indices = [index for index, character in enumerate(text) if character == "="]
    if not indices:
        raise SettingError(f"Cannot read {text!r}. Name two classes, as in 'ER+=positive'.")
    pairs = [[text[:index].strip(), text[index + 1 :].strip()] for index in indices]
    return max(pairs, key=lambda pair: sum(side in names for side in pair))


def require_known_classes(datasets: Mapping[str, Dataset], same: Sequence[str]) -> None:
    names = {name for dataset in datasets.values() for name in dataset.classes}
    for side in (side for text in same for side in _split_class_pair(text, names)):
        if normalize_text(side) not in map(normalize_text, names):
            raise make_unknown_name_error("class", side, names)


def rename_classes(dataset: Dataset, spellings: Mapping[str, str]) -> Dataset:
    if all(spellings[name] == name for name in dataset.classes):
        return dataset
    labels = tuple(label and spellings[label] for label in dataset.labels)
    positive = dataset.positive_class and spellings.get(dataset.positive_class)
    return replace(dataset, labels=labels, positive_class=positive)


def align_class_names(datasets: Mapping[str, Dataset], same: Sequence[str]) -> dict[str, Dataset]:
    """The data sets with one name for each class, and their follow-up in one unit.

    Raises `DataError` if their kinds of outcome or their horizons differ.
    """
    require_one_outcome_kind(datasets)
    datasets = align_follow_up(datasets)
    spellings = map_class_spellings([dataset.classes for dataset in datasets.values()], same)
    return {name: rename_classes(dataset, spellings) for name, dataset in datasets.items()}


def require_shared_classes(datasets: Mapping[str, Dataset], *, as_setting: bool) -> None:
    """Every data set must have two classes of the first. `as_setting` words it for a study."""
    (first_name, first), *others = datasets.items()
    for name, other in others:
        shared = set(first.classes) & set(other.classes)
        if len(shared) >= min(2, len(first.classes), len(other.classes)):
            continue
        pairs, advice = suggest_class_pairs(first.classes, other.classes), ", as in"
        if len(shared) + len(pairs) < min(2, len(first.classes), len(other.classes)):
            advice = f", with a class of {name} for each CLASS"
            pairs = [f"{label}=CLASS" for label in first.classes if label not in shared]
        words = [word for pair in pairs for word in ("--same-class", pair)]
        option = shlex.join(["--set", f"same_class={','.join(pairs)}"] if as_setting else words)
        raise DataError(
            f"The classes of {first_name} ({', '.join(first.classes)}) and {name} "
            f"({', '.join(other.classes)}) do not meet. Say which are the same{advice}: {option}"
        )


def stack_datasets(
    datasets: Mapping[str, Dataset], values: Floats, features: Sequence[str]
) -> Dataset:
    """The data sets' samples in turn, with these `values`. Their own batches stay apart."""
    parts = list(unify_outcomes(datasets).items())
    sources = tuple(name for name, part in parts for _ in part.samples)
    ids = [sample for _, part in parts for sample in part.samples]
    if max(Counter(ids).values()) > 1:
        ids = [f"{source}/{sample}" for source, sample in zip(sources, ids, strict=True)]
    groups = (f"{name}/{unit}" for name, part in parts for unit in part.groups or part.samples)
    batches = (
        f"{name}/{batch}" if batch else name
        for name, part in parts
        for batch in part.batches or [""] * len(part.samples)
    )
    keys = dict.fromkeys(key for _, part in parts for key in part.sample_annotations)
    annotations = {
        key: tuple(
            cell
            for _, part in parts
            for cell in part.sample_annotations.get(key, [None] * len(part.samples))
        )
        for key in keys
    }
    if SOURCE in annotations:
        annotations[f"original {SOURCE}"] = annotations[SOURCE]
    has_one_assay = len({(part.assay, part.is_converted) for _, part in parts}) == 1
    return Dataset(
        values,
        tuple(ids),
        tuple(features),
        tuple(label for _, part in parts for label in part.labels),
        groups=tuple(groups) if any(part.groups for _, part in parts) else None,
        batches=tuple(batches),
        cohorts=sources,
        sample_annotations=annotations | {SOURCE: sources},
        positive_class=next(filter(None, (part.positive_class for _, part in parts)), None),
        follow_up=parts[0][1].follow_up,
        target=parts[0][1].target,
        assay=parts[0][1].assay if has_one_assay else None,
        is_converted=has_one_assay and parts[0][1].is_converted,
    )
