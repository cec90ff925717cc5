"""Each study's CPU time and peak memory as the matrix, and then the run's length, grow.

The data are simulated, in two classes. Each study is cut to a few replicates or folds, and runs
in a process of its own on one worker. `--large` tries 1,000 x 60,000, which takes some minutes.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import microsql
from microsql.cli.common import parse_key_values
from microsql.data.dataset import Dataset
from microsql.studies.presets import prepare_study
from tests.processes import ROOT

SHAPES = [(100, 6_000), (100, 60_000)]
LARGE = (1_000, 60_000)
STUDIES = {
    "roc": "replicates=2 fractions=0.3 gene_counts=10,20",
    "roc-paper": "replicates=2 fractions=0.3 gene_counts=10,20",
    "ensemble": "folds=2 repeats=1",
    "evaluate": "folds=2 repeats=1 permutations=10 curve_tests=2",
}
# The cheapest classifier, so that rows come fast.
LONG_RUN = "--method knn --set replicates={replicates} --set max_genes=100"
LAST_RUNS_ROWS = "select count(*) from roc_replicates group by run_id order by run_id desc limit 1"
SIMULATE = """
import sys
import numpy as np
import microsql
n, p = map(int, sys.argv[2:])
values = np.random.default_rng(0).normal(8, 1, (n, p))
values[::2, :50] += 0.5
microsql.open(sys.argv[1]).ingest(values, name="data", labels=["ab"[i % 2] for i in range(n)])
"""


def make_blank_dataset(n: int, p: int) -> Dataset:
    """Enough to plan with. A real matrix here would count in the peak memory of children."""
    names = tuple(map(str, range(max(n, p))))
    return Dataset(np.broadcast_to(8.0, (n, p)), names[:n], names[:p], tuple("ab" * (n // 2)))


def measure_process(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak GB of a Python process."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def run(path: Path, study: str, options: list[str]) -> tuple[float, float]:
    arguments = ("run", study, "--dataset", "data", "--workers", 1, "--again", *options)
    return measure_process("cli.py", "--db", path, *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only", nargs="*", default=[*STUDIES, "length"])
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        print("| job | samples x genes | CPU seconds | estimate | peak GB |\n|---|---|---|---|---|")
        for n, p in [LARGE] if options.large else SHAPES:
            path = Path(directory, f"{n}x{p}.duckdb")
            seconds, memory = measure_process("-c", SIMULATE, path, n, p)
            print(f"| ingest | {n:,} x {p:,} | {seconds:.1f} | | {memory:.2f} |", flush=True)
            for study in (name for name in STUDIES if name in options.only):
                pairs = STUDIES[study].split()
                settings = [f"--set={pair}" for pair in pairs]
                if (n, p) == SHAPES[0]:
                    run(path, study, settings)  # Compiles.
                seconds, memory = run(path, study, settings)
                planned, _ = prepare_study(study, (), (), parse_key_values(pairs, "--set"), 0)
                blank = planned.take_inputs({"data": make_blank_dataset(n, p)})["data"]
                estimate = sum(task.cost for task in planned.plan("data", blank))
                figures = f"{seconds:.1f} | {estimate:.1f} | {memory:.2f}"
                print(f"| `{study}` | {n:,} x {p:,} | {figures} |", flush=True)
        if "length" in options.only:
            print("\n| rows of `roc-paper` | CPU seconds | peak GB |\n|---|---|---|")
            path = Path(directory, "length.duckdb")
            measure_process("-c", SIMULATE, path, 20, 200)
            for replicates in (400, 1_600):
                seconds, memory = run(
                    path, "roc-paper", LONG_RUN.format(replicates=replicates).split()
                )
                rows = microsql.open(path).sql(LAST_RUNS_ROWS).item()
                print(f"| {rows:,} | {seconds:.1f} | {memory:.2f} |")


if __name__ == "__main__":
    main()
