import numpy as np
import pytest

from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.methods.core.subsets import Training
from microsql.resampling.splitters.folds import make_stratified_folds, split_leave_one_out


def group_class_counts(y, groups):
    return Samples.from_classes(y, y.max() + 1, groups).count_by_unit()


@pytest.mark.parametrize(("sizes", "n_folds"), [((47, 25), 10), ((20, 7, 3), 3)])
def test_folds_are_even_in_size_and_in_each_class(sizes, n_folds):
    y = np.repeat(np.arange(len(sizes)), sizes)
    counts = group_class_counts(
        y, make_stratified_folds(Samples.from_classes(y, len(sizes)), 10, 0)
    )
    assert len(counts) == n_folds
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@pytest.mark.parametrize("paired", [False, True])
def test_groups_stay_whole_and_every_fold_has_every_class(paired):
    groups = 2 * np.repeat(np.arange(12), np.arange(2, 14))
    y = np.arange(len(groups)) % 2 if paired else (groups < 8).astype(int)
    drawn = [
        make_stratified_folds(Samples.from_classes(y, 2, groups), 6, seed) for seed in range(5)
    ]
    for folds in drawn:
        assert len(set(zip(groups, folds, strict=True))) == 12
        assert group_class_counts(y, folds).shape == (6 if paired else 4, 2)
        assert group_class_counts(y, folds).all()
    assert len({tuple(folds) for folds in drawn}) > 1
    assert [
        set(groups[split.test])
        for split in split_leave_one_out(Samples.from_classes(y, 2, groups), 0).values()
    ] == [{2 * group} for group in range(12)]


def test_classes_that_cannot_be_split_give_an_error_and_no_inner_folds():
    y, groups = np.array([0, 1, 1, 2, 2, 0]), np.array([0, 0, 1, 1, 2, 2])
    with pytest.raises(DataError, match="more groups"):
        make_stratified_folds(Samples.from_classes(y, 3, groups), 2, 0)
    assert Training.from_arrays(np.eye(6), y, 3, groups).get_inner_folds(10) is None
    assert Training.from_arrays(np.eye(3), y[:3], 2).get_inner_folds(10) is None
