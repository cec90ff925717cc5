"""Made-up clinical sheets and instrument exports, each with a query and its expected result."""

import csv
import shlex

import pytest
from click.testing import CliRunner

from microsql.cli import app
from tests.support import SHARED, needs_shared

DIRECTORY = SHARED / "formats" / "scenarios"
TABLE = DIRECTORY / "expected.tsv"
LINES = TABLE.read_text().splitlines() if TABLE.exists() else []
# Those that go on to a study have faster tests of their own.
CASES = [case for case in csv.DictReader(LINES, delimiter="\t") if "&&" not in case["commands"]]


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_ingest_stores_the_expected_result(case, warehouse, monkeypatch):
    monkeypatch.chdir(DIRECTORY / case["case"])
    arguments = [*shlex.split(case["commands"]), "--db", str(warehouse.path)]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert str(warehouse.sql(case["query"]).item()) == case["expected"]
