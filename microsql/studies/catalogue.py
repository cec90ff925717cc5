"""The registry of methods as a table, with those that most studies need first."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import NamedTuple

from microsql.methods.core import registry
from microsql.methods.core.steps import Predictor, Selector, Step
from microsql.methods.preparation.fuzzify import Fuzzify
from microsql.methods.resolve import resolve
from microsql.methods.selectors.welch import Welch
from microsql.studies.ensemble import EnsembleStudy
from microsql.studies.roc import RocStudy

MAIN, GENERAL, ROC, ENSEMBLE = SECTIONS = (
    "Main methods",
    "General steps",
    "ROC study (Peterson and Coleman 2008)",
    "Ensemble study (Nanni, Brahnam and Lumini 2012)",
)
KINDS = ("transform", "selector", "classifier", "pipeline")
OUTCOMES = ("class", "survival", "continuous")
MAIN_METHODS = {
    "auto": "The default: ridge models on gene subsets of several sizes, weighted on inner folds "
    "(prepare+blend).",
    "enet": "The elastic net: penalised regression that selects its own genes. "
    "enet(l1_ratio=1) is the lasso.",
    "forest": "A random forest, for non-linear effects and interactions.",
    "panel": "A formula that reads a few genes and no others, for an assay such as qPCR, "
    "as in panel(genes=5).",
    "adjusted": "Regression on clinical covariates, plus genes for what they leave unexplained.",
    "cox": "Cox regression on any covariates, plus genes. It also learns from patients who were "
    "censored before a horizon.",
    "tsp": 'Top-scoring pairs: a vote of rules such as "gene A is above gene B".',
}
"""What each is for, in the order of the listing. Other steps are described by their docstrings."""
SHARED_STEPS = ("impute", "fisher")
"""The ensemble study uses them, but they are not particular to its paper."""


class Entry(NamedTuple):
    name: str
    kind: str
    description: str
    parameters: str
    outcomes: str
    section: str


def build_catalogue() -> list[Entry]:
    """Every step and named pipeline: the main methods, then by section, kind and name."""
    sections = _assign_sections()
    entries = [
        Entry(
            name,
            _get_kind(step),
            MAIN_METHODS.get(name) or _get_summary(step),
            ", ".join(f"{field.name}={_format_default(field.default)}" for field in fields(step)),
            _format_outcomes([step]),
            sections.get(name, GENERAL),
        )
        for name, step in registry.get_steps().items()
    ]
    entries += [
        Entry(
            name,
            "pipeline",
            MAIN_METHODS.get(name, notation),
            "",
            _format_outcomes(_list_step_types([name])),
            sections.get(name, GENERAL),
        )
        for name, notation in registry.get_named_pipelines().items()
    ]
    return sorted(entries, key=_get_sort_key)


def _assign_sections() -> dict[str, str]:
    """By name. A later section overrides an earlier one."""
    ensemble = EnsembleStudy.default_methods
    names: dict[str, Iterable[str]] = {
        ENSEMBLE: (*ensemble, *(step.name for step in _list_step_types(ensemble))),
        ROC: (*RocStudy.default_methods, Welch.name, Fuzzify.name),
        GENERAL: SHARED_STEPS,
        MAIN: MAIN_METHODS,
    }
    return {name: section for section, members in names.items() for name in members}


def _list_step_types(methods: Iterable[str]) -> list[type[Step]]:
    return [type(step) for method in methods for step in resolve(method).list_steps()]


def _get_sort_key(entry: Entry) -> tuple[int, int, str]:
    is_main = entry.section == MAIN
    rank = list(MAIN_METHODS).index(entry.name) if is_main else KINDS.index(entry.kind)
    return SECTIONS.index(entry.section), rank, entry.name


def _get_summary(step: type[Step]) -> str:
    return " ".join((inspect.getdoc(step) or "").split("\n\n")[0].split())


def _get_kind(step: type[Step]) -> str:
    kinds = {Selector: "selector", Predictor: "classifier"}
    return next((kind for base, kind in kinds.items() if issubclass(step, base)), "transform")


def _format_outcomes(steps: Sequence[type[Step]]) -> str:
    return ", ".join(
        kind for kind in OUTCOMES if all(kind in step.supported_outcomes for step in steps)
    )


def _format_default(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_format_default, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value)
