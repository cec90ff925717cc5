import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import microsql
from microsql.errors import DataError, SettingError, WarehouseError
from microsql.methods.classifiers.prototypes import knn
from microsql.methods.core import registry
from microsql.methods.core.steps import Classifier
from microsql.models.serialization import file as model_file
from microsql.models.training import train_model
from microsql.warehouse.file import WarehouseFile
from microsql.warehouse.models import TABLES, delete_model
from tests.support import run_cli, simulate_dataset, store

CLASSIFIERS = [
    name
    for name, step in registry.get_steps().items()
    if issubclass(step, Classifier) and not step.reads_annotations
]
QUICK = {name: f"{name}(layouts=2)" for name in ("lbp", "lpq", "lqp")}
TRANSFORMS = ["fisher(5)+fuzzify+knn", "npe", "lle", "liu2", "vote([sum_rule([lda, nbc]), knn])"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("home") / "home.duckdb")
    store(warehouse, "old", simulate_dataset((8, 8, 8), shift=3))
    store(warehouse, "new", simulate_dataset((4, 4, 4), shift=3, seed=1))
    warehouse.train("old", name="m", method="knn")
    return warehouse


@pytest.fixture
def exported(home, tmp_path):
    home.export_model("m", tmp_path / "m.model")
    return tmp_path / "m.model"


@pytest.mark.parametrize("method", [QUICK.get(name, name) for name in CLASSIFIERS] + TRANSFORMS)
def test_every_method_survives_a_file_and_gives_probabilities(method, tmp_path):
    model = train_model(simulate_dataset((6, 6, 6), shift=3), "old", method)
    model_file.write_model(tmp_path / "file", "m", model)
    _, copy = model_file.read_model(tmp_path / "file")
    new = simulate_dataset((2, 2, 2), shift=3, seed=1).values
    probabilities = copy.predict_unchecked(new).probabilities
    assert copy.checksum == model.checksum
    np.testing.assert_allclose(probabilities, model.predict_unchecked(new).probabilities, atol=1e-9)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(
        copy.predict_unchecked(new[3:4]).probabilities, probabilities[3:4], atol=1e-5
    )
    unneeded = ~np.isin(np.arange(new.shape[1]), model.needed)
    np.testing.assert_allclose(
        copy.predict_unchecked(new + 9 * unneeded).probabilities, probabilities, atol=1e-9
    )


def test_an_imported_model_predicts_as_at_home(home, exported, warehouse):
    assert warehouse.import_model(exported).outcome == "added"
    assert warehouse.import_model(exported).outcome == "unchanged"
    store(warehouse, "new", simulate_dataset((4, 4, 4), shift=3, seed=1))
    here, there = (place.predict("m", dataset="new").samples for place in (warehouse, home))
    assert here.equals(there)
    assert warehouse.models().select("model", "method", "dataset", "n_needed").rows() == [
        ("m", "knn", "old", 12)
    ]


def test_every_parameter_is_stored_even_of_members(home):
    home.train("old", name="fused", method="sum_rule([fi, knn])")
    steps = home.sql("select steps from models where model = 'fused'").item()
    assert "fisher(genes=450)+tuned_svm(kernels='all'" in steps[-1]
    assert "knn(k=4)" in steps[-1]


def test_a_name_is_overwritten_only_on_request(warehouse):
    store(warehouse, "old", simulate_dataset())
    warehouse.train("old", name="it's; --", method="lda")
    assert warehouse.train("old", name="it's; --", method="lda").outcome == "unchanged"
    with pytest.raises(SettingError, match="--replace"):
        warehouse.train("old", name="it's; --", method="knn")
    assert warehouse.train("old", name="it's; --", method="knn", replace=True).outcome == "replaced"
    assert warehouse.models()["method"].to_list() == ["knn"]
    with WarehouseFile(warehouse.path).open_for_writing() as connection:
        delete_model(connection, "it's; --")
    assert all(warehouse.sql(f"from _store.{table}").is_empty() for table in TABLES)


