"""Ingest beside each format's usual reader, alone and followed by a write to DuckDB.

The values are simulated, with four decimals, and no line repeats.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import microsql
from benchmarks.peers import ingest as peers
from microsql.blocks import split_into_blocks
from microsql.formats import read_dataset

CLI = Path(__file__).parent.parent / "cli.py"
SHAPE, LARGE = (100, 55_000), (1000, 60_000)
# A workbook of the full shape takes a minute to write.
WORKBOOK_FEATURES = 5000


def write_table(directory: Path, n_samples: int, n_features: int, samples_in: str) -> list[Path]:
    """The table and its sheet. In blocks, as a child process inherits this one's peak memory."""
    samples = [f"GSM{n}" for n in range(n_samples)]
    classes = ["ab"[n % 2] for n in range(n_samples)]
    pl.DataFrame({"sample": samples, "class": classes}).write_csv(directory / "sheet.csv")
    if samples_in == "files":
        return [write_counts(directory / "counts", samples, n_features), directory / "sheet.csv"]
    features = [f"{n}_at" for n in range(n_features)]
    rows, header = (samples, features) if samples_in == "rows" else (features, samples)
    random = np.random.default_rng(0)
    with (directory / "values.csv").open("w") as file:
        file.write(",".join(["id", *header]) + "\n")
        for names in (rows[block] for block in split_into_blocks(len(rows), len(header))):
            cells = pl.Series(random.normal(8, 2, len(names) * len(header)).round(4))
            lines = cells.cast(pl.String).reshape((-1, len(header))).arr.join(",")
            file.writelines(pl.Series(names) + "," + lines + "\n")
    return [directory / "values.csv", directory / "sheet.csv"]


def write_counts(directory: Path, samples: list[str], n_features: int) -> Path:
    """A file for each sample, as HTSeq writes them."""
    directory.mkdir()
    ids = pl.Series([*(f"ENSG{n:011}" for n in range(n_features)), "__no_feature", "__ambiguous"])
    random = np.random.default_rng(0)
    means = random.normal(3, 2.5, len(ids))
    for sample in samples:
        counts = np.exp(means + random.normal(0, 0.5, len(ids))).astype(np.int64)
        frame = pl.DataFrame({"id": ids, "count": counts})
        frame.write_csv(directory / f"{sample}.txt", separator="\t", include_header=False)
    return directory


def run_process(*arguments: object) -> tuple[float, int, str]:
    """Seconds, peak bytes and output of one Python process."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"Failed: {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, peak, process.communicate()[0]


def time_call(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def compare_commands(tables: list[tuple[int, int, str]]) -> None:
    print("Whole processes, into a new file. Seconds, and in brackets ingest's speed-up:\n")
    print("| table | samples in | ingest | pandas.read_csv | then to DuckDB | peak / matrix |")
    print("|---|---|---|---|---|---|")
    for n_samples, n_features, samples_in in tables:
        with tempfile.TemporaryDirectory() as directory:
            table, sheet = write_table(Path(directory), n_samples, n_features, samples_in)
            ours, peak, _ = run_process(
                CLI, "ingest", table, "--labels", sheet, "--db", f"{directory}/w.duckdb"
            )
            start = time.time()
            stored, _, read_at = run_process(
                "-P", peers.__file__, table, f"{directory}/peer.duckdb", samples_in
            )
        print(
            f"| {n_samples:,} x {n_features:,} | {samples_in} | {ours:.2f} "
            f"| {format_comparison(float(read_at) - start, ours)} | "
            f"{format_comparison(stored, ours)} | {peak / (8 * n_samples * n_features):.1f} |",
            flush=True,
        )


def format_comparison(peer: float, ours: float) -> str:
    return f"{peer:.2f} ({peer / ours:.2f}x)"


def iter_sources(table: Path) -> Iterator[tuple[str, object, str, Callable[[], object]]]:
    """Each format's name and source, and the name and call of its usual reader."""
    import anndata
    import pandas as pd

    def write_text_source(name: str, content: bytes, **options: object) -> tuple:
        path = table.with_name(name)
        path.write_bytes(content)
        return path, "pandas.read_csv", partial(pd.read_csv, path, index_col=0, **options)

    frame = pd.read_csv(table, index_col=0)
    plain = table.read_bytes()
    yield "text", *write_text_source("x.csv", plain)
    yield "text, gzip", *write_text_source("x.csv.gz", gzip.compress(plain, 1))
    gaps = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.2).reset_index()
    written = pl.from_pandas(gaps).write_csv(null_value="NA")
    yield "text, a fifth missing", *write_text_source("gaps.csv", written.encode())
    quoted = pl.read_csv(table).write_csv(separator="\t", quote_style="non_numeric")
    series = f"!Series_title\tx\n!series_matrix_table_begin\n{quoted}!series_matrix_table_end\n"
    yield "GEO series matrix", *write_text_source("geo.txt", series.encode(), sep="\t", comment="!")
    path = table.with_name("x.xlsx")
    pl.read_csv(table, n_rows=WORKBOOK_FEATURES).write_excel(path)
    name = f"xlsx, {WORKBOOK_FEATURES:,} features"
    yield name, path, "polars.read_excel", partial(pl.read_excel, path)
    frame.to_parquet(path := table.with_name("x.parquet"))
    yield "Parquet", path, "pandas.read_parquet", partial(pd.read_parquet, path)
    anndata.AnnData(frame.T).write_h5ad(path := table.with_name("x.h5ad"))
    yield "h5ad", path, "anndata.read_h5ad", partial(anndata.read_h5ad, path)
    yield "pandas frame", frame, "to_parquet", partial(frame.to_parquet, path.with_name("y"))


