"""Kill -9 and Ctrl-C at random moments of ingest, each study, train, a migration and delete.

After each, the warehouse must open, show nothing half written, and end up with exactly the rows
of an undisturbed command once that command is repeated. Writing is a small part of a command's
time, so every second kill waits from its random moment until a file next changes.
The data are tiny, and runs commit far more often than usual. It takes about ten minutes.
"""

import argparse
import lzma
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from tests.processes import ROOT, hash_tables, list_views_of_unfinished_runs, start_process
from tests.support import simulate_dataset
from tests.warehouse.make_sample import SAMPLES

COMMITTING_OFTEN = """
from microsql.cli import main
from microsql.runner import recorder
recorder.MIN_INTERVAL_SECONDS = recorder.MAX_INTERVAL_SECONDS = 0.05
main()
"""
PROGRAM = [sys.executable, "-c", COMMITTING_OFTEN]
WRITE_SECONDS = 0.05
ROC = "--dataset a --set replicates=3 --set fractions=0.3,0.6 --method knn --method lda"
QUICK = "--set folds=3 --set repeats=1 --set permutations=20 --set curve_tests=4 --set genes=5,20"
STUDIES = {
    "roc": f"roc {ROC}",
    "ensemble": "ensemble --dataset a --set folds=4 --method fi --method npe",
    "evaluate": f"evaluate --dataset a {QUICK}",
    "evaluate with covariates": f"evaluate --dataset a --set covariates=age {QUICK}",
    "evaluate with follow-up": f"evaluate --dataset followed {QUICK}",
    "validate": "validate --dataset a --dataset b",
}


@dataclass(frozen=True)
class Case:
    name: str
    command: list
    start: Path | None
    """The warehouse before the command."""

    def prepare(self, directory: Path) -> Path:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        path = directory / "warehouse.duckdb"
        return shutil.copy(self.start, path) if self.start else path

    def run(self, path: Path) -> float:
        start = time.monotonic()
        result = subprocess.run([*self.command, "--db", path], capture_output=True, cwd=ROOT)
        assert result.returncode == 0, result.stderr
        return time.monotonic() - start


def write_cohort(path: Path, seed: int) -> Path:
    cohort, rng = simulate_dataset((20, 20), n_features=200, seed=seed), np.random.default_rng(seed)
    clinic = {
        "sample": [f"{path.stem}{row}" for row in range(40)],
        "class": cohort.labels,
        "age": rng.integers(40, 80, 40),
        "months": rng.exponential(np.where(cohort.codes, 25, 90)).round(1) + 1,
        "died": (rng.random(40) < 0.85).astype(int),
    }
    pl.DataFrame(clinic).hstack(pl.DataFrame(cohort.values, list(cohort.features))).write_csv(path)
    return path


def build_cases(directory: Path) -> list[Case]:
    full, old = directory / "full.duckdb", directory / "old.duckdb"
    a, b = (write_cohort(directory / f"{name}.csv", seed) for seed, name in enumerate("ab"))
    ingest = [*PROGRAM, "ingest", *(f"--annotation={name}" for name in ("age", "months", "died"))]
    follow_up = ["--name=followed", "--time=months", "--event=died", "--horizon=36"]
    for arguments in ([a], [b], [a, *follow_up]):
        Case("", [*ingest, *arguments], None).run(full)
    old.write_bytes(lzma.decompress((SAMPLES / "format-1.xz").read_bytes()))
    return [
        Case("first ingest", [*ingest, a], None),
        *(Case(name, [*PROGRAM, "run", *STUDIES[name].split()], full) for name in STUDIES),
        Case("train", [*PROGRAM, "train", "--dataset=a", "--name=model"], full),
        Case("migration", [*PROGRAM, "runs"], old),
        Case("delete", [*PROGRAM, "delete", "dataset", "b"], full),
    ]


def hash_stored_tables(path: Path | None) -> dict:
    return hash_tables(path) if path and path.exists() else {}


def wait_for_a_write(directory: Path, process: subprocess.Popen) -> None:
    def list_file_times() -> list | None:
        try:
            return [(path, path.stat().st_mtime_ns) for path in directory.iterdir()]
        except FileNotFoundError:
            return None

    before = list_file_times()
    while list_file_times() == before and process.poll() is None:
        time.sleep(0.0005)


def inject_fault(
    case: Case, path: Path, how: signal.Signals, delay: float, aim: bool
) -> float | None:
    """The seconds that the process took to stop, or None if it had already ended."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with start_process([*case.command, "--db", path], **quiet) as process:
        time.sleep(delay)
        if aim:
            wait_for_a_write(path.parent, process)
            # Somewhere inside the write, and not always at its first byte.
            time.sleep(delay % WRITE_SECONDS)
        if process.poll() is not None:
            return None
        sent = time.monotonic()
        process.send_signal(how)
        notes = process.communicate()[1]
        if how == signal.SIGINT and process.returncode == 130:
            assert "Traceback" not in notes, notes
        return time.monotonic() - sent


def try_case(case: Case, directory: Path, kills: int, interrupts: int, rng: random.Random) -> str:
    seconds = case.run(path := case.prepare(directory))
    before, expected = hash_stored_tables(case.start), hash_stored_tables(path)
    states, stops = Counter(), []
    for trial, how in enumerate([signal.SIGKILL] * kills + [signal.SIGINT] * interrupts):
        while True:
            path, delay = case.prepare(directory), rng.uniform(0, seconds)
            if (stop := inject_fault(case, path, how, delay, aim=trial % 2 == 0)) is not None:
                break
            # The timed command was slower, as it is when it compiles.
            seconds = max(delay, seconds / 2)
        found = hash_stored_tables(path)
        state = "before" if found == before else "after" if found == expected else "partly"
        if state == "partly":
            assert case.name in STUDIES, f"{case.name} is half written"
            assert list_views_of_unfinished_runs(path) == []
        # What is already deleted cannot be deleted again.
        if (case.name, state) != ("delete", "after"):
            case.run(path)
        assert hash_stored_tables(path) == expected, f"{case.name} ended with other rows"
        states[state] += 1
        stops += [stop] * (how == signal.SIGINT)
    slowest = f"{max(stops):.2f}" if stops else ""
    counts = " | ".join(str(states[state]) for state in ("before", "partly", "after"))
    return f"| {case.name} | {kills} | {interrupts} | {counts} | {slowest} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=5, help="of each command")
    parser.add_argument("--interrupts", type=int, default=1, help="of each command")
    parser.add_argument("--only", nargs="*", help="commands, as the table names them")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    print("| command | kills | Ctrl-Cs | left as before | partly done | done | slowest Ctrl-C, s |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as name:
        for case in build_cases(Path(name)):
            if not options.only or case.name in options.only:
                row = try_case(case, Path(name, "trial"), options.kills, options.interrupts, rng)
                print(row, flush=True)


if __name__ == "__main__":
    main()
