import shutil

import pytest

from microsql.runner import code


@pytest.fixture
def package(tmp_path, monkeypatch):
    ignore = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(code.PACKAGE, tmp_path / "copy", ignore=ignore)
    monkeypatch.setattr(code, "PACKAGE", copy)
    return copy


def compute_digest():
    return code._get_installed_versions.__wrapped__()["source"]


def append_line(path):
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write("\n")


def test_digest_changes_with_every_package_module_or_data_file_that_computes(package):
    initializers = [
        path
        for path in package.glob("*/__init__.py")
        if path.parent.name not in ("api", "cli", "report")
    ]
    others = ["seeds.py", "methods/ensembles/shipped.json", "new_package/table.parquet"]
    digests = {compute_digest()}
    for path in [*initializers, *(package / name for name in others)]:
        append_line(path)
        digests.add(compute_digest())
    assert package / "checks" / "__init__.py" in initializers
    assert len(digests) == 1 + len(initializers) + len(others)


def test_digest_ignores_presentation_code_and_machine_specific_files(package):
    expected = compute_digest()
    for name in ("cli/new.py", "report/new.py", "sql/new.sql", "data/__pycache__/new.pyc"):
        append_line(package / name)
    append_line(package / "data" / ".DS_Store")
    assert compute_digest() == expected
