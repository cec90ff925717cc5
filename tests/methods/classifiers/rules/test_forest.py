from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1, make_moons
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from microsql.kernels.classifiers.forest import CUT_PROPORTION
from microsql.methods.classifiers.rules.forest import RandomForest
from microsql.methods.classifiers.rules.trees import grow_trees
from microsql.methods.core.subsets import Subset, Training, Trial
from microsql.outcomes.continuous import ContinuousOutcome
from tests.methods.solver_inputs import build_training, draw_cohort
from tests.support import simulate_dataset


def compute_impurity(y, weights):
    masses = np.bincount(y, weights)
    return masses.sum() - (masses**2).sum() / masses.sum()


def test_with_every_gene_and_many_cuts_a_tree_is_the_greedy_gini_tree():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(24, 20)), np.repeat([0, 1, 2], [10, 8, 6])
    # With one group a class, the tree draws every sample once.
    trees, _ = grow_trees(Training.from_arrays(x, y, 3, groups=y), 1, 20, 1000, 2)
    weights = 8 / np.bincount(y)[y]

    def split_samples(gene, low, high):
        return x[:, gene] > x[low, gene] + CUT_PROPORTION * (x[high, gene] - x[low, gene])

    def compute_gain(rows, above):
        sides = [side for side in (rows & above, rows & ~above) if side.any()]
        return compute_impurity(y[rows], weights[rows]) - sum(
            compute_impurity(y[s], weights[s]) for s in sides
        )

    def check_node(node, rows):
        masses = np.bincount(y[rows], weights[rows], 3)
        assert_allclose(trees.means[node], masses / masses.sum(), atol=1e-6)
        ends = np.argwhere(np.outer(rows, rows) & (y[:, None] != y))
        assert bool(trees.children[node]) == bool(len(ends))
        if len(ends):
            best = max(
                compute_gain(rows, split_samples(gene, *pair))
                for gene in range(20)
                for pair in ends
            )
            above = split_samples(*trees.splits[node])
            assert_allclose([trees.gains[node], compute_gain(rows, above)], best, rtol=1e-4)
            check_node(trees.children[node], rows & ~above)
            check_node(trees.children[node] + 1, rows & above)

    check_node(0, np.ones(24, bool))


def draw_moons(seed):
    x, y = make_moons(200, noise=0.25, random_state=seed)
    return np.column_stack([x, np.random.default_rng(seed).normal(size=(200, 3))]), y


def draw_adjacent_genes(seed):
    return simulate_dataset((40, 40), n_features=1000, shift=1.2, seed=seed).values, np.repeat(
        [0, 1], 40
    )


@pytest.mark.parametrize("draw", [draw_moons, draw_adjacent_genes])
def test_it_ranks_as_well_as_scikit_learns_forest(draw):
    (x, y), (new, truth) = draw(0), draw(1)
    scores = RandomForest().score(RandomForest().fit(Training.from_arrays(x, y, 2)), new)
    peer = RandomForestClassifier(100, random_state=0).fit(x, y).predict_proba(new)
    assert roc_auc_score(truth, scores[:, 1]) > roc_auc_score(truth, peer[:, 1]) - 0.015


def test_copies_of_a_patient_do_not_make_it_confident():
    x, new = np.random.default_rng(0).normal(size=(2, 24, 200))
    patients, forest = np.arange(24).repeat(4), RandomForest()
    ungrouped, grouped = (
        forest.score(
            forest.fit(Training.from_arrays(x[patients], patients % 2, 2, groups)), new
        ).std()
        for groups in (None, patients)
    )
    assert grouped < 0.1 < ungrouped


def test_arrays_that_are_not_trees_are_refused():
    x, y = draw_moons(0)
    fit = RandomForest(5).fit(Training.from_arrays(x, y, 2))
    with pytest.raises(ValueError, match="not trees"):
        RandomForest(5).score(fit.with_arrays({"children": fit["children"] + 1}), x)


def test_the_root_of_a_regression_tree_has_the_best_cut():
    x, outcome = draw_cohort("continuous", 20, 20)
    # With one group, the tree draws every sample once.
    trees, _ = grow_trees(build_training(x, outcome, groups=np.zeros(20, np.int64)), 1, 20, 1000, 2)
    y = (outcome.values - outcome.values.mean()) / outcome.values.std()
    stump = DecisionTreeRegressor(max_depth=1).fit(x, y).tree_
    squares = stump.impurity * stump.n_node_samples
    assert trees.splits[0, 0] == stump.feature[0]
    assert trees.gains[0] == pytest.approx(squares[0] - squares[1:].sum(), rel=1e-4)
    assert_allclose(trees.means[1:3, 0], stump.value[1:, 0, 0], atol=1e-5)


def test_regression_is_about_as_accurate_as_scikit_learns_forest():
    (x, y), (new, truth) = (make_friedman1(200, noise=1, random_state=seed) for seed in (0, 1))
    fit = RandomForest().fit(build_training(x, ContinuousOutcome(y)))
    peer = RandomForestRegressor(100, max_features="sqrt", random_state=0).fit(x, y)
    assert r2_score(truth, RandomForest().score(fit, new)) > peer.score(new, truth) - 0.05


def test_a_trial_with_missing_values_scores_as_the_stored_fit_does():
    x, outcome = draw_cohort("class", 60, 50)
    x[np.random.default_rng(1).random(x.shape) < 0.1] = np.nan
    (train, test), forest = np.split(np.arange(60), [45]), RandomForest(50)
    everyone = replace(build_training(x, outcome), means_from=train)
    tested = Subset(everyone.source, everyone.samples.take(test).hide_outcomes(), test, train)
    _, scores = forest.fit_and_score(Trial(everyone.take(train), tested))
    assert_allclose(scores, forest.score(forest.fit(everyone.take(train)), tested.x))
