"""What a task costs the coordinator and the scheduler, and how fast results can be committed.

A real scheduler and worker run on loopback. Tasks do no work, but return as many rows as a task
of the paper's ROC grid does, so the figures are those of the plumbing alone.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import microsql
from microsql.analyses.task import Rows, Task
from microsql.runner.inputs import build_run_record
from microsql.runner.recorder import Recorder
from microsql.runner.run import run_study
from microsql.studies.roc import PaperRocStudy
from microsql.warehouse.file import WarehouseFile
from tests.processes import DaskCluster
from tests.support import simulate_dataset, store


class Replay(PaperRocStudy):
    """Each task returns the same rows."""

    n_tasks: int
    rows: Rows

    def plan(self, name, dataset):
        return [Task(name, str(i), 1e-3) for i in range(self.n_tasks)]

    def compute(self, task, dataset):
        return self.rows

    def finish(self, name, dataset, stored):
        return {}


def get_cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def commit_rate(file: WarehouseFile, study: Replay, datasets: dict) -> float:
    """Tasks a second of CPU."""
    tasks = study.plan("data", None)
    recorder = Recorder(file, build_run_record(study, datasets, len(tasks)), datasets)
    start = time.process_time()
    for task in tasks:
        recorder.add([(task, study.rows)])
    recorder.commit_all()
    return len(tasks) / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000)
    n_tasks = parser.parse_args().tasks
    dataset = simulate_dataset((40, 22), n_features=2_000)
    # By this name the workers can import it, which they could not from __main__.
    from benchmarks.cluster import Replay

    real, study = PaperRocStudy(), Replay()
    blocks = real.plan("data", dataset)
    task = blocks[len(blocks) // 2]
    real.compute(task, dataset)
    start = time.process_time()
    study.n_tasks, study.rows = n_tasks, real.compute(task, dataset)
    task_seconds, n_rows = time.process_time() - start, len(study.rows["roc_replicates"])

    with TemporaryDirectory() as directory, DaskCluster(Path(directory, "dask")) as cluster:
        warehouse = microsql.open(Path(directory, "warehouse.duckdb"))
        store(warehouse, "data", dataset)
        file = WarehouseFile(warehouse.path)
        cluster.add_worker(threads=32)
        cluster.wait_for_workers(1)
        processes = [psutil.Process(), psutil.Process(cluster.scheduler.pid)]

        def measure_run_cpu(count: int) -> np.ndarray:
            study.n_tasks, before = count, np.array([get_cpu_seconds(one) for one in processes])
            study.seed += 1
            run_study(file, study, ["data"], scheduler=cluster.address)
            return np.array([get_cpu_seconds(one) for one in processes]) - before

        measure_run_cpu(1)
        fixed = measure_run_cpu(1)
        coordinator, scheduler = (measure_run_cpu(n_tasks + 1) - fixed) / n_tasks
        study.seed += 1
        rate = commit_rate(file, study, {"data": dataset})

    print("| | |\n|---|---|")
    print(f"| a real task | {task_seconds:.2f} s, {n_rows:,} rows |")
    print(f"| coordinator, with commits | {coordinator * 1e3:.1f} ms a task |")
    print(f"| scheduler | {scheduler * 1e3:.1f} ms a task |")
    print(f"| committing alone | {rate:,.0f} tasks, {rate * n_rows:,.0f} rows a second |")
    print(f"| cores fed, at most | {task_seconds / max(coordinator, scheduler):,.0f} |")


if __name__ == "__main__":
    main()
