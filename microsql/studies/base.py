"""What the task runner needs from a study."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, ClassVar, Protocol

import polars as pl

from microsql.analyses.task import Rows, Task
from microsql.data.dataset import Dataset
from microsql.errors import DataError, SettingError, make_unknown_name_error
from microsql.methods.core import registry
from microsql.methods.naming import Methods, index_methods_by_name, resolve_all
from microsql.settings import replace_settings

log = logging.getLogger(__name__)


class Stored(Protocol):
    """The rows that one data set's tasks gave, in no fixed order."""

    def __call__(self, table: str, /) -> pl.DataFrame: ...

    def iter_parts(self, table: str, keys: tuple[str, ...]) -> Iterator[pl.DataFrame]:
        """The same rows, a bounded number at a time. Those that agree in `keys` come together."""


class Study(ABC):
    """One preset of an engine, with the user's methods, settings and seed. It must pickle."""

    name: ClassVar[str]
    summary: ClassVar[str]
    """The folder under `sql/summaries` whose queries sum up a finished run."""
    default_settings: ClassVar[Any]
    default_methods: ClassVar[tuple[str, ...]]
    paper_datasets: ClassVar[tuple[str, ...]] = ()
    """What to run on when no data set is named. Empty means every data set in the warehouse."""
    step_defaults: ClassVar[Mapping[str, Mapping[str, object]]] = {}

    def __init__(
        self, methods: Methods = (), changes: Mapping[str, object] = {}, seed: int = 0
    ) -> None:
        """A key of `changes` is a setting of the study, or `STEP.PARAMETER`."""
        own: dict[str, object] = {}
        defaults = {step: dict(values) for step, values in self.step_defaults.items()}
        for key, value in changes.items():
            step, dot, parameter = key.partition(".")
            if not dot:
                own[key] = value
            elif step in registry.get_steps():
                replace_settings(registry.get_steps()[step](), {parameter: value}, step)
                defaults.setdefault(step, {})[parameter] = value
            else:
                raise make_unknown_name_error("step", step, registry.get_steps())
        self.settings = replace_settings(self.default_settings, own, self.name)
        self.methods = resolve_all(index_methods_by_name(methods) or self.default_methods, defaults)
        self.seed = seed
        self._step_changes = {key: value for key, value in changes.items() if key not in own}

    def check_step_changes(self) -> None:
        """A `STEP.PARAMETER` that reaches no method must not pass in silence."""
        every_step = [step for method in self.methods.values() for step in method.list_steps()]
        for key, value in self._step_changes.items():
            name, _, parameter = key.partition(".")
            steps = [step for step in every_step if step.name == name]
            if not steps:
                log.warning("%s has no effect: no method of this run has the step %s.", key, name)
            elif all(replace_settings(step, {parameter: value}, name) != step for step in steps):
                raise SettingError(
                    f"{key} would have no effect, as this run's methods give their own value. "
                    f"Write it into a method, as in --method '{name}({parameter}={value})'."
                )

    @property
    def optimistic(self) -> bool:
        """Whether anything fitted sees test labels."""
        return False

    def describe(self) -> dict[str, Any]:
        """Every setting that decides the result, as plain data."""
        methods = {name: str(pipeline) for name, pipeline in self.methods.items()}
        return asdict(self.settings) | {"methods": methods}

    def take_inputs(self, datasets: Mapping[str, Dataset]) -> dict[str, Dataset]:
        """From the usable samples of each data set to those that `plan` gets and the run records.

        By default a study takes classes alone.
        """
        for name, dataset in datasets.items():
            if dataset.outcome.kind != "class":
                raise DataError(
                    f"The study {self.name} compares classifiers, but {name!r} has a "
                    f"{dataset.outcome.kind} outcome. Use `run evaluate`, or make classes with "
                    "`relabel --label` or `--horizon`."
                )
        return {name: dataset.drop_censored() for name, dataset in datasets.items()}

    @abstractmethod
    def plan(self, name: str, dataset: Dataset) -> Sequence[Task]:
        """The tasks for one data set. Raises, before any work, if it does not suit the study."""

    @abstractmethod
    def compute(self, task: Any, dataset: Dataset) -> Rows:
        """One task's rows. Threads call this at once, and the same task gives the same rows."""

    @abstractmethod
    def finish(self, name: str, dataset: Dataset, stored: Stored) -> Rows:
        """Summaries of one data set."""
