"""`gene_set_enrichment` in `evaluate`, from the file of sets to the report."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.common import evaluate
from microsql.analyses.gene_set_enrichment import GeneSetEnrichment
from microsql.data.clinical import FollowUp
from microsql.errors import DataError
from microsql.genes.gene_sets import load_biological_processes
from microsql.genes.rules import Rule
from microsql.genes.table import load_gene_table
from microsql.studies.evaluate import EvaluateStudy
from tests.support import read_findings, simulate_dataset, store

QUICK = {"repeats": 1, "folds": 3, "inner_folds": 2, "curve_tests": 0, "permutations": 40}
SETS = {
    "rises": range(5, 10),
    "rises too": range(6, 11),
    "falls": range(5),
    "level": range(20, 40),
    "too small": [40, 41, 900],
}


@pytest.fixture
def sets_path(tmp_path):
    lines = ("\t".join([name, "na", *(f"g{j}" for j in genes)]) for name, genes in SETS.items())
    (tmp_path / "sets.gmt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return tmp_path / "sets.gmt.gz"


def run_evaluation(warehouse, dataset, **settings):
    store(warehouse, "d", dataset)
    warehouse.run("evaluate", datasets="d", methods="auto", settings=QUICK | settings)
    return warehouse.sql("select * from gene_set_enrichment order by p_value")


@pytest.mark.parametrize("kind", ["class", "continuous", "survival"])
def test_given_sets_are_tested_for_every_outcome(warehouse, sets_path, tmp_path, kind):
    dataset = simulate_dataset((25, 25), 150, shift=2.5)
    level = dataset.codes + np.random.default_rng(0).uniform(0, 0.5, 50)
    facts = {
        "level": tuple(map(str, level)),
        "time": tuple(map(str, 2 - level)),
        "dead": ("1",) * 50,
    }
    if kind == "continuous":
        dataset = replace(
            dataset,
            labels=(None,) * 50,
            target="level",
            sample_annotations={"level": facts.pop("level")},
        )
    elif kind == "survival":
        del facts["level"]
        dataset = replace(
            dataset,
            labels=(None,) * 50,
            follow_up=FollowUp("time", "dead", None),
            sample_annotations=facts,
        )
    else:
        dataset = replace(dataset, positive_class="c1")
    rows = run_evaluation(warehouse, dataset, gene_sets=sets_path)
    by_set = {row["gene_set"]: row for row in rows.iter_rows(named=True)}
    assert set(by_set) == set(SETS) - {"too small"}
    assert [by_set[name]["direction"] for name in ("rises", "falls")] == ["up", "down"]
    assert max(by_set[name]["fdr"] for name in ("rises", "falls")) < 0.01 < by_set["level"]["fdr"]
    assert sorted(by_set["falls"]["leading_genes"]) == [f"g{j}" for j in range(5)]
    assert rows.drop_nulls("redundant_with")["gene_set", "redundant_with"].rows() == [
        ("rises too", "rises")
    ]
    finding = read_findings(warehouse)["gene_set_enrichment"]
    assert (finding["significant_count"], finding["distinct_count"]) == (3, 2)
    if kind == "class":
        warehouse.report(out=tmp_path / "report.html")
        assert "gene-sets" in (tmp_path / "report.html").read_text()


def make_human_dataset():
    """Ensembl ids of 400 genes, of which 15 of one GO process are higher in c1."""
    sets, entries = load_biological_processes(), load_gene_table().entries
    row = sets.names.index("chromosome segregation (GO:0007059)")
    accessions = dict(
        entries.filter(rule=Rule.ENSEMBL_ID)
        .unique("key", keep="none")
        .sort("key")["gene", "key"]
        .rows()
    )
    own = [sets.ids[j] for j in sets.members[[row]].indices if sets.ids[j] in accessions][:15]
    symbols = list(dict.fromkeys([*own, *filter(accessions.__contains__, sets.ids[::30])]))[:400]
    dataset = simulate_dataset((20, 20), len(symbols), shift=0)
    dataset.values[20:, :15] += 1.5
    features = tuple(accessions[symbol] for symbol in symbols)
    return replace(dataset, features=features, positive_class="c1"), symbols


def test_go_processes_are_the_default_and_accessions_are_shown_as_symbols(warehouse):
    dataset, symbols = make_human_dataset()
    best = run_evaluation(warehouse, dataset).row(0, named=True)
    assert (best["direction"], best["fdr"] < 0.001) == ("up", True)
    assert set(best["leading_genes"]) <= set(symbols[:15])
    assert read_findings(warehouse)["stable_genes"]["genes"][0].split()[0] in symbols[:15]
    for view in ("differential_expression", "gene_stability"):
        top = warehouse.sql(f"select symbol from {view} order by p_value limit 1")
        assert top.item() in symbols[:15]


def test_default_sets_can_be_turned_off():
    study = EvaluateStudy(["auto"], QUICK | {"gene_sets": "none"})
    assert not GeneSetEnrichment(study.create_context("d", make_human_dataset()[0])).applies


def test_human_sets_are_not_tested_on_mouse_symbols():
    dataset, symbols = make_human_dataset()
    mouse = replace(dataset, features=tuple(symbol.capitalize() for symbol in symbols))
    rows = evaluate(EvaluateStudy(["auto"], QUICK), mouse)
    assert rows["gene_set_tests"].is_empty()
    assert "gene_sets_of_other_species" in rows["findings"]["code"]


def test_each_of_three_classes_is_tested_against_sets_in_memory():
    sets = {f"set{k}": [f"g{j}" for j in range(5 * k, 5 * k + 5)] for k in range(4)}
    study = EvaluateStudy(["auto"], QUICK | {"gene_sets": sets})
    rows = evaluate(study, simulate_dataset((12, 12, 12), 200, shift=3))["gene_set_tests"]
    assert len(rows) == 12
    raised = rows.filter(direction="up").head(3).select("gene_set", "class").rows()
    assert sorted(raised) == [(f"set{k}", f"c{k}") for k in range(3)]


def test_confounded_run_names_no_sets(warehouse, sets_path):
    dataset = simulate_dataset((25, 25), 150, shift=2.5)
    confounded = replace(dataset, batches=dataset.labels)
    assert run_evaluation(warehouse, confounded, gene_sets=sets_path).is_empty()
    assert warehouse.sql("select verdict from evaluation").item() == "confounded"
    assert warehouse.sql("from differential_expression").is_empty()
    assert "gene_sets_withheld" in read_findings(warehouse)


def test_sets_without_the_genes_of_the_data_are_refused_before_any_work(warehouse, sets_path):
    dataset = replace(simulate_dataset(), features=tuple(f"{j}_at" for j in range(60)))
    with pytest.raises(DataError, match=r"No set in sets\.gmt\.gz"):
        run_evaluation(warehouse, dataset, gene_sets=sets_path)
    assert warehouse.sql("select * from runs").is_empty()
