from dataclasses import replace

import numpy as np

from microsql.studies.counts import equalize_depth
from tests.support import simulate_dataset, store


def counts(depths):
    rng = np.random.default_rng(0)
    values = rng.poisson(np.outer(depths, np.exp(rng.normal(2, 1.5, 300))))
    return replace(simulate_dataset((20, 20), 300), values=values.astype(float))


def test_the_ensemble_study_cannot_tell_the_classes_by_their_depth(warehouse):
    store(warehouse, "deeper", counts(np.repeat([1, 5], 20)))
    warehouse.run("ensemble", datasets="deeper", methods=["fi"], settings={"folds": 4})
    assert warehouse.sql("select max(accuracy) from ensemble_scores").item() < 0.7
    assert "downsampled" in " ".join(warehouse.sql("select note from run_notes")["note"])


def test_no_read_is_dropped_where_depth_is_unrelated_to_the_class():
    dataset = counts(np.tile([1, 5], 20))
    assert equalize_depth(dataset) is dataset
