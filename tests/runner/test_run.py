import logging
from dataclasses import replace

import pytest

from microsql.errors import SettingError, WarehouseError
from microsql.runner import inputs, recorder
from microsql.runner.workers import TASKS_PER_CORE, TaskError
from microsql.warehouse.datasets import delete_dataset
from microsql.warehouse.file import WarehouseFile
from tests.runner.toy import N_TASKS, ToyStudy
from tests.support import store


def fail_at(toy, task, **options):
    (toy.directory / f"fail {task}").touch()
    with pytest.raises(TaskError, match=f"Task {task} of 'data' failed with IndexError: a bug"):
        toy.run(workers=1, **options)
    (toy.directory / f"fail {task}").unlink()


def test_run_records_its_inputs_and_settings(toy):
    run = toy.run(seed=7, settings={"rows": 2})
    row = toy.warehouse.sql("from runs inner join run_datasets using (run_id)").row(0, named=True)
    assert run.notes == [f"data: {2 * N_TASKS} rows"]
    assert (row["status"], row["seed"], row["tasks_done"]) == ("done", 7, N_TASKS)
    assert row["checksum"] == toy.dataset.checksum
    assert '"rows": 2' in row["settings"]
    assert "numba" in row["libraries"]


def test_finished_run_is_reused_unless_again_is_set(toy):
    assert [toy.run().run_id, toy.run().run_id] == [1, 1]
    assert len(toy.list_started_tasks()) == N_TASKS
    assert toy.run(again=True).run_id == 2


def test_run_reuses_identical_run_that_finished_concurrently(toy):
    def run_twin(share):
        if not toy.list_started_tasks():
            toy.run()

    assert toy.run(progress=run_twin).run_id == 1
    assert len(toy.warehouse.sql("from _store.fold_settings")) == 3 * N_TASKS


def test_task_error_names_the_task_and_keeps_earlier_results(toy):
    fail_at(toy, 4)
    status, done = toy.warehouse.runs().select("status", "tasks_done").row(0)
    assert status == "unfinished"
    assert 4 <= done < N_TASKS
    assert toy.run(workers=5).run_id == 1
    assert [task for task, _ in toy.list_started_tasks()].count(0) == 1
    assert toy.matches_uninterrupted_run(), "Neither resuming nor the workers may change a row."


@pytest.mark.parametrize("change", ["values", "labels", "annotations", "settings", "seed", "code"])
def test_run_is_not_resumed_after_inputs_change(toy, change, monkeypatch, caplog):
    fail_at(toy, 4)
    edits = {
        "values": {"values": toy.dataset.values + 1e-12},
        "labels": {"labels": toy.dataset.labels[::-1]},
        "annotations": {"sample_annotations": {"batch": toy.dataset.labels}},
    }
    with WarehouseFile(toy.warehouse.path).open_for_writing() as connection:
        delete_dataset(connection, "data")
    store(toy.warehouse, "data", replace(toy.dataset, **edits.get(change, {})))
    if change == "code":
        monkeypatch.setattr(inputs, "get_code_versions", lambda: {"source": "other"})
    with caplog.at_level(logging.INFO):
        run = toy.run(seed=int(change == "seed"), settings={"rows": 3 + (change == "settings")})
    assert run.run_id == 2
    assert "the unfinished run 1 has other" in caplog.text


def test_progress_rises_from_the_resumed_fraction_to_one(toy):
    fail_at(toy, 4)
    done, shares = toy.warehouse.runs()["tasks_done"].item(), []
    toy.run(progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == pytest.approx((done / N_TASKS, 1))


def test_run_is_listed_before_its_first_result(toy, monkeypatch):
    monkeypatch.setattr(recorder, "MIN_INTERVAL_SECONDS", 0)
    toy.block_tasks(0)

    def release_once_listed(share):
        if toy.warehouse.runs()["tasks_done"].to_list() == [0]:
            toy.release()

    assert toy.run(progress=release_once_listed).run_id == 1


def test_in_flight_task_count_is_bounded(toy):
    ahead = []
    toy.run(
        settings={"tasks": 60},
        workers=2,
        progress=lambda share: ahead.append(len(toy.list_started_tasks()) - round(60 * share)),
    )
    assert max(ahead) <= 2 * TASKS_PER_CORE


def test_task_count_is_logged_only_for_long_runs(toy, caplog):
    with caplog.at_level(logging.INFO):
        toy.run(workers=2)
        assert "tasks on" not in caplog.text
        toy.run(settings={"cost": 3600}, workers=2)
    assert "8 tasks on 1 data set, on 2 cores." in caplog.text


def test_run_that_is_deleted_meanwhile_stops_and_leaves_no_rows(toy, monkeypatch):
    monkeypatch.setattr(recorder, "BATCH_BYTES", 0)

    def delete(share):
        if share > 0 and len(toy.warehouse.runs()):
            toy.warehouse.delete("run", 1, compact=False)

    with pytest.raises(WarehouseError, match="Run 1 was deleted"):
        toy.run(workers=1, progress=delete)
    assert toy.warehouse.sql("from _store.fold_settings").is_empty()


@pytest.mark.parametrize("workers", [0, -1, 10**6])
def test_impossible_number_of_workers_is_refused(toy, workers):
    with pytest.raises(SettingError, match=f"not {workers}"):
        toy.run(workers=workers)
    assert toy.warehouse.runs().is_empty()


def test_parts_hold_every_row_once_and_keep_equal_keys_together(toy, monkeypatch):
    parts = []

    def finish(self, name, dataset, stored):
        parts.extend(stored.iter_parts("fold_settings", ("method", "fold")))
        return {}

    monkeypatch.setattr(ToyStudy, "finish", finish)
    monkeypatch.setattr("microsql.runner.stored.ROWS_PER_PART", 7)
    toy.run()
    assert len(parts) > 1
    assert sum(map(len, parts)) == 3 * N_TASKS
    assert sum(part["fold"].n_unique() for part in parts) == N_TASKS
