import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import microsql
from microsql.data.duplicate_ids import index_by_id
from microsql.errors import DataError
from microsql.genes.controls import is_control
from tests.support import SHARED, needs_shared, simulate_dataset

LEVELS = np.random.default_rng(1).normal(8, 2, 300)
IDS = [f"ENSG{j:011}.1" if j % 2 else f"HLA-{j}" for j in range(300)]


def cohort(seed, ids=IDS, size=15):
    dataset = simulate_dataset((size, size), 300, shift=3, seed=seed)
    table = pl.DataFrame(LEVELS + dataset.values / 2, ids)
    return table.with_columns(pl.Series("class", dataset.labels))


def genes_in_rows(frame, ids, path, order=slice(None)):
    samples = [f"s{i}" for i in range(len(frame))]
    rows = pl.DataFrame({"gene": ids}).hstack(pl.DataFrame(frame[:, :300].to_numpy().T, samples))
    rows[order].write_csv(path)
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    warehouse = microsql.open(tmp_path_factory.mktemp("home") / "home.duckdb")
    warehouse.ingest(cohort(0), name="old")
    warehouse.train("old", name="m")
    return warehouse


def test_genes_are_matched_through_versions_and_rs_spelling(home):
    respelled = [name.replace(".1", ".7").replace("-", ".") for name in IDS]
    assert_frame_equal(
        home.predict("m", cohort(1, respelled)).samples, home.predict("m", cohort(1)).samples
    )


def test_repeated_ids_give_the_same_answers_in_any_order(home, tmp_path):
    ids = [f"GENE{j % 140}" for j in range(300)]
    old, new = cohort(0), cohort(1)
    sheet = pl.DataFrame({"sample": [f"s{i}" for i in range(30)], "class": old["class"]})
    home.ingest(genes_in_rows(old, ids, tmp_path / "old.csv"), labels=sheet, name="repeats")
    home.train("repeats", name="repeats")
    answers = [
        home.predict("repeats", genes_in_rows(new, ids, tmp_path / "new.csv", order)).samples
        for order in (slice(None), slice(None, None, -1))
    ]
    assert_frame_equal(*answers)
    assert (answers[0]["predicted"] == new["class"]).mean() > 0.9
    with pytest.raises(DataError, match="unclear which is which: GENE0"):
        home.predict("repeats", genes_in_rows(new, ids, tmp_path / "new.csv", slice(1, None)))


def test_a_probes_number_makes_no_copy():
    features = ["A", "A__7157", "B", "B__2", "B__3", "C__2"]
    assert index_by_id(features) == {"A": [0], "A__7157": [1], "B": [2, 3, 4], "C__2": [5]}


def test_another_tissue_gets_no_call_and_the_models_own_kind_does(home):
    own = cohort(1, size=100)
    other = cohort(2).with_columns(pl.col(IDS[100:110]) + 3)
    result = home.predict("m", pl.concat([own, other]))
    called = result.samples["predicted"].is_not_null()
    assert called[:200].mean() >= 0.97
    assert not called[200:].any()
    assert set(result.samples["status"][200:]) == {"out_of_distribution"}
    assert "more got no prediction" in result.title


def test_a_file_without_ids_must_have_the_models_width(home, tmp_path):
    values, labels = cohort(0)[:, :300].to_numpy(), cohort(0)["class"].to_list()
    home.ingest(values, labels=labels, name="bare")
    home.train("bare", name="bare", method="lda")
    np.savetxt(tmp_path / "wide.csv", np.column_stack([values[:, 0], values]), delimiter=",")
    with pytest.raises(DataError, match=r"no gene ids.*300 genes.*301"):
        home.predict("bare", tmp_path / "wide.csv", samples_in="rows")


def test_metrics_on_training_samples_say_that_they_are_optimistic(home):
    assert "optimistic" in home.predict("m", dataset="old").metrics["caution"][0]
    assert "caution" not in home.predict("m", cohort(1)).metrics.columns


def test_an_overlap_of_controls_or_of_a_few_ids_is_refused(home):
    controls = [f"AFFX-BioB-{j}_at" for j in range(20)] + [f"ERCC-{j:05}" for j in range(20)]
    home.ingest(cohort(0, controls + IDS[40:]), name="chip")
    strangers = [f"{j}_at" for j in range(300)]
    for shared, reason in ((controls + IDS[40:43], "40 control"), (IDS[40:45], "only 5 of")):
        with pytest.raises(DataError, match=reason):
            home.train("chip", name="none", genes_in=shared + strangers)
    told = home.train("chip", name="panel", genes_in=controls[:2] + IDS[40:50]).details
    assert told["needs"] == "10 of 10 genes"


def test_controls_are_told_from_genes():
    controls = "AFFX.CreX.3_at|ERCC-00002|(+)E1A_r60_1|NEG_A|DarkCorner|__no_feature|SIRV101"
    assert all(map(is_control, controls.split("|")))
    assert not any(
        map(
            is_control, ["ERCC1", "AFF1", "CTRL", "NEGR1", "POSTN", "CREB3", "BLNK", "ETG1", "SPIB"]
        )
    )


@needs_shared
@pytest.mark.parametrize("case", ["repeated-ids", "ensembl-versions", "r-names"])
def test_the_shared_cases_are_answered_rightly(home, case):
    folder = SHARED / "formats" / "cases" / f"predict-{case}"
    name = case.replace("-", "_")
    home.ingest(folder / "train.tsv", labels=folder / "s.csv", name=name)
    home.train(name, name=name)
    samples = home.predict(name, folder / "new.tsv", labels=folder / "s.csv").samples
    assert samples["predicted"].to_list() == samples["class"].to_list()
