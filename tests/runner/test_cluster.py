"""A real scheduler and worker processes on loopback."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import microsql
from microsql.errors import MicrosqlError
from tests.processes import (
    HANG_SECONDS,
    LOOPBACK,
    ROOT,
    DaskCluster,
    find_closed_port,
    hash_tables,
    wait_until,
)

pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    with DaskCluster(tmp_path / "dask") as running:
        yield running


def test_results_equal_local_run_when_workers_are_killed_and_added(toy, cluster):
    first = cluster.add_worker()
    toy.block_tasks(0)
    with ThreadPoolExecutor() as background:
        try:
            run = background.submit(toy.run, scheduler=cluster.address)
            wait_until(lambda: run.done() or toy.list_started_tasks())
            second = cluster.add_worker()
            wait_until(lambda: run.done() or len(toy.list_started_tasks()) == 2)
            first.kill()
        finally:
            toy.release()
        run.result(HANG_SECONDS)
    assert {process for _, process in toy.list_started_tasks()} == {first.pid, second.pid}
    assert cluster.log().count("Starting Worker plugin microsql") == 2
    assert toy.matches_uninterrupted_run()

    local = microsql.open(shutil.copy(toy.warehouse.path, toy.directory / "local.duckdb"))
    study = {"methods": ["knn", "lda"], "settings": {"replicates": 3, "fractions": "0.3,0.5"}}
    local.run("roc", **study)
    toy.warehouse.run("roc", **study, scheduler=cluster.address)
    assert hash_tables(toy.warehouse.path) == hash_tables(local.path)


def test_lost_scheduler_stops_the_run_with_its_results_kept(toy, cluster):
    cluster.add_worker(threads=8)
    toy.block_tasks(2)
    with toy.start("--scheduler", cluster.address) as process:
        toy.wait_until_stored(2)
        cluster.scheduler.kill()
        assert process.wait(HANG_SECONDS) == 1
    assert "scheduler" in toy.log().splitlines()[-1]
    assert "2 of 8 tasks are kept" in toy.log()
    assert "Traceback" not in toy.log(), toy.log()


def test_worker_with_another_version_is_refused_before_any_work(toy, cluster, tmp_path):
    other = shutil.copytree(ROOT / "microsql", tmp_path / "other" / "microsql")
    (other / "version.py").write_text('__version__ = "0.0.1"')
    cluster.add_worker(env={"PYTHONPATH": str(other.parent)})
    cluster.wait_for_workers(1)
    with pytest.raises(MicrosqlError, match=r"another version: its microsql is 0\.0\.1"):
        toy.run(scheduler=cluster.address)
    assert toy.warehouse.runs().is_empty()


@pytest.mark.filterwarnings("ignore:Mismatched versions")
def test_worker_on_another_python_is_named_before_it_gets_code(toy, cluster, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import distributed.versions as versions\n"
        "real = versions.get_system_info()\n"
        "versions.get_system_info = lambda: real | {'python': '3.99.1.final.0'}\n"
    )
    cluster.add_worker(env={"PYTHONPATH": str(tmp_path)})
    cluster.wait_for_workers(1)
    with pytest.raises(MicrosqlError, match=r"worker .* its Python is 3\.99,"):
        toy.run(scheduler=cluster.address)


@pytest.mark.parametrize("address", ["tcp://{host}:{port}", "nonsense://{host}:{port}", ""])
def test_unusable_scheduler_is_an_error_before_any_work(toy, address, monkeypatch):
    monkeypatch.setattr("microsql.runner.cluster.CONNECT_TIMEOUT_SECONDS", 0.2)
    with pytest.raises(MicrosqlError, match="scheduler"):
        toy.run(scheduler=address.format(host=LOOPBACK, port=find_closed_port()))
    assert toy.warehouse.runs().is_empty()
