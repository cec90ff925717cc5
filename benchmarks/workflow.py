"""From a file to predictions through the command line, beside another checkout.

Each FILE is a table with a column `class`. The five commands run in a row in a new warehouse, and
each is charged its wall time, start-up included. The checkouts take turns, and the least of
`--repeats` timings counts. With `--cold`, every sequence starts from an empty kernel cache.
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import print_row
from benchmarks.timing import measure_seconds
from tests.support import ROOT

COMMANDS = {
    "ingest": "ingest {file} --label class --name data",
    "evaluate": "run evaluate --dataset data",
    "report": "report --out report.html",
    "train": "train --dataset data --name model",
    "predict": "predict model {file}",
}


def time_commands(checkout: Path, file: Path, *, is_cold: bool) -> list[float]:
    with TemporaryDirectory() as directory:
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        environment |= {"NUMBA_CACHE_DIR": directory} if is_cold else {}

        def run_command(template: str) -> None:
            arguments = [word.format(file=file) for word in template.split()]
            command = [sys.executable, checkout / "cli.py", *arguments]
            subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=True)

        return [measure_seconds(partial(run_command, one)) for one in COMMANDS.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--beside", type=Path, required=True, help="a checkout of another release")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--cold", action="store_true")
    options = parser.parse_args()
    checkouts = [ROOT, options.beside.resolve()]
    print_row(["data", "checkout", *COMMANDS, "all", "ratio"], header=True)
    for file in options.files:
        timings = [
            [time_commands(one, file.resolve(), is_cold=options.cold) for one in checkouts]
            for _ in range(options.repeats)
        ]
        least = np.min(timings, axis=0)
        for checkout, seconds in zip(checkouts, least, strict=True):
            figures = [f"{one:.1f}" for one in (*seconds, seconds.sum())]
            print_row([file.name, checkout.name, *figures, f"{seconds.sum() / least[0].sum():.2f}"])


if __name__ == "__main__":
    main()
