from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn import metrics

from microsql.errors import DataError
from microsql.methods.core.fit import Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.steps import Classifier
from microsql.methods.selectors.fisher import Fisher
from microsql.runner.run import run_study
from microsql.studies.cross_validation import CrossValidationStudy
from microsql.warehouse.file import WarehouseFile
from tests.support import simulate_dataset, store


@dataclass(frozen=True)
class Centroids(Classifier):
    """Rounded, so that scores tie. It fails on a sample whose first gene is over `limit`."""

    name = "centroids"
    limit: float = np.inf

    def fit(self, training):
        means = [training.x[training.y == k].mean(axis=0) for k in range(training.n_classes)]
        return Fit({"means": np.array(means)}, chosen={"size": np.array(len(training.y))})

    def score(self, model, x):
        scores = -np.abs(x[:, None] - model["means"]).sum(axis=2).round()
        return np.where(x[:, :1] > self.limit, np.nan, scores)


class Plain(CrossValidationStudy):
    name = summary = "plain"
    default_methods = ()

    def __init__(self, **changes):
        super().__init__((), changes)
        self.methods = {
            "few": Pipeline((Fisher(5),), Centroids()),
            "many": Pipeline((Fisher(100),), Centroids()),
            "failing": Pipeline((), Centroids(limit=1.5)),
        }


class Pooled(Plain):
    pools_auc = True


def run(warehouse, study, dataset):
    store(warehouse, "data", dataset)
    file = WarehouseFile(warehouse.path)
    return run_study(file, study, ["data"], workers=1, again=False, progress=lambda share: None)


def mean_auc(rows):
    return np.mean(
        [
            metrics.roc_auc_score(rows["class"] == label, [row[k] for row in rows["scores"]])
            for k, label in enumerate(sorted(set(rows["class"])))
        ]
    )


@pytest.mark.parametrize(("study", "pool"), [(Plain, ["repeat", "fold"]), (Pooled, ["repeat"])])
def test_leaderboard_agrees_with_scikit_learn(warehouse, study, pool):
    notes = run(warehouse, study(repeats=2), simulate_dataset((12, 9, 4), shift=0.8)).notes
    rows = warehouse.sql(
        "select * replace (map_values(scores) as scores) from predictions where method = 'few'"
    )
    board = {row[2]: row[3:] for row in warehouse.sql("from leaderboard").rows()}
    assert len(rows) == 50
    assert board["few"] == pytest.approx(
        (
            metrics.accuracy_score(rows["class"], rows["predicted"]),
            metrics.balanced_accuracy_score(rows["class"], rows["predicted"]),
            np.mean([mean_auc(part) for part in rows.partition_by(pool)]),
        )
    )
    assert board["failing"][2] is None
    assert "4 folds were used, not 10" in notes[0]
    assert "fits of failing failed" in notes[1]
    assert "genes was reduced to what the data allow: 60 for many" in notes[2]


def test_leave_one_out_stores_genes_and_settings_but_no_auc(warehouse):
    run(warehouse, Pooled(leave_one_out=True), simulate_dataset((6, 6), shift=9))
    assert warehouse.sql("select accuracy, auc from leaderboard where method = 'few'").rows() == [
        (1.0, None)
    ]
    genes = warehouse.sql("from fold_genes where method = 'few'")
    assert len(genes) == 12 * 5
    assert set(genes["feature"]) <= {f"g{j}" for j in range(10)}
    assert warehouse.sql("select distinct setting, value from fold_settings").rows() == [
        ("size", 11)
    ]


def test_a_class_that_cannot_be_split_is_refused_before_any_work():
    with pytest.raises(DataError, match=r"'c1' \(1\)"):
        Plain().plan("data", simulate_dataset((5, 1)))
    with pytest.raises(DataError, match="'c1' are in one group"):
        Plain().plan("data", replace(simulate_dataset((3, 3)), groups=tuple("abcddd")))


def test_a_numerical_error_is_a_failed_fit(warehouse, monkeypatch):
    def singular(self, training):
        raise np.linalg.LinAlgError

    monkeypatch.setattr(Centroids, "fit", singular)
    notes = run(warehouse, Plain(), simulate_dataset()).notes
    assert any("fits of failing, few, many failed" in note for note in notes)
    assert warehouse.sql("select count(*), count(predicted) from predictions").row(0) == (90, 0)
