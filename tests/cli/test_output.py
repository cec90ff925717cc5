import json
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner

from microsql.cli import app
from microsql.cli.output import show_frame
from microsql.cli.runs import STUDIES
from microsql.cli.terminal import print_table
from microsql.studies.presets import PRESETS
from tests.processes import start_process
from tests.support import CLI, run_cli

ROW = r"select '=1+1' as a, '-1' as b, '[red]x' || chr(27) as c, [1.5::double] as d, null as e"


@pytest.fixture
def printed(warehouse):

    def capture_output(query, format="table"):
        arguments = ["sql", query, "--format", format, "--db", str(warehouse.path)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return capture_output


def test_csv_holds_no_formula(printed):
    assert printed(ROW, "csv") == "a,b,c,d,e\n'=1+1,-1,[red]x\x1b,[1.5],\n"


def test_csv_sends_no_command_to_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show_frame(pl.DataFrame({"sample": ["a\x1b[2J"]}), "csv")
    assert capsys.readouterr().out == "sample\na\\x1b[2J\n"


def test_json_is_exact(printed):
    assert json.loads(printed(ROW, "json")) == [
        {"a": "=1+1", "b": "-1", "c": "[red]x\x1b", "d": [1.5], "e": None}
    ]


def test_bytes_and_rare_types_print_in_every_format(printed):
    query = "select ['a'::blob] as a, '101'::bit as b, 12::bignum as c"
    assert json.loads(printed(query, "json")) == [{"a": ["YQ=="], "b": "101", "c": "12"}]
    assert printed(query, "csv").endswith(",101,12\n")


@pytest.mark.parametrize("more", ["", ", '日本' as f"])
def test_table_shows_markup_and_escapes_as_text(printed, more):
    assert r"[red]x\x1b" in printed(ROW + more)


@pytest.mark.parametrize("word", ["abcd", "日本"])
def test_columns_line_up_with_numbers_to_the_right(printed, word):
    lines = printed(f"from (values ('{word}', 5), ('a', 100)) as t (w, n)").splitlines()
    assert lines == ["w       n", "─" * 9, f"{word}    5", "a     100"]


def test_wide_table_comes_in_parts_that_fit_the_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "20")
    print_table(pl.DataFrame({"id": [1], "a": "x" * 8, "b": "y" * 6, "c": "z" * 8}))
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith(" 1")]
    assert rows == [" 1  xxxxxxxx  yyyyyy", " 1  zzzzzzzz"]


def test_statement_without_a_result_prints_nothing(printed):
    assert printed("create table mine (a int)") == printed("drop table mine", "csv") == ""


def test_study_typed_as_a_command_is_pointed_to_run():
    done = CliRunner().invoke(app, ["evaluate", "--dataset", "liver"])
    assert "run evaluate --dataset liver" in done.stderr
    assert set(STUDIES) == set(PRESETS)


def test_user_error_and_missing_warehouse_print_no_traceback(unwritten):
    done = run_cli(unwritten, "sql", "from nope")
    assert (done.returncode, done.stdout) == (1, "")
    assert "nope" in done.stderr
    assert f"There is no warehouse at {unwritten.path} yet." in done.stderr
    assert "Traceback" not in done.stderr


def test_output_is_utf_8_whatever_the_locale(warehouse, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = run_cli(warehouse, "sql", "select chr(946) as gene")
    assert done.stdout.split() == ["gene", "────", "β"]


def test_broken_pipe_prints_no_error(warehouse, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command, pipe = [*CLI, "--db", warehouse.path, "sql", "select 1"], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        assert b"BrokenPipe" not in process.stderr.read()


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_map_may_have_dates_as_keys(printed, format):
    assert "2020-01-02" in printed("select histogram(date '2020-01-02') as h", format)


def test_empty_result_keeps_its_header(printed):
    assert printed('select 1 as "Count" where false', "csv") == "Count\n"


def test_rows_that_come_in_batches_print_as_one_result(printed):
    query = "select range as a from range(70_000)"
    assert printed(query, "csv").split() == ["a", *map(str, range(70_000))]
    assert json.loads(printed(query, "json")) == [{"a": a} for a in range(70_000)]
    assert printed(f"{query} where false", "json") == "[]\n"


def test_first_rows_of_an_endless_result_are_printed(printed):
    assert printed("from range(1_000_000_000_000)").split()[-1] == "199"


@pytest.mark.parametrize(("format", "start"), [("csv", "range\n0\n1\n"), ("json", '[{"range":0},')])
def test_endless_result_is_streamed(warehouse, format, start):
    query = "set memory_limit = '200MB'; from range(1_000_000_000_000)"
    command = [*CLI, "--db", warehouse.path, "sql", query, "--format", format]
    with start_process(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(len(start)) == start
