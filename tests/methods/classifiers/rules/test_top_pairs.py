from itertools import permutations

import numpy as np
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from microsql.methods.classifiers.rules.top_pairs import TopScoringPairs
from microsql.methods.core.subsets import Training
from tests.support import simulate_dataset


def test_first_pair_has_tans_highest_score_and_then_rank_difference():
    x, y = simulate_dataset((9, 6), n_features=25).values, np.repeat([0, 1], [9, 6])
    ranks = rankdata(x, axis=1)

    def score(pair):
        gaps = ranks[:, pair[0]] - ranks[:, pair[1]]
        return tuple(round(v[y == 1].mean() - v[y == 0].mean(), 9) for v in (gaps > 0, gaps))

    fit = TopScoringPairs().fit(Training.from_arrays(x, y, 2))
    assert tuple(fit["pairs"][0, 0]) == max(permutations(range(25), 2), key=score)


def test_rule_is_invariant_to_monotone_transforms_of_a_sample():
    x, y = simulate_dataset((10, 10, 10), n_features=400).values, np.repeat([0, 1, 2], 10)
    rng, step = np.random.default_rng(0), TopScoringPairs()
    distorted = np.exp(x * rng.uniform(0.5, 3, (30, 1))) * rng.uniform(1, 100, (30, 1))
    fit, other = (step.fit(Training.from_arrays(values, y, 3)) for values in (x, distorted))
    assert_array_equal(fit["pairs"], other["pairs"])
    assert_array_equal(step.score(fit, x), step.score(fit, distorted))


def test_one_pair_is_chosen_where_more_only_add_noise():
    x, y = np.random.default_rng(0).normal(size=(60, 40)), np.arange(60) % 2
    x[:, 1] = x[:, 0] + 0.01 * (2 * y - 1)
    assert TopScoringPairs().fit(Training.from_arrays(x, y, 2))["pairs"].tolist() == [[[1, 0]]]