def store(read: Any, database: Path, table: str) -> None:
    """Stores what one of the usual readers returned."""
    if isinstance(read, pl.DataFrame):
        peers.store(read[:, 0], read[:, 1:].to_numpy(), database, table)
    elif hasattr(read, "var_names"):
        peers.store(read.var_names, read.X.T, database, table)
    else:
        peers.store(read.index, read.to_numpy(), database, table)


def compare_calls(directory: Path) -> None:
    print(f"\nFrom Python, {SHAPE[0]} x {SHAPE[1]:,} with samples in columns, the best of two:\n")
    print("| source | peer | read_dataset | peer | ingest | peer | then to DuckDB |")
    print("|---|---|---|---|---|---|---|")
    table, sheet = write_table(directory, *SHAPE, "columns")
    warehouse = microsql.open(directory / "w.duckdb")
    warehouse.ingest(table, labels=sheet, name="first")
    for number, (name, source, reader_name, reader) in enumerate(iter_sources(table)):
        rounds = []
        for copy in (f"a{number}", f"b{number}"):
            reading, _ = time_call(read_dataset, source, labels=sheet)
            ingesting, _ = time_call(warehouse.ingest, source, labels=sheet, name=copy)
            peer_reading, read = time_call(reader)
            # A frame needs no reading.
            read, before = (source, 0) if read is None else (read, peer_reading)
            peer_storing, _ = time_call(store, read, directory / "peer.duckdb", copy)
            rounds.append((reading, ingesting, peer_reading, before + peer_storing))
        reading, ingesting, peer_reading, peer_ingesting = np.min(rounds, axis=0)
        print(
            f"| {name} | {reader_name} | {reading:.2f} | "
            f"{format_comparison(peer_reading, reading)} | {ingesting:.2f} | "
            f"{format_comparison(peer_reading, ingesting)} | "
            f"{format_comparison(peer_ingesting, ingesting)} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="Leave out the large tables.")
    parser.add_argument("--full", action="store_true", help="Add 1,000 x 60,000 in rows.")
    parser.add_argument(
        "--only", choices=["columns", "files"], help="1,000 x 60,000 alone, so laid out."
    )
    options = parser.parse_args()
    if options.only:
        compare_commands([(*LARGE, options.only)])
        return
    large = [(9000, 4200, "rows"), (*LARGE, "columns"), (*LARGE, "files")] * (not options.small)
    compare_commands(
        [(*SHAPE, "rows"), (*SHAPE, "columns"), *large, *[(*LARGE, "rows")] * options.full]
    )
    with tempfile.TemporaryDirectory() as directory:
        compare_calls(Path(directory))


if __name__ == "__main__":
    main()
