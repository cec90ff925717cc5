import numpy as np

from microsql.data.samples import Samples
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.resampling.splitters.permutations import permute_outcome


def test_each_batch_keeps_its_classes_and_each_patient_one_class():
    groups = np.repeat(np.arange(20), 2)
    batches = (np.arange(40) + 1) // 14
    samples = Samples.from_classes((groups % 3 == 0).astype(int), 2, groups, batches=batches)
    labels = np.array([permute_outcome(samples, seed).y for seed in range(30)])
    assert len(np.unique(labels, axis=0)) > 20
    assert (labels[:, ::2] == labels[:, 1::2]).all()
    for batch in range(3):
        assert set(labels[:, batches == batch].sum(axis=1)) == {samples.y[batches == batch].sum()}


def test_a_pair_whose_samples_lie_in_two_batches_cannot_swap():
    y, batches = np.tile([0, 1], 4), np.array([0, 1, 0, 0, 1, 1, 1, 1])
    samples = Samples.from_classes(y, 2, np.repeat(np.arange(4), 2), batches=batches)
    labels = np.array([permute_outcome(samples, seed).y for seed in range(20)])
    assert (labels.std(axis=0) > 0).tolist() == [False] * 2 + [True] * 6


def test_continuous_outcome_moves_with_its_patient_only_if_it_is_constant_there():
    values, groups = np.array([1.0, 1, 2, 2, 3, 3.1]), np.repeat([0, 1, 2], 2)
    samples = Samples(ContinuousOutcome(values), groups)
    drawn = {tuple(permute_outcome(samples, seed).outcome.values) for seed in range(40)}
    assert drawn == {a + b for a in ((1, 1, 2, 2), (2, 2, 1, 1)) for b in ((3, 3.1), (3.1, 3))}
