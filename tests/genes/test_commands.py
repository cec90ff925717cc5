"""Ids of different kinds meet in every command, and a model keeps the ids that it resolved."""

import csv
import shlex
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

from microsql.cli import app
from microsql.errors import DataError
from microsql.genes import TABLE_VARIABLE
from tests.support import SHARED, needs_shared, read_findings, simulate_dataset, store

SCENARIOS = SHARED / "formats" / "scenarios"
GENES = {
    "SEPT9": ("SEPTIN9", "ENSG00000184640"),
    "IL8": ("CXCL8", "ENSG00000169429"),
    "TP53": ("TP53", "ENSG00000141510"),
    "ESR1": ("ESR1", "ENSG00000091831"),
    "ACTB": ("ACTB", "ENSG00000075624"),
    "GAPDH": ("GAPDH", "ENSG00000111640"),
    "EGFR": ("EGFR", "ENSG00000146648"),
    "MYC": ("MYC", "ENSG00000136997"),
    "PGR": ("PGR", "ENSG00000082175"),
    "KRAS": ("KRAS", "ENSG00000133703"),
    "PTEN": ("PTEN", "ENSG00000171862"),
    "BRCA1": ("BRCA1", "ENSG00000012048"),
}
CURRENT_SYMBOLS, ENSEMBL_IDS = zip(*GENES.values(), strict=True)


@pytest.fixture
def cohorts(warehouse):
    """`old` has other samples; the rest are the same samples under different ids."""
    store(warehouse, "old", replace(simulate_dataset(n_features=12), features=tuple(GENES)))
    new = replace(
        simulate_dataset(n_features=12, seed=1), samples=tuple(f"n{i}" for i in range(30))
    )
    mouse = tuple(symbol.capitalize() for symbol in CURRENT_SYMBOLS)
    spellings = {"same": GENES, "current": CURRENT_SYMBOLS, "ensembl": ENSEMBL_IDS, "mouse": mouse}
    for name, ids in spellings.items():
        store(warehouse, name, replace(new, features=tuple(ids)).keep_genes(range(11, -1, -1)))
    return warehouse


@pytest.mark.parametrize("portable", [False, True])
def test_model_answers_alike_under_any_ids_and_any_later_table(
    cohorts, tmp_path, monkeypatch, portable
):
    cohorts.train("old", name="m", portable=portable)
    expected = cohorts.predict("m", dataset="same").samples
    with pytest.raises(DataError, match="mouse"):
        cohorts.predict("m", dataset="mouse")
    rows = zip(CURRENT_SYMBOLS, [*GENES][::-1], ENSEMBL_IDS[1:] + ENSEMBL_IDS[:1], strict=True)
    lines = ["symbol\tprevious_symbols\tensembl_id", *map("\t".join, rows)]
    (tmp_path / "newer.tsv").write_text("\n".join(lines))
    monkeypatch.setenv(TABLE_VARIABLE, str(tmp_path / "newer.tsv"))
    for name in ("current", "ensembl"):
        assert_frame_equal(cohorts.predict("m", dataset=name).samples, expected)


def test_validate_counts_matches_by_rule_and_shows_symbols(cohorts):
    cohorts.run("validate", datasets=["ensembl", "old"])
    findings = read_findings(cohorts)
    assert findings["shared_genes"]["rule_counts"] == {"old": {"ensembl_id": 10, "alias": 2}}
    genes = cohorts.sql("select distinct symbol, feature from cohort_genes").rows()
    assert genes
    assert set(genes) <= set(GENES.values())
    assert findings["consistent_genes"]["genes"][0].split()[0] in CURRENT_SYMBOLS


def test_merge_and_genes_in_match_through_the_table(cohorts):
    cohorts.merge("old", "ensembl", name="both")
    assert cohorts.sql("select count(*) from features where dataset = 'both'").item() == 12
    for name, genes_in in {"listed": ["7157", "10801", "2099"], "shared": "ensembl"}.items():
        cohorts.train("old", name=name, genes_in=genes_in)
    counts = cohorts.sql("select count(*) from model_features group by model order by model")
    assert counts.to_series().to_list() == [3, 12]


def read_scenarios():
    if not SCENARIOS.is_dir():
        return []
    with (SCENARIOS / "expected.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if "gene-" in row["case"]]
    return [pytest.param(row, id=row["case"]) for row in rows]


@needs_shared
@pytest.mark.parametrize("scenario", read_scenarios())
def test_scenario_gives_the_expected_value(warehouse, tmp_path, monkeypatch, scenario):
    shutil.copytree(SCENARIOS / scenario["case"], tmp_path / "case", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path / "case")
    for command in scenario["commands"].split(" && "):
        result = CliRunner().invoke(app, ["--db", str(warehouse.path), *shlex.split(command)])
        assert result.exit_code == 0, result.exception
    assert warehouse.sql(scenario["query"]).item() == int(scenario["expected"])
