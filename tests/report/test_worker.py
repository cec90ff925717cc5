import os
import time
from functools import partial
from operator import truediv

import pytest

from microsql.report.worker import Worker


@pytest.fixture
def worker(monkeypatch):
    monkeypatch.setattr("microsql.report.worker.count_allocated_cores", lambda: 2)
    with Worker(["os"]) as started:
        yield started


def test_last_jobs_run_in_the_second_process(worker, tmp_path):
    marker = tmp_path / "started"
    jobs = [partial(wait_until_exists, marker), marker.touch, os.getpid]
    assert worker.run_jobs(jobs)[-1] != os.getpid()


def wait_until_exists(path, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(0.5)


def test_error_in_a_job_is_raised_by_the_caller(worker):
    with pytest.raises(ZeroDivisionError):
        worker.run_jobs([os.getpid, partial(truediv, 1, 0)])
