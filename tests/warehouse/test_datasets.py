"""A matrix is stored in parts, which nothing outside the store can tell."""

import dataclasses

import numpy as np
import pytest

import microsql
from microsql.warehouse import datasets
from microsql.warehouse.file import WarehouseFile
from tests.support import simulate_dataset, store


@pytest.mark.parametrize("samples_per_part", [4, 7, 128])
def test_matrix_round_trips(tmp_path, monkeypatch, samples_per_part):
    plain = simulate_dataset((8, 8), n_features=30)
    plain.values[[3, 15], [0, 29]] = np.nan
    data = dataclasses.replace(plain, feature_annotations={"symbol": plain.features})
    warehouse = microsql.open(tmp_path / "w.duckdb")
    with monkeypatch.context() as patch:
        patch.setattr(datasets, "SAMPLES_PER_PART", samples_per_part)
        store(warehouse, "data", data)
    warehouse.relabel("data", positive=data.classes[0])

    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        loaded = datasets.load_dataset(connection, "data")
    np.testing.assert_array_equal(loaded.values, data.values)
    assert loaded.features == data.features
    wide = warehouse.sql("from expression").pivot("feature", index="sample", values="value")
    rows = [wide["sample"].index_of(sample) for sample in data.samples]
    np.testing.assert_array_equal(wide[rows, list(data.features)].to_numpy(), data.values)
    assert len(warehouse.sql("from features")) == 30
    assert len(warehouse.sql("from feature_annotations")) == 30
