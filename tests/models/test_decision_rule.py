import numpy as np
import pytest

from microsql.methods.builder import PipelineOptions, build_pipeline
from microsql.methods.postprocessing.decision import choose_classes
from microsql.models.prediction import NewSamples, predict_samples
from microsql.models.training import ModelOptions, train_model
from microsql.resampling.engine import fit_splits, get_full_training
from microsql.resampling.splitters.split import Split
from tests.support import simulate_dataset

RARE = np.r_[:34, 100:106]
METHODS = ["auto", "plog(ridge=1)", "linsvm", "knn", "svmls", "tuned_svm"]


def answered(model, x):
    return predict_samples(model, NewSamples.from_values(x))


def test_the_call_is_the_largest_multiple_of_a_share_and_never_an_absent_class():
    probabilities = np.array([[0.7, 0.2, 0.1], [0.9, 0.05, 0.05], [np.nan] * 3])
    assert choose_classes(probabilities, np.array([0.85, 0.15, 0.0]), 0).tolist() == [1, 0, -1]


@pytest.mark.parametrize("method", METHODS)
def test_a_model_finds_a_rare_class_and_calls_as_a_study_does(method):
    found = []
    for seed in range(3):
        dataset = simulate_dataset((100, 100), 200, shift=1.5, seed=seed)
        new = np.setdiff1d(np.arange(200), RARE)
        model = train_model(dataset.take(RARE), "rare", method, ModelOptions(seed))
        answers = answered(model, dataset.values[new])
        pipeline = build_pipeline(method, None, PipelineOptions(gene_count=20))
        study = fit_splits({0: pipeline}, get_full_training(dataset), [Split(RARE, new, seed)])[0]
        # auto's trial and its stored fit round differently.
        assert (answers.predicted_class == study.predicted).mean() > 0.98
        lifts = answers.probabilities / [34 / 40, 6 / 40]
        assert (answers.predicted_class == lifts.argmax(axis=1)).mean() > 0.99
        found.append(
            [(answers.predicted_class[dataset.codes[new] == k] == k).mean() for k in (0, 1)]
        )
    assert np.mean(found, axis=0).min() > 0.65


def test_train_takes_the_method_that_evaluate_recommended_for_the_same_data(warehouse):
    for seed, name in enumerate(["tried", "other"]):
        dataset = simulate_dataset((8, 8), 20, shift=3, seed=seed)
        warehouse.ingest(dataset.values, labels=list(dataset.labels), name=name)
    quick = {"permutations": 0, "curve_tests": 0, "repeats": 1, "folds": 3, "genes": [4]}
    warehouse.run("evaluate", datasets=["tried"], methods=["knn"], settings=quick | {"knn.k": 3})
    told = warehouse.train("tried", name="a").details
    assert told["method"] == "prepare+fisher(genes=4)+standardize+knn(k=3)"
    assert "run 1" in told["chosen"]
    assert warehouse.train("other", name="b").details["method"].startswith("auto")
    assert "chosen" not in warehouse.train("tried", name="c", method="lda").details
