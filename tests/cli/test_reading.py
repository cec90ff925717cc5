"""Reading files from the command line."""

import shlex

from click.testing import CliRunner

from microsql.cli import app
from microsql.errors import DataError
from microsql.formats import read_dataset
from tests.formats.cohort import COUNTS, SAMPLES, SHEET, TPM, build_rows
from tests.formats.writers import format_lines, save_file


def test_ambiguous_file_error_suggests_runnable_commands(tmp_path, warehouse):
    named = [
        (f"{s} {side}", TPM[n] * k)
        for n, s in enumerate(SAMPLES)
        for side, k in (("left", 1), ("right", 2))
    ]
    path = save_file(tmp_path, "my file.tsv", format_lines(build_rows(named)))
    typed = ["--db", str(warehouse.path), "ingest", str(path), "--unlabelled", "--name", "it's"]
    error = CliRunner().invoke(app, typed).exception
    assert isinstance(error, DataError)
    program, *words = shlex.split(str(error).splitlines()[-1])
    output = CliRunner().invoke(app, words).output
    assert program == "microsql"
    assert "it's: 8 samples" in output
    assert "Read the measure 'right'" in output


def test_library_without_reads_is_named_and_left_out_of_studies(tmp_path, warehouse):
    files = [
        save_file(
            tmp_path, f"{sample}.txt", format_lines(build_rows([("count", COUNTS[n] * (n != 2))]))
        )
        for n, sample in enumerate(SAMPLES)
    ]
    receipt = warehouse.ingest(files, labels=SHEET, name="x")
    assert receipt.details["empty samples"].startswith(SAMPLES[2])
    assert set(read_dataset(files, labels=SHEET).select_labelled().samples) == set(SAMPLES) - {
        SAMPLES[2]
    }
