"""Cross-validation of the papers' methods: all on the same folds, with nothing fitted on a test."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from microsql.analyses.context import SECONDS_PER_VALUE
from microsql.analyses.task import Rows, Task
from microsql.data.dataset import Dataset
from microsql.findings import Finding
from microsql.messages import tabulate_findings
from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.core.pipeline import Pipeline
from microsql.resampling.engine import get_full_training
from microsql.resampling.rows import check_fits, compute_fold_rows
from microsql.resampling.splitters.folds import Folds, FoldSettings, require_two_folds
from microsql.studies.base import Stored, Study

SHORTEST_TASK_SECONDS = 0.25


@dataclass(frozen=True)
class FoldTask(Task):
    fold_keys: tuple[tuple[int, int], ...]
    """The repeat and number of each fold."""
    methods: tuple[str, ...]


class CrossValidationStudy(Study):
    default_settings: ClassVar[Any] = FoldSettings()
    pools_auc: ClassVar[bool] = False
    """Whether the AUC is that of a repeat's pooled scores, and not the mean over its folds."""

    def describe(self) -> dict[str, Any]:
        averaging = "pooled" if self.pools_auc else "per fold"
        return super().describe() | {"auc": "none" if self.settings.leave_one_out else averaging}

    def folds(self, dataset: Dataset) -> Folds:
        key = ("folds", self.settings, self.seed)
        return get_full_training(dataset).source.shared(
            key, lambda: self.settings.create_folds(dataset.design, self.seed)
        )

    def group_methods(self, dataset: Dataset) -> Iterable[tuple[tuple[str, ...], float]]:
        """The methods that share one task of each fold, with the task's rough seconds."""
        return [(tuple(self.methods), SECONDS_PER_VALUE * dataset.values.size * len(self.methods))]

    def build_pipelines(self, dataset: Dataset) -> Mapping[str, Pipeline]:
        """The methods as they are run on this data set: prepared as far as it needs."""
        data, options = (
            get_full_training(dataset),
            PipelineOptions("minimal", postprocessing="none"),
        )
        return {name: build_pipeline(one, data, options) for name, one in self.methods.items()}

    def plan(self, name: str, dataset: Dataset) -> Sequence[Task]:
        require_two_folds(name, dataset)
        keys, tasks = tuple(self.folds(dataset)), []
        for i, (names, cost) in enumerate(self.group_methods(dataset)):
            size = math.ceil(SHORTEST_TASK_SECONDS / cost)
            for start in range(0, len(keys), size):
                block = keys[start : start + size]
                tasks.append(FoldTask(name, f"folds/{i}/{start}", cost * len(block), block, names))
        return tasks

    def compute(self, task: Any, dataset: Dataset) -> Rows:
        pipelines, folds = self.build_pipelines(dataset), self.folds(dataset)
        methods = {name: pipelines[name] for name in task.methods}
        return compute_fold_rows(methods, dataset, {key: folds[key] for key in task.fold_keys})

    def finish(self, name: str, dataset: Dataset, stored: Stored) -> Rows:
        findings = check_fits(*map(stored, ("fold_scores", "fold_reductions", "fold_settings")))
        return {"findings": tabulate_findings([*findings, *self.check_data(dataset)])}

    def check_data(self, dataset: Dataset) -> list[Finding]:
        return self.settings.check_folds(dataset)
