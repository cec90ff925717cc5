"""ARFF, C4.5 and Orange files, which declare their columns."""

import unicodedata

from microsql.formats.matrix import Hints
from tests.formats import writers
from tests.formats.writers import make_example_dataset, read_source, save_file


def test_a_declared_class_matches_in_either_unicode_form(tmp_path):
    path, _ = writers.write_c45(tmp_path, make_example_dataset())
    save_file(tmp_path, path.name, unicodedata.normalize("NFD", path.read_text("utf-8")))
    assert read_source(path).dataset.labels == make_example_dataset().labels


def test_a_named_annotation_does_not_become_the_sample_ids(tmp_path):
    path, _ = writers.write_c45(tmp_path, make_example_dataset())
    found = read_source(path, hints=Hints(annotations=["0_at"])).dataset
    assert (found.samples[0], list(found.sample_annotations)) == ("s001", ["0_at", "class"])


def test_an_orange_column_may_list_its_values_as_its_type(tmp_path):
    path, _ = writers.write_orange(tmp_path, make_example_dataset())
    save_file(tmp_path, path.name, path.read_text("utf-8").replace("s\td\t", "s\ttumör normal\t"))
    assert read_source(path).dataset.checksum == make_example_dataset().checksum


def test_classes_called_c_and_t_are_no_orange_types(tmp_path):
    path = save_file(tmp_path, "x.csv", "gene,s1,s2,s3,s4\n,C,C,T,T\ng1,1.5,2,3,4\ng2,5,6,7,8\n")
    assert read_source(path).dataset.labels == tuple("CCTT")


def test_a_path_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    path, _ = writers.write_c45(tmp_path, make_example_dataset())
    assert read_source(f"~/{path.name}").dataset.features == make_example_dataset().features


def test_arff_instance_weights_are_no_values(tmp_path):
    head = "@relation x\n@attribute a real\n@attribute b real\n@attribute c {p,q}\n@data\n"
    found = read_source(
        save_file(tmp_path, "x.arff", head + "1,2,p, {5}\n{1 3, 2 q}, {0.5}\n4,5,q\n")
    )
    assert found.dataset.values.tolist() == [[1, 2], [0, 3], [4, 5]]
    assert found.dataset.labels == tuple("pqq")
    assert "weights of 2" in found.notes[0]
