import subprocess
import sys

import polars as pl
import pytest

from microsql import MicrosqlError, forking
from microsql.estimators import NscClassifier
from tests.support import ROOT, simulate_dataset, store

PROGRAM = """
import multiprocessing, sys, microsql

def count(path):
    return len(microsql.open(path).datasets())

def in_a_forked_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(count, sys.argv[1:]).get(120)

print(in_a_forked_pool(), count(sys.argv[1]))
in_a_forked_pool()
"""


def test_forked_process_works_before_any_use_and_names_the_remedy_after(warehouse):
    store(warehouse, "data", simulate_dataset())
    command = [sys.executable, "-c", PROGRAM, warehouse.path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "1 1\n"
    assert 'get_context("spawn")' in done.stderr.splitlines()[-1]


def test_forked_estimator_takes_arrays_and_refuses_the_frames_that_would_hang(monkeypatch):
    monkeypatch.setattr(forking, "_owner_pid", -1)
    data = simulate_dataset()
    fitted, frame = NscClassifier().fit(data.values, data.labels), pl.DataFrame(data.values)
    for call in (lambda: fitted.predict(frame), lambda: fitted.fit(frame, data.labels)):
        with pytest.raises(MicrosqlError, match="spawn"):
            call()
