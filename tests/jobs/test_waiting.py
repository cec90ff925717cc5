from contextlib import ExitStack
from unittest.mock import Mock

from microsql.jobs.train import training
from tests.processes import open_in_other_process
from tests.support import simulate_dataset, store


def test_trained_model_is_stored_after_lock_is_released(warehouse, monkeypatch):
    store(warehouse, "data", simulate_dataset())
    fit, hours = training.train_model, []

    def fit_and_open_a_shell(*arguments, **options):
        shell.enter_context(open_in_other_process(warehouse.path))
        return fit(*arguments, **options)

    def advance_clock(seconds):
        hours.append(1)
        if len(hours) == 3:
            shell.close()

    clock = Mock(monotonic=lambda: 3600 * len(hours), sleep=advance_clock)
    monkeypatch.setattr("microsql.warehouse.connections.time", clock)
    monkeypatch.setattr(training, "train_model", fit_and_open_a_shell)
    with ExitStack() as shell:
        assert warehouse.train("data", name="model", method="knn").outcome == "added"
    assert len(hours) == 3
