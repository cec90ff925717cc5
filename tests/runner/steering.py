"""Driving the toy study from a test."""

import shutil
import sys
from contextlib import contextmanager
from dataclasses import replace

import microsql
from microsql.runner.run import run_study
from microsql.warehouse.file import WarehouseFile
from tests.processes import hash_tables, start_process, wait_until
from tests.runner.toy import N_TASKS, ToyStudy
from tests.support import simulate_dataset, store


class Toy:
    def __init__(self, warehouse):
        self.warehouse, self.directory = warehouse, warehouse.path.parent
        self.dataset = replace(simulate_dataset(), source=str(self.directory))
        store(warehouse, "data", self.dataset)
        self._before = shutil.copy(warehouse.path, self.directory / "undisturbed.duckdb")

    def run(self, seed=0, settings=(), warehouse=None, **options):
        file = WarehouseFile((warehouse or self.warehouse).path)
        return run_study(file, ToyStudy((), dict(settings), seed), ["data"], **options)

    @contextmanager
    def start(self, *arguments, log="log", **options):
        program = [sys.executable, "-m", "tests.runner.toy", "--db", self.warehouse.path]
        command = [*program, "run", "toy", *arguments]
        with (
            (self.directory / log).open("w") as out,
            start_process(command, stderr=out, **options) as process,
        ):
            yield process

    def log(self):
        return (self.directory / "log").read_text()

    def block_tasks(self, first):
        """Tasks from `first` on do not end until they are released."""
        for task in range(first, N_TASKS):
            (self.directory / f"hold {task}").touch()

    def release(self, before=N_TASKS):
        for task in range(before):
            (self.directory / f"hold {task}").unlink(missing_ok=True)

    def list_started_tasks(self):
        """The task and the process of each computation that has begun."""
        path = self.directory / "begun"
        lines = path.read_text().splitlines() if path.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def wait_until_stored(self, n_tasks):
        select = "select sum(tasks_done) from runs"
        # The file of begun tasks is far cheaper to watch while the process starts.
        wait_until(lambda: len(self.list_started_tasks()) >= n_tasks)
        wait_until(lambda: self.warehouse.sql(select).item() == n_tasks)

    def matches_uninterrupted_run(self, **options):
        self.release()
        self.run(warehouse=microsql.open(self._before), workers=1, **options)
        return hash_tables(self.warehouse.path) == hash_tables(self._before)
