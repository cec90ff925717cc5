"""Other processes: a holder of the warehouse, a Dask cluster on loopback, and what they leave."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb

ROOT = Path(__file__).parent.parent
LOOPBACK = "127.0.0.1"
HANG_SECONDS = 180
# These differ between two runs of one command.
CLOCK_COLUMNS = "_at$"

HOLD = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
print("holding", flush=True)
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
"""


def wait_until(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + HANG_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "what was waited for did not happen"
        time.sleep(0.05)
    return value


@contextmanager
def start_process(command, *, env=(), **options):
    """A process that does not outlive the block."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | dict(env)
    arguments = [str(argument) for argument in command]
    with subprocess.Popen(arguments, env=environment, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def open_in_other_process(path, *, read_only=False):
    """Plain DuckDB in another process, with the file open as an idle shell has it."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    while True:
        with start_process([sys.executable, "-c", HOLD, path, read_only], **pipes) as process:
            if process.stdout.readline():
                yield process
                return
            # It came during a commit.
            assert "Conflicting lock" in process.stderr.read()


def send_command(holder, query):
    print(query, file=holder.stdin, flush=True)
    return holder.stdout.readline().strip()


def list_views_of_unfinished_runs(path):
    """The views of results that have rows of an unfinished run, and no status to say so."""
    views = """
        select table_name from duckdb_columns()
        where schema_name = 'main' and not internal and not starts_with(table_name, 'run_')
        group by table_name
        having bool_or(column_name = 'run_id') and not bool_or(column_name = 'status')
    """
    unfinished = "run_id in (select run_id from runs where status != 'done')"
    with duckdb.connect(path, read_only=True) as connection:
        return [
            view
            for (view,) in connection.execute(views).fetchall()
            if connection.execute(f"from {view} where {unfinished}").fetchall()
        ]


def hash_tables(path):
    """Each stored table's row count and a hash of its rows, in any order."""
    with duckdb.connect(path, read_only=True) as connection:
        select = "select table_name from duckdb_tables() where schema_name = '_store'"
        columns = f"columns(lambda name: not regexp_matches(name, '{CLOCK_COLUMNS}'))"
        return {
            table: connection.execute(
                f"select count(*), sum(hash(*{columns})) from _store.{table}"
            ).fetchall()[0]
            for (table,) in connection.execute(select).fetchall()
        }


def find_closed_port():
    with socket.socket() as unused:
        unused.bind((LOOPBACK, 0))
        return unused.getsockname()[1]


class DaskCluster(ExitStack):
    """A real scheduler, and workers as they are added. Everything listens on loopback only."""

    def __init__(self, directory):
        super().__init__()
        self.directory = Path(directory)
        self.directory.mkdir(exist_ok=True)

    def __enter__(self):
        file = self.directory / "scheduler.json"
        # The scheduler must need only Dask.
        blocked = self.directory / "blocked"
        blocked.mkdir(exist_ok=True)
        for package in ("microsql", "polars", "numba", "duckdb"):
            (blocked / f"{package}.py").write_text("raise ImportError('not on the scheduler')")
        options = ("--port", 0, "--scheduler-file", file)
        self.scheduler = self._start("scheduler", *options, env={"PYTHONPATH": str(blocked)})
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        return self

    def add_worker(self, threads=1, env=()):
        options = ("--nthreads", threads, "--no-nanny", "--local-directory", self.directory)
        return self._start("worker", self.address, *options, env=env)

    def wait_for_workers(self, count):
        wait_until(lambda: self.log().count("Registered to:") >= count)

    def log(self):
        return (self.directory / "dask.log").read_text()

    def _start(self, program, *options, env):
        local = ("--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0")
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options, *local]
        with (self.directory / "dask.log").open("a") as log:
            return self.enter_context(
                start_process(command, env=env, cwd=self.directory, stderr=log)
            )
