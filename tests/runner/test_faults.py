"""Real processes that are killed, interrupted, locked out or short of disk."""

import resource
import signal
from contextlib import ExitStack

import pytest

from tests.processes import HANG_SECONDS, open_in_other_process, send_command, wait_until
from tests.runner.toy import N_TASKS


def list_spooled_batches(toy):
    return sorted(toy.directory.glob("*.spool/*.zip"))


def test_killed_run_resumes_without_repeating_what_it_committed(toy):
    toy.block_tasks(5)
    with toy.start("--workers", 1) as process:
        toy.wait_until_stored(5)
        process.kill()
    assert toy.warehouse.runs()["status"].to_list() == ["unfinished"]
    toy.release()
    toy.run(workers=1)
    assert [task for task, _ in toy.list_started_tasks()] == [0, 1, 2, 3, 4, 5, 5, 6, 7]
    assert toy.matches_uninterrupted_run()


def test_ctrl_c_does_not_wait_for_a_task_and_says_how_to_resume(toy):
    toy.block_tasks(3)
    with toy.start("--workers", 1) as process:
        toy.wait_until_stored(3)
        process.send_signal(signal.SIGINT)
        assert process.wait(HANG_SECONDS) == 130
    assert "Run the same command again to resume." in toy.log()
    assert "Traceback" not in toy.log()


def test_run_spools_while_the_file_is_locked_and_commits_after_release(toy):
    toy.block_tasks(2)
    with toy.start("--workers", 1) as process:
        toy.wait_until_stored(2)
        with open_in_other_process(toy.warehouse.path) as shell:
            assert (
                send_command(shell, "select status, tasks_done from runs") == "[('unfinished', 2)]"
            )
            toy.release()
            wait_until(lambda: "Waiting for" in toy.log())
            assert f"(PID {shell.pid}). The run goes on" in toy.log()
            assert len(toy.list_started_tasks()) == N_TASKS
            assert list_spooled_batches(toy)
        assert process.wait(HANG_SECONDS) == 0
    assert not list(toy.directory.glob("*.spool"))
    assert toy.matches_uninterrupted_run()


def test_spool_survives_sigkill_and_corrupt_batch_is_recomputed(toy, caplog):
    toy.block_tasks(1)
    with (
        open_in_other_process(toy.warehouse.path, read_only=True),
        toy.start("--workers", 1) as process,
    ):
        [first] = wait_until(lambda: list_spooled_batches(toy))
        toy.release()
        wait_until(lambda: "Waiting for" in toy.log())
        process.kill()
    first.write_bytes(first.read_bytes()[:-30])
    toy.run()
    assert "is damaged" in caplog.text
    assert [task for task, _ in toy.list_started_tasks()] == [*range(N_TASKS), 0]
    assert toy.matches_uninterrupted_run()


def test_concurrent_runs_finish_and_duplicate_run_stores_rows_once(toy):
    toy.block_tasks(0)
    with ExitStack() as stack:
        processes = [
            stack.enter_context(toy.start("--workers", 1, "--seed", seed, log=f"log {i}"))
            for i, seed in enumerate([0, 0, 1])
        ]
        wait_until(lambda: len(toy.list_started_tasks()) == 3)
        toy.release()
        assert [process.wait(HANG_SECONDS) for process in processes] == [0, 0, 0]
    runs = toy.warehouse.sql(
        "select status, tasks_done, note from runs inner join run_notes using (run_id)"
    )
    assert runs.rows() == [("done", N_TASKS, f"{3 * N_TASKS} rows")] * 2


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_full_disk_is_a_clear_error_and_loses_nothing_committed(toy):
    toy.block_tasks(1)
    with toy.start("--workers", 1, "--set", "rows=100000") as process:
        toy.wait_until_stored(1)
        resource.prlimit(
            process.pid, resource.RLIMIT_FSIZE, [toy.warehouse.path.stat().st_size] * 2
        )
        toy.release()
        assert process.wait(HANG_SECONDS) == 1
    assert "The disk is full" in toy.log()
    assert "Traceback" not in toy.log()
    status, done = toy.warehouse.runs().select("status", "tasks_done").row(0)
    assert status == "unfinished"
    assert done >= 1
    assert len(toy.warehouse.sql("select value from _store.fold_settings")) == done * 100_000
    toy.run(settings={"rows": 100_000})
    assert toy.matches_uninterrupted_run(settings={"rows": 100_000})