def test_a_model_does_not_depend_on_the_number_of_cores(warehouse):
    store(warehouse, "old", simulate_dataset((100, 100), 600))
    for cores in (1, 2):
        with threadpool_limits(cores):
            receipt = warehouse.train("old", name="m", method="npe")
    assert receipt.outcome == "unchanged"


def test_export_overwrites_nothing_unasked(home, exported):
    with pytest.raises(SettingError, match="--replace"):
        home.export_model("m", exported)
    with pytest.raises(SettingError, match="warehouse itself"):
        home.export_model("m", home.path, replace=True)
    with pytest.raises(DataError, match="Cannot write"):
        home.export_model("m", exported.parent / "absent" / "file")


def signed(body):
    return f"microsql model 3 {hashlib.sha256(body).hexdigest()}\n".encode() + body


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-100], "damaged or cut short"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "damaged"),
        (lambda data: data.replace(b"model 3", b"model 4", 1), "Upgrade microsql"),
        (lambda data: b"sample,class\n", "not a model"),
        (lambda data: b"", "not a model"),
        (lambda data: signed(b"\x01"), "damaged"),
        (lambda data: signed(data.partition(b"\n")[2].replace(b"needed", b"wanted")), "damaged"),
    ],
)
def test_a_bad_file_is_refused(exported, unwritten, spoil, message):
    exported.write_bytes(spoil(exported.read_bytes()))
    with pytest.raises(DataError, match=message):
        unwritten.import_model(exported)
    assert not unwritten.path.exists()


@pytest.mark.parametrize(
    ("key", "edit"),
    [
        ("fit/classifier/y", lambda y: y + 10**8),
        ("fit/classifier/y", lambda y: y[:, :1]),
        ("fit/classifier/n_classes", lambda n: n + 10**8),
        ("fit/tie_order", lambda order: order + 10**8),
        ("reference/magnitude", lambda magnitude: magnitude[:1]),
    ],
)
def test_an_edited_file_with_a_valid_checksum_never_reaches_a_kernel(exported, key, edit):
    _, model = model_file.read_model(exported)
    edited = replace(model, arrays=model.arrays | {key: edit(model.arrays[key])}).seal()
    model_file.write_model(exported, "m", edited)
    with pytest.raises(DataError, match="damaged"):
        model_file.read_model(exported)


def test_a_file_over_the_limit_is_refused(exported, warehouse, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_BYTE_COUNT", 1000)
    with pytest.raises(DataError, match="over the limit"):
        warehouse.import_model(exported)


def test_a_release_that_scores_differently_refuses_the_model(exported, warehouse, monkeypatch):
    score = knn.NearestNeighbours.score_batch
    monkeypatch.setattr(knn.NearestNeighbours, "score_batch", lambda *given: -score(*given))
    with pytest.raises(DataError, match="same answers"):
        warehouse.import_model(exported)


def test_a_model_that_was_edited_in_the_warehouse_is_refused(warehouse):
    store(warehouse, "old", simulate_dataset(seed=5))
    warehouse.train("old", name="m")
    warehouse.sql("delete from _store.models_features where position = 3")
    with pytest.raises(WarehouseError, match="was changed"):
        warehouse.predict("m", np.zeros((1, 60)))


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (simulate_dataset((10, 1)), "at least 2 samples"),
        (simulate_dataset((4, 4), groups=tuple("aabbcccc")), "too few groups"),
        (replace(simulate_dataset(), values=np.ones((30, 60))), "varies"),
    ],
)
def test_data_that_cannot_give_a_model_are_refused(warehouse, dataset, message):
    store(warehouse, "bad", dataset)
    with pytest.raises(DataError, match=message):
        warehouse.train("bad", name="m")


def test_the_command_line_keeps_its_output_one_table(home):
    result = run_cli(home, "predict", "m", "--dataset", "new", "--format", "json")
    rows = json.loads(result.stdout)
    assert list(rows[0]) == ["sample", "predicted", "p_c0", "p_c1", "p_c2", "class", "status"]
    assert "Validation on new samples (n = 12): accuracy" in result.stderr
