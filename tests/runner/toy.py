"""A study that costs nothing, and that a test steers with files in the data set's `source` folder.

`python -m tests.runner.toy` is the command line with this study added.
"""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from microsql.analyses.task import Task
from microsql.seeds import derive_seed
from microsql.studies.base import Study

N_TASKS = 8
PRESET = "tests.runner.toy:ToyStudy"


@dataclass(frozen=True)
class ToySettings:
    tasks: int = N_TASKS
    rows: int = 3
    cost: float = 0.1


class ToyStudy(Study):
    name = "toy"
    summary = "toy"
    default_settings = ToySettings()
    default_methods = ("knn",)

    def plan(self, name, dataset):
        return [Task(name, str(i), self.settings.cost) for i in range(self.settings.tasks)]

    def compute(self, task, dataset):
        directory = Path(dataset.source)
        with (directory / "begun").open("a") as begun:
            begun.write(f"{task.key} {os.getpid()}\n")
        while (directory / f"hold {task.key}").exists():
            time.sleep(0.02)
        if (directory / f"fail {task.key}").exists():
            raise IndexError("a bug")
        rng = np.random.default_rng(derive_seed(self.seed, task.key))
        values = dataset.values.sum() + rng.random(self.settings.rows)
        keys = {"method": "knn", "repeat": 0, "fold": int(task.key), "setting": "s"}
        return {"fold_settings": pl.DataFrame(keys | {"value": values})}

    def finish(self, name, dataset, stored):
        note = {"position": 1, "code": "row_count", "topic": "note"}
        return {
            "findings": pl.DataFrame([note | {"message": f"{len(stored('fold_settings'))} rows"}])
        }


if __name__ == "__main__":
    from microsql.cli import main
    from microsql.runner import recorder
    from microsql.studies.presets import PRESETS

    PRESETS["toy"] = PRESET
    recorder.MIN_INTERVAL_SECONDS = recorder.MAX_INTERVAL_SECONDS = 0.2
    main()
