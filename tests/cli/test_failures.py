import errno
import sys
from unittest.mock import Mock

import pytest

from microsql import cli
from microsql.cli.failures import explain_error
from microsql.errors import DataError
from microsql.example import KHAN_DEMO
from tests.support import limit_file_size


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "not enough memory"),
        (RuntimeError("can't start new thread"), "not enough memory"),
        (ImportError("libarrow.so: failed to map segment from shared object"), "not enough memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
    ],
)
def test_resource_exhaustion_gets_a_message(error, message, monkeypatch, capsys):
    with pytest.raises(SystemExit, match="1"):
        fail_with(error, monkeypatch)
    assert message in capsys.readouterr().err


def test_full_disk_during_decompression_is_reported_as_full_disk(warehouse):
    with limit_file_size(1000), pytest.raises((DataError, OSError)) as caught:
        warehouse.ingest(KHAN_DEMO)
    assert explain_error(caught.value).startswith("A disk is full")


def test_bug_keeps_its_traceback(monkeypatch):
    with pytest.raises(KeyError):
        fail_with(KeyError("a bug"), monkeypatch)


def fail_with(error, monkeypatch):
    monkeypatch.setattr(cli, "app", Mock(side_effect=error))
    monkeypatch.setattr(cli, "show_library_notes", Mock())
    monkeypatch.setattr(sys, "stdout", Mock())
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")
    cli.main()
