"""One data set's rows of an `evaluate` run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from microsql.outcomes.base import CHANCE_LEVELS
from microsql.report.labels import CLASS_ROOM, shorten_labels
from microsql.report.outcomes import OUTCOMES, OutcomeTerms
from microsql.report.source import Source


class ClassLegend(NamedTuple):
    title: str
    labels: dict[str, str]


@dataclass(frozen=True)
class Evaluation:
    name: str
    source: Source

    def __getitem__(self, view: str) -> pl.DataFrame:
        return self.select(self.source.view(view))

    def read(self, query: str) -> pl.DataFrame:
        return self.select(self.source.read(query))

    def select(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(dataset=self.name).drop("dataset")

    @cached_property
    def input(self) -> dict[str, Any]:
        return self.select(self.source.inputs).row(0, named=True)

    @cached_property
    def headline(self) -> dict[str, Any]:
        return self["evaluation"].row(0, named=True)

    @property
    def kind(self) -> str:
        return self.input["outcome"]

    @property
    def terms(self) -> OutcomeTerms:
        return OUTCOMES[self.kind]

    @cached_property
    def samples(self) -> pl.DataFrame:
        """`sample`, `class` and `order`, as in `Source.outcome_groups`."""
        return self.select(self.source.outcome_groups)

    @property
    def classes(self) -> list[str]:
        """A class's index here decides its colour and marker in every figure."""
        return sorted(set(self.samples["class"]))

    @cached_property
    def class_labels(self) -> dict[str, str]:
        return dict(zip(self.classes, shorten_labels(self.classes, CLASS_ROOM), strict=True))

    @property
    def legend(self) -> ClassLegend:
        [title] = shorten_labels([self.input["target_column"] or "Status"], 1.0)
        return ClassLegend("Class" if self.kind == "class" else title, self.class_labels)

    @cached_property
    def selected_method(self) -> str:
        """What gave the headline's predictions, for a title."""
        counts = self.read("selected_methods")
        if len(counts) == 1:
            return counts["label"][0]
        return f"the method selected in each training set (most often {counts['label'][0]})"

    def get_method_label(self, method: str) -> str:
        return self["method_intervals"].filter(method=method)["label"].item()

    def get_baselines(self) -> dict[str, float | None]:
        """By metric, the value for a prediction without the genes."""
        return {
            "balanced_accuracy": 1 / len(self.classes),
            "accuracy": self.headline["baseline_accuracy"],
            "rmse": self.headline["baseline_rmse"],
        } | CHANCE_LEVELS
