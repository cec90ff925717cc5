"""What MATLAB and pandas store beside the values."""

import h5py
import numpy as np
import pandas as pd
import pytest

from tests.formats.writers import make_example_dataset, read_source


def test_a_matlab_73_character_array_is_text(tmp_path):
    data = make_example_dataset()
    with h5py.File(tmp_path / "x.mat", "w", userblock_size=512) as file:
        file["expression"] = data.values.T
        for name, texts in (("labels", data.labels), ("genes", data.features)):
            file[name] = np.array([list(map(ord, text.ljust(7))) for text in texts], np.uint16).T
            file[name].attrs["MATLAB_class"] = np.bytes_("char")
    with (tmp_path / "x.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    found = read_source(tmp_path / "x.mat").dataset
    assert (found.labels, found.features) == (data.labels, data.features)


@pytest.mark.parametrize("name", [None, "patient_no"])
def test_a_range_index_in_parquet_gives_the_ids(tmp_path, name):
    data = make_example_dataset()
    ids = pd.RangeIndex(101, 113, 2, name=name)
    pd.DataFrame(data.values, ids, data.features).to_parquet(tmp_path / "x.parquet")
    found = read_source(tmp_path / "x.parquet", dict(zip(ids, data.labels, strict=True))).dataset
    assert (found.samples, found.labels) == (tuple(map(str, ids)), data.labels)
    assert found.features == data.features
