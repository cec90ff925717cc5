"""A warehouse of format 1 at its first use by this release."""

import json
import lzma
import os
import signal
import subprocess
import sys

import pytest

from microsql.errors import WarehouseError
from microsql.report.document import read_document
from microsql.warehouse.schema import FORMAT_VERSION
from tests.processes import ROOT, hash_tables, open_in_other_process
from tests.warehouse.make_sample import SAMPLES

ROWS = json.loads((SAMPLES / "format-1.json").read_text())["rows"]
VERSION = "select version from _store.format"
# Killed as it begins to commit, or to fold its log into the file.
KILLED_AT = """
import os, signal, sys, duckdb, microsql
step, real = sys.argv[2], duckdb.DuckDBPyConnection.commit

def commit(connection):
    if step == "checkpoint":
        real(connection)
    os.kill(os.getpid(), signal.SIGKILL)

duckdb.DuckDBPyConnection.commit = commit
microsql.open(sys.argv[1]).runs()
"""
AS_A_COLLEAGUE = """
import ctypes, os, sys, microsql
if os.geteuid() == 0:
    # Root gives up its right to ignore a file's mode.
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_int * 2)(0x20080522, 0), (ctypes.c_int * 6)()
    assert libc.capset(header, sets) == 0
print(len(microsql.open(sys.argv[1]).sql("from predictions")))
"""


@pytest.fixture
def old(warehouse):
    warehouse.path.write_bytes(lzma.decompress((SAMPLES / "format-1.xz").read_bytes()))
    return warehouse


@pytest.mark.parametrize("step", ["commit", "checkpoint"])
def test_migration_is_atomic_under_sigkill(old, step):
    before = hash_tables(old.path)
    done = subprocess.run([sys.executable, "-c", KILLED_AT, old.path, step], cwd=ROOT)
    assert done.returncode == -signal.SIGKILL
    assert (hash_tables(old.path) == before) == (step == "commit")
    assert old.sql(VERSION).item() == FORMAT_VERSION
    after = hash_tables(old.path)
    assert after["findings"][0] == before.pop("answers")[0] + before.pop("run_notes")[0]
    assert {table: after[table][0] for table in before} == {
        table: count for table, (count, _) in before.items()
    }


def test_locked_old_warehouse_is_read_from_a_migrated_copy(old):
    before = old.path.read_bytes()
    with open_in_other_process(old.path, read_only=True):
        assert old.sql(VERSION).item() == FORMAT_VERSION
        assert len(old.predict("model", dataset="plain").samples) == 24
        with pytest.raises(WarehouseError, match="locked by"), old._file.open_for_writing(0):
            pass
    assert old.path.read_bytes() == before


@pytest.mark.skipif(os.geteuid() == 0 and sys.platform != "linux", reason="root writes any file")
def test_read_only_old_warehouse_is_readable_and_unchanged(old):
    before = old.path.read_bytes()
    old.path.chmod(0o444)
    printed = subprocess.check_output([sys.executable, "-c", AS_A_COLLEAGUE, old.path], cwd=ROOT)
    assert int(printed) == ROWS["predictions"]
    assert old.path.read_bytes() == before


def test_methods_paragraph_of_old_evaluation_describes_the_old_protocol(old):
    text = " ".join(
        part
        for section in read_document(old._file, 7, None).sections
        for part in section.parts
        if isinstance(part, str)
    )
    assert "up to 3 folds; repeats: 2" in text
    assert "m = 20 permutations of the labels, each with new folds" in text
    assert "calibrated" not in text
