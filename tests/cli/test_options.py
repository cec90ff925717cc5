from unittest.mock import create_autospec

import pytest
from click.testing import CliRunner

from microsql.api import Warehouse
from microsql.cli import app


class CalledError(Exception):
    pass


@pytest.mark.parametrize(
    "line",
    [
        "ingest a.csv",
        "relabel a",
        "fetch a",
        "run roc",
        "train --dataset a --name m",
        "predict m",
        "derive-ensemble",
    ],
)
def test_commands_options_are_parameters_of_its_method(line, monkeypatch):
    library, words = create_autospec(Warehouse, instance=True), line.split()
    getattr(library, words[0].replace("-", "_")).side_effect = CalledError
    monkeypatch.setattr("microsql.open", lambda path: library)
    with pytest.raises(CalledError):
        CliRunner().invoke(app, words, catch_exceptions=False)
