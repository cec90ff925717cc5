import numpy as np
import pytest

from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.resampling.splitters.hold_out import compute_training_sizes, split_hold_out
from microsql.resampling.splitters.permutations import permute_outcome


def test_sizes_round_half_up_within_the_limits():
    assert compute_training_sizes(np.array([15, 5, 25, 3]), 0.3, 2).tolist() == [5, 2, 8, 2]
    assert compute_training_sizes(np.array([2, 3]), 0.9, 1).tolist() == [1, 2]


def test_a_split_is_stratified_and_shuffled():
    y = np.repeat([0, 1], [30, 10])
    train, test, *_ = split_hold_out(Samples.from_classes(y, 2), 0.5, 2, 0)
    assert np.bincount(y[train]).tolist() == [15, 5]
    assert sorted([*train, *test]) == list(range(40))
    assert y[train].tolist() != sorted(y[train])


@pytest.mark.parametrize("y", [np.arange(36) // 18, np.arange(36) % 2], ids=["pure", "mixed"])
def test_a_group_is_never_split(y):
    groups = np.arange(36) // 3
    for seed, fraction in enumerate([0.1, 0.5, 0.95] * 5):
        train, test, *_ = split_hold_out(Samples.from_classes(y, 2, groups), fraction, 2, seed)
        assert not set(groups[train]) & set(groups[test])
        assert np.bincount(y[train], minlength=2).min() >= 2
        assert set(y[test]) == {0, 1}


def test_a_class_in_one_group_cannot_be_split():
    with pytest.raises(DataError, match="more groups"):
        split_hold_out(
            Samples.from_classes(np.arange(12) // 6, 2, np.minimum(np.arange(12), 6)), 0.5, 2, 0
        )


def test_groups_of_one_class_swap_labels_whole():
    y = np.arange(40) // 20
    shuffled = permute_outcome(Samples.from_classes(y, 2, np.arange(40) // 2), 0).y
    assert (shuffled[::2] == shuffled[1::2]).all()
    assert shuffled.sum() == 20
    assert (shuffled != y).any()


def test_groups_of_several_classes_keep_their_labels():
    y = np.arange(40) % 2
    shuffled = permute_outcome(Samples.from_classes(y, 2, np.arange(40) // 2), 0).y
    assert (shuffled[::2] != shuffled[1::2]).all()
    assert (shuffled != y).any()
