"""The files in format_1 are what release 0.2.0 exported, and answered, for simulated data."""

import hashlib
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from microsql.errors import DataError
from microsql.methods.classifiers.prototypes import knn
from microsql.models.description import Description
from microsql.models.model import TrainedModel
from microsql.models.prediction import NewSamples, predict_samples
from microsql.models.serialization.arrays import unpack_array
from microsql.models.serialization.file import read_model, write_model
from microsql.models.serialization.migration import compute_stored_checksum, migrate_model
from microsql.models.training import train_model
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.frames import append_frame
from microsql.warehouse.models import load_current_model, save_model
from tests.support import simulate_dataset, store

OLD = Path(__file__).with_name("format_1")
ANSWERS = pl.read_csv(OLD / "answers.csv").partition_by("model", as_dict=True)
PATIENTS = replace(
    simulate_dataset((12, 11), 300),
    samples=tuple(f"patient-{i}" for i in range(23)),
    groups=tuple(f"family-{i}" for i in range(23)),
)


def content(path):
    return msgspec.msgpack.decode(path.read_bytes().partition(b"\n")[2])


def assert_old_answers(model, name):
    expected = ANSWERS[name,]
    x = pl.read_csv(OLD / f"new_{expected['scale'][0]}.csv").drop("class").to_numpy()
    answers = predict_samples(model, NewSamples.from_values(x))
    assert [{0: "a", 1: "b"}.get(k) for k in answers.predicted_class] == expected[
        "predicted"
    ].to_list()
    assert_allclose(answers.probabilities[:, 1], expected["p_b"], atol=1e-5)


@pytest.mark.parametrize("name", [name for (name,) in ANSWERS])
def test_a_file_of_format_1_answers_as_it_did_and_can_be_exported_again(name, tmp_path):
    _, model = read_model(OLD / f"{name}.model")
    assert_old_answers(model, name)
    write_model(tmp_path / "again", name, model.drop_samples())
    assert_old_answers(read_model(tmp_path / "again")[1], name)


def test_a_stored_model_of_format_1_keeps_its_rule_and_equals_its_file(warehouse):
    found = content(OLD / "plog.model")
    arrays = {key: unpack_array(*array) for key, array in found["arrays"].items()}
    old = TrainedModel(msgspec.convert(found["description"], Description), arrays)
    file = WarehouseFile(warehouse.path)
    with file.open_for_writing() as connection:
        save_model(connection, "plog", migrate_model(old, 1))
        connection.execute("delete from _store.models_arrays").fetchall()
        rows = [("plog", key, *array) for key, array in found["arrays"].items()]
        columns = ["model", "key", "dtype", "shape", "data"]
        append_frame(connection, "models_arrays", pl.DataFrame(rows, columns, orient="row"))
        update = (
            "update _store.models set format = 1, n_samples = null, details = null, checksum = ?"
        )
        connection.execute(update, [compute_stored_checksum(old, 1)]).fetchall()
    assert_old_answers(load_current_model(file, "plog"), "plog")
    assert warehouse.models()["n_samples"].item() == 18
    assert warehouse.import_model(OLD / "plog.model").outcome == "unchanged"


@pytest.mark.parametrize("name", ["auto", "knn", "nbc", "svmls", "tuned_svm", "vote"])
def test_no_array_of_an_unsealed_file_can_be_cut_short_or_spoilt(name, tmp_path):
    found = content(OLD / f"{name}.model")
    for key, (dtype, shape, data) in found["arrays"].items():
        array = unpack_array(dtype, shape, data)
        # Nothing reads these, or their length is free.
        if key.endswith(("score_rms", "scales", "landmarks", "needed")) or "chosen_" in key:
            continue
        edits = [array[..., :-1]] if array.ndim else []
        if array.dtype.kind == "f" and not key.endswith(("magnitude", "peaks")):
            edits.append(array * np.nan)
        for edit in edits:
            arrays = found["arrays"] | {key: (dtype, np.shape(edit), edit.tobytes())}
            body = msgspec.msgpack.encode(found | {"arrays": arrays})
            line = f"microsql model 1 {hashlib.sha256(body).hexdigest()}\n"
            (tmp_path / "edited").write_bytes(line.encode() + body)
            with pytest.raises(DataError):
                read_model(tmp_path / "edited")


def test_a_change_to_any_array_is_refused(tmp_path):
    model = train_model(PATIENTS, "patients", "auto")
    for key, array in model.arrays.items():
        edited = array.copy()
        edited.flat[:1] = edited.flat[:1] == 0
        if not edited.size:
            continue
        write_model(tmp_path / "edited", "m", replace(model, arrays=model.arrays | {key: edited}))
        with pytest.raises(DataError, match="edited"):
            read_model(tmp_path / "edited")


def test_an_exported_model_has_no_sample_and_still_recognises_each(warehouse, tmp_path, caplog):
    store(warehouse, "patients", PATIENTS)
    warehouse.train("patients", name="m")
    warehouse.export_model("m", tmp_path / "m.model")
    assert not caplog.records
    data = (tmp_path / "m.model").read_bytes()
    assert b"patient-" not in data
    assert b"family-" not in data
    assert not any(value.tobytes() in data for value in PATIENTS.values[:, 0])
    warehouse.import_model(tmp_path / "m.model", name="sent")
    assert warehouse.sql("from model_samples where model = 'sent'").is_empty()
    assert warehouse.sql("select distinct n_samples, checksum from models").shape == (1, 2)
    new = np.vstack([PATIENTS.values[:3].round(1), simulate_dataset((5, 5), 300, seed=1).values])
    frame = pl.DataFrame(new, PATIENTS.features)
    assert list(warehouse.predict("sent", frame).seen) == ["s001", "s002", "s003"]
    warehouse.export_model("m", tmp_path / "whole.model", with_samples=True)
    assert b"patient-7" in (tmp_path / "whole.model").read_bytes()


@pytest.mark.parametrize("method", ["auto", "lda", "linsvm", "knn", "svmls", "vote([knn, lda])"])
def test_a_method_that_keeps_samples_is_known_to(method):
    model = train_model(PATIENTS, "patients", method)
    has_rows = any(23 in array.shape for key, array in model.arrays.items() if key[:4] == "fit/")
    assert bool(model.pipeline.list_steps_holding_samples(model.fit)) == has_rows


def test_export_says_that_knn_keeps_samples_and_a_changed_library_is_noticed(
    warehouse, tmp_path, caplog, monkeypatch
):
    store(warehouse, "patients", PATIENTS)
    warehouse.train("patients", name="m", method="knn")
    warehouse.export_model("m", tmp_path / "m.model")
    assert "training samples' values" in caplog.text
    distances = knn.compute_squared_distances
    monkeypatch.setattr(knn, "compute_squared_distances", lambda a, b: 1 / distances(a, b))
    with pytest.raises(DataError, match="same answers"):
        warehouse.predict("m", dataset="patients")
