"""A run's report depends on that run alone."""

import re

from microsql.warehouse.sql_files import SQL_ROOT, read_directory
from tests.support import ROOT

CHANGEABLE = {"datasets", "samples", "annotations", "features", "models"}
VIEWS = {file.name: file for file in read_directory("views") + read_directory("macros")}


def changeable_tables(file):
    """The tables of data sets and models that a query reads, by way of any views."""
    direct = CHANGEABLE & set(re.findall(r"_store\.(\w+)", file.text))
    own_names = {file.name, *re.findall(r"(\w+) as (?:materialized )?\(", file.text)}
    views = (VIEWS[name] for name in file.words - own_names if name in VIEWS)
    return direct.union(*map(changeable_tables, views))


def test_no_query_about_a_run_reads_what_can_change_after_it():
    assert changeable_tables(VIEWS["expression"])
    of_models = {path.stem for path in (SQL_ROOT / "views" / "models").iterdir()}
    files = [
        view for name, view in VIEWS.items() if "run_id" in view.text and name not in of_models
    ]
    files += read_directory("queries/report") + read_directory("summaries")
    assert [file.name for file in files if changeable_tables(file)] == []


def test_no_part_of_a_report_loads_a_data_set():
    loads = re.compile(r"warehouse\.(datasets|models)|dataset_as_run")
    paths = (ROOT / "microsql" / "report").rglob("*.py")
    # The exception is a gene that the reader names with --example.
    assert [path.name for path in paths if loads.search(path.read_text())] == ["memberships.py"]
