"""Training sets for the tests of the ensemble study's methods."""

from microsql.methods.core.subsets import Subset, Training, Trial
from tests.support import simulate_dataset


def make_training_set(sizes=(14, 11), n_features=30, shift=1.2, seed=0):
    data = simulate_dataset(sizes, n_features, shift, seed)
    return Training.from_arrays(data.values, data.codes, len(sizes))


def make_trial(training, x):
    return Trial(training, Subset.from_unlabelled(x))
