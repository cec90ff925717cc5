import json

import numpy as np
import pytest
import pywt

from microsql.errors import SettingError
from microsql.methods.classifiers.kernel_machines.tuned_svm import TunedSvm
from microsql.methods.core.pipeline import apply_transformers
from microsql.methods.core.scores import combine_votes, sum_within_vote
from microsql.methods.core.subsets import Training
from microsql.methods.ensembles.shipped import SHIPPED_FILE, get_choices
from microsql.methods.ensembles.tree_wavelet import BAND_NUMBERS
from microsql.methods.preparation.minmax import MinMax
from microsql.methods.resolve import resolve
from microsql.methods.selectors.fisher import Fisher
from microsql.warehouse.datasets import load_dataset
from microsql.warehouse.file import WarehouseFile
from tests.methods.classifiers.kernel_machines.test_tuned_svm import (
    compute_explicit_kernel,
    make_svm,
)
from tests.methods.ensemble_support import make_training_set, make_trial
from tests.support import SHARED, needs_shared


def score_libsvm_member(features, y, setting):
    """Scores of the samples after the training ones, over the root mean square of the latter's."""
    matrix = compute_explicit_kernel(features, len(y), *setting[:2])
    scores = make_svm(setting[2], 2).fit(matrix[: len(y)], y).decision_function(matrix)
    return scores[len(y) :] / np.sqrt(np.mean(scores[: len(y)] ** 2))


@pytest.fixture
def trial():
    return make_trial(
        make_training_set(n_features=500), make_training_set(n_features=500, seed=1).x
    )


def test_random_subspace_sums_normalised_svms_that_are_tuned_on_the_first(trial):
    training = trial.training
    model, scores = resolve("random_subspace(40, 4)").fit_and_score(trial)
    model = model.get_part("classifier")
    subspaces = model["used"][model["subspaces"]]
    assert [len(set(genes)) for genes in subspaces] == [40] * 4
    setting = TunedSvm().fit(training.with_values(training.x[:, subspaces[0]]))["setting"]
    x = np.vstack([training.x, trial.tested.x])
    expected = [score_libsvm_member(x[:, genes], training.y, setting) for genes in subspaces]
    np.testing.assert_allclose(scores[:, 1], np.mean(expected, axis=0), atol=0.01)


def test_sub_bands_vote_with_the_setting_of_their_branch(trial):
    method = resolve("wavelet_vote([all_db7_d2, fisher_haar_a1, all_bior22_a3])")
    model, scores = method.fit_and_score(trial)
    members = []
    for branch, family, level, which in [
        (trial, "db7", 2, 1),
        (apply_transformers([MinMax(), Fisher(450)], trial)[1], "haar", 1, 0),
        (trial, "bior2.2", 3, 0),
    ]:
        band = pywt.wavedec(np.vstack([branch.training.x, branch.tested.x]), family, level=level)[
            which
        ]
        setting = TunedSvm().fit(branch.training)["setting"]
        members.append(score_libsvm_member(band, trial.training.y, setting))
    members = np.array(members)
    clear = (np.abs(members) > 0.01).all(axis=0)
    assert (method.decide(model, scores) == (np.sign(members).sum(axis=0) > 0))[clear].all()
    graded = method.predictor.to_ranking_scores(scores)[:, 1]
    np.testing.assert_allclose(graded, members.mean(axis=0), atol=0.01)


def test_majority_overrides_large_score_and_sum_breaks_ties():
    members = np.array([[[1.0, -1]], [[1, -1]], [[-50, 50]], [[-1, 1]]])
    for voters, winner in ((members[:3], 0), (members, 1)):
        scores = combine_votes(voters, voters.sum(axis=0))
        assert scores.argmax() == winner
        np.testing.assert_allclose(sum_within_vote(scores), voters.sum(axis=0))


def test_weighted_sum_divides_each_member_by_its_training_size(trial):
    members = ["fisher(20)+tuned_svm", "random_subspace(9, 3)", "fisher(5)+knn"]
    expected = 0
    for notation, weight in zip(members, (0.5, 0.25, 0.25), strict=True):
        member = resolve(notation)
        own, new = (
            member.score(member.fit(trial.training), x) for x in (trial.training.x, trial.tested.x)
        )
        own, new = np.diff(own)[:, 0], np.diff(new)[:, 0]
        expected += weight * new / np.sqrt(np.mean(own**2))
    fusion = resolve(f"sum_rule([{', '.join(members)}], [2, 1, 1])")
    np.testing.assert_allclose(fusion.fit_and_score(trial)[1][:, 1], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("notation", "message"),
    [
        ("wavelet_vote([db7])", "Unknown sub-band 'db7'"),
        ("vote([fi, nope])", "Unknown method 'nope'"),
        ("sum_rule([fi, npe], [1])", "a weight for each of its 2 members"),
        ("sum_rule([fi, npe], [0, 0])", "not all of them 0"),
    ],
)
def test_invalid_members_are_rejected_at_parse_time(notation, message):
    with pytest.raises(SettingError, match=message):
        resolve(notation)


def test_no_shipped_choice_was_made_on_the_data_set_that_it_is_for():
    *known, other = json.loads(SHIPPED_FILE.read_text())
    assert get_choices(make_training_set()).left_out is None
    for choices in known:
        assert {*choices["derived_from"]} == {*other["derived_from"]} - {choices["left_out"]}
        assert {*choices["tw"], *choices["oldtw"]} <= BAND_NUMBERS.keys()
    assert [choices["left_out"] for choices in known] == other["derived_from"]


@needs_shared
def test_data_set_is_known_by_any_part_with_its_genes_reordered_and_scaled(warehouse):
    warehouse.ingest(SHARED / "datasets" / "colon.csv.gz", name="renamed")
    with WarehouseFile(warehouse.path).open_for_reading() as connection:
        data = load_dataset(connection, "renamed")
    training = Training.from_arrays(data.values[20:30, ::-1], data.codes[20:30], 2)
    assert get_choices(MinMax().transform_training(training)).left_out == "colon"
