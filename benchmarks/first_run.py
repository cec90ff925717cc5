"""The first run after installing, which compiles its kernels. It takes a minute or two."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import microsql
from tests.support import ROOT, simulate_dataset

# Small, so that what is timed is compiling. The kernels are those of the default settings.
STUDIES = {
    "evaluate": {"repeats": 1, "permutations": 20, "curve_tests": 4},
    "roc": {"replicates": 2, "fractions": 0.5, "max_genes": 4},
}


def create_warehouse(path: Path):
    warehouse, data = microsql.open(path), simulate_dataset((30, 30), n_features=1000)
    warehouse.ingest(data.values, labels=data.labels, name="data")
    return warehouse


def record(study: str) -> None:
    """List the kernels that the study calls. The size of their code stands for compile time."""
    from microsql.kernels import precompile

    def get_entry_size(kernel, signature: tuple) -> int:
        key = kernel._cache._index_key(signature, kernel.targetctx.codegen())
        return kernel._cache._cache_file.path(key).stat().st_size

    lists = json.loads(precompile.SIGNATURES_PATH.read_text())
    with TemporaryDirectory() as directory:
        warehouse = create_warehouse(Path(directory, "w.duckdb"))
        warehouse.run(study, settings=STUDIES[study], workers=1)
        methods = json.loads(warehouse.sql("select settings from runs").item())["methods"]
    sizes = {
        precompile.serialize_signature(kernel, signature): get_entry_size(kernel, signature)
        for name, module in list(sys.modules.items())
        if name.startswith("microsql.kernels.")
        for kernel in vars(module).values()
        if hasattr(getattr(kernel, "_cache", None), "has")
        for signature in kernel.signatures
    }
    lists[study] = {"methods": list(methods), "kernels": sorted(sizes, key=sizes.get)[::-1]}
    precompile.SIGNATURES_PATH.write_text(json.dumps(lists, indent=1) + "\n")


def measure_compile_seconds(checkout: Path, study: str) -> tuple[float, float]:
    """Wall and CPU time of a run with no compiled kernels, less those of a second run."""
    settings = [
        word for pair in STUDIES[study].items() for word in ("--set", "{}={}".format(*pair))
    ]
    with TemporaryDirectory() as directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": directory, "PYTHONPATH": str(checkout)}

        def time_run(*arguments: object) -> tuple[float, float]:
            command = [sys.executable, checkout / "cli.py", "--db", "w.duckdb", *arguments]
            start, cpu = time.monotonic(), sum(os.times()[2:4])
            subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=True)
            return time.monotonic() - start, sum(os.times()[2:4]) - cpu

        data = simulate_dataset((30, 30), n_features=1000)
        rows = [["class", *data.features], *zip(data.labels, *data.values.T, strict=True)]
        Path(directory, "data.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
        time_run("ingest", "data.csv")
        first, second = (time_run("run", study, *settings, "--again") for _ in range(2))
    return first[0] - second[0], first[1] - second[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", choices=STUDIES, default="evaluate")
    parser.add_argument("--beside", type=Path, help="a checkout of another release to time too")
    parser.add_argument("--record", action="store_true", help="write the study's list of kernels")
    options = parser.parse_args()
    if options.record:
        record(options.study)
        return
    print("| checkout | compiling, s | CPU, s | share of this one's time |\n|---|---|---|---|")
    ours = None
    for checkout in filter(None, [ROOT, options.beside]):
        wall, cpu = measure_compile_seconds(checkout.resolve(), options.study)
        ours = ours or wall
        print(f"| {checkout.name} | {wall:.1f} | {cpu:.1f} | {wall / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
