# docs/generate.py writes this file from the registry.
# fmt: off
# ruff: noqa: E501, F401, I001, RUF022, RUF100, UP007, UP045

from collections.abc import Sequence
from typing import Literal

from numpy.random import RandomState

from microsql.estimators.classifiers import AutoClassifier as AutoClassifier
from microsql.estimators.classifiers import MethodClassifier as MethodClassifier
from microsql.estimators.classifiers import StepClassifier
from microsql.estimators.regressors import AutoRegressor as AutoRegressor
from microsql.estimators.regressors import MethodRegressor as MethodRegressor
from microsql.estimators.regressors import StepRegressor
from microsql.estimators.transformers import StepMap, StepScaler, StepSelector

class AnnClassifier(StepClassifier):
    """One logistic hidden layer, trained by back-propagation with momentum.

    `rates`, `momenta` and `hidden`, where given, replace the grid's own values. Hundreds of inputs
    would saturate the hidden units from the start, so `damps_inputs` scales them down.

    In method notation it is `ann`.

    Parameters
    ----------
    grid : Literal['coarse', 'full'], default='coarse'
        Which rates, momenta and sizes to search.
    sweeps : int, default=100
        The number of passes over the training samples.
    rates : Sequence[float] | float, default=()
        The learning rates to search, in place of the grid's.
    momenta : Sequence[float] | float, default=()
        The momenta to search, in place of the grid's.
    hidden : int, default=0
        The number of hidden units; 0 leaves it to the grid.
    damps_inputs : bool, default=True
        Whether many inputs are scaled down, so that no unit starts saturated.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    grid: Literal['coarse', 'full']
    sweeps: int
    rates: Sequence[float] | float
    momenta: Sequence[float] | float
    hidden: int
    damps_inputs: bool
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, grid: Literal['coarse', 'full'] = 'coarse', sweeps: int = 100, rates: Sequence[float] | float = (), momenta: Sequence[float] | float = (), hidden: int = 0, damps_inputs: bool = True, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class BlendClassifier(StepClassifier):
    """Ridge regressions on gene panels of several sizes, weighted and calibrated on inner folds.

    Without `genes` or `ridges`, it takes those that suit the outcome. With `across_labs` it
    relies on what differs least between cohorts: it weighs genes by their spread and not by their
    evidence, and early events above late ones.

    In method notation it is `blend`.

    Parameters
    ----------
    genes : Sequence[int] | int, default=()
        The sizes of the gene panels. Empty means the default for the outcome.
    ridges : Sequence[float] | float, default=()
        Ridge penalties, each tried on each panel. Empty means the outcome's default.
    folds : int, default=5
        The number of inner folds.
    across_labs : bool, default=False
        Whether genes are weighted by their spread alone, which transfers better.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: Sequence[int] | int
    ridges: Sequence[float] | float
    folds: int
    across_labs: bool
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, genes: Sequence[int] | int = (), ridges: Sequence[float] | float = (), folds: int = 5, across_labs: bool = False, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class BlendRegressor(StepRegressor):
    """Ridge regressions on gene panels of several sizes, weighted and calibrated on inner folds.

    Without `genes` or `ridges`, it takes those that suit the outcome. With `across_labs` it
    relies on what differs least between cohorts: it weighs genes by their spread and not by their
    evidence, and early events above late ones.

    In method notation it is `blend`.

    Parameters
    ----------
    genes : Sequence[int] | int, default=()
        The sizes of the gene panels. Empty means the default for the outcome.
    ridges : Sequence[float] | float, default=()
        Ridge penalties, each tried on each panel. Empty means the outcome's default.
    folds : int, default=5
        The number of inner folds.
    across_labs : bool, default=False
        Whether genes are weighted by their spread alone, which transfers better.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: Sequence[int] | int
    ridges: Sequence[float] | float
    folds: int
    across_labs: bool
    random_state: int | RandomState | None
    def __init__(self, genes: Sequence[int] | int = (), ridges: Sequence[float] | float = (), folds: int = 5, across_labs: bool = False, *, random_state: int | RandomState | None = 0) -> None: ...

class CpsoClassifier(StepClassifier):
    """The nearest class centroid, found by a swarm with Clerc's constriction factor.

    In method notation it is `cpso`.

    Parameters
    ----------
    particles : int, default=30
        The size of the swarm.
    steps : int, default=150
        The number of steps of the search.
    velocity_limit : float, default=0.05
        The longest move of a particle in one step.
    velocity_units : Literal['range', 'feature'], default='range'
        Whether that limit is relative to each feature's range, or in its units.
    own_pull : float, default=2.05
        How hard a particle is drawn to its own best position.
    swarm_pull : float, default=2.05
        How hard a particle is drawn to the swarm's best position.
    tries_means : bool, default=True
        Whether the class means replace centroids that are worse.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    particles: int
    steps: int
    velocity_limit: float
    velocity_units: Literal['range', 'feature']
    own_pull: float
    swarm_pull: float
    tries_means: bool
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, particles: int = 30, steps: int = 150, velocity_limit: float = 0.05, velocity_units: Literal['range', 'feature'] = 'range', own_pull: float = 2.05, swarm_pull: float = 2.05, tries_means: bool = True, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class EnetClassifier(StepClassifier):
    """Elastic-net logistic, linear or Cox regression, which selects genes; `l1_ratio=1` is lasso.

    `penalty` is glmnet's lambda, on standardised genes. Without it, inner folds choose the one
    with the least deviance.

    In method notation it is `enet`.

    Parameters
    ----------
    l1_ratio : float, default=0.5
        The lasso's proportion of the penalty, which is glmnet's alpha.
    penalty : float | None, default=None
        glmnet's lambda (for classes, 1 / (C x samples)). None chooses it on inner folds.
    folds : int, default=5
        The number of inner folds.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    l1_ratio: float
    penalty: float | None
    folds: int
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, l1_ratio: float = 0.5, penalty: float | None = None, folds: int = 5, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class EnetRegressor(StepRegressor):
    """Elastic-net logistic, linear or Cox regression, which selects genes; `l1_ratio=1` is lasso.

    `penalty` is glmnet's lambda, on standardised genes. Without it, inner folds choose the one
    with the least deviance.

    In method notation it is `enet`.

    Parameters
    ----------
    l1_ratio : float, default=0.5
        The lasso's proportion of the penalty, which is glmnet's alpha.
    penalty : float | None, default=None
        glmnet's lambda (for classes, 1 / (C x samples)). None chooses it on inner folds.
    folds : int, default=5
        The number of inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    l1_ratio: float
    penalty: float | None
    folds: int
    random_state: int | RandomState | None
    def __init__(self, l1_ratio: float = 0.5, penalty: float | None = None, folds: int = 5, *, random_state: int | RandomState | None = 0) -> None: ...

class FfacsaSelector(StepSelector):
    """Genes added one by one to a committee in which each votes for the nearer class mean.

    In method notation it is `ffacsa`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, *, random_state: int | RandomState | None = 0) -> None: ...

class FisherSelector(StepSelector):
    """The genes with the highest Fisher score, or correlation with the target, or log-rank score.

    A continuous outcome ranks them by correlation, and survival by the log-rank statistic.

    In method notation it is `fisher`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, *, random_state: int | RandomState | None = 0) -> None: ...

class FloatingSelector(StepSelector):
    """A floating search (SFFS) of the best Fisher genes, by a least-squares SVM's held-out loss.

    In method notation it is `floating`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    pool : int, default=500
        How many of the best single genes are searched.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    pool: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, pool: int = 500, *, random_state: int | RandomState | None = 0) -> None: ...

class ForestClassifier(StepClassifier):
    """A random forest, calibrated out of bag, with impurity importances.

    A node tries `tried` genes, by default the square root of their number, at `cuts` random cut
    points each. It is split only if it holds `smallest_split` different samples, by default the
    square root of theirs, or more in a large cohort with many genes. Trees draw whole groups.

    In method notation it is `forest`.

    Parameters
    ----------
    trees : int, default=500
        The number of trees.
    tried : int | None, default=None
        How many genes a node tries, on average. None is the root of their number.
    cuts : int, default=4
        How many random cut points each gene is tried at.
    smallest_split : int | None, default=None
        The fewest different samples to split. None sets it by the data's size.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    trees: int
    tried: int | None
    cuts: int
    smallest_split: int | None
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, trees: int = 500, tried: int | None = None, cuts: int = 4, smallest_split: int | None = None, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class ForestRegressor(StepRegressor):
    """A random forest, calibrated out of bag, with impurity importances.

    A node tries `tried` genes, by default the square root of their number, at `cuts` random cut
    points each. It is split only if it holds `smallest_split` different samples, by default the
    square root of theirs, or more in a large cohort with many genes. Trees draw whole groups.

    In method notation it is `forest`.

    Parameters
    ----------
    trees : int, default=500
        The number of trees.
    tried : int | None, default=None
        How many genes a node tries, on average. None is the root of their number.
    cuts : int, default=4
        How many random cut points each gene is tried at.
    smallest_split : int | None, default=None
        The fewest different samples to split. None sets it by the data's size.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    trees: int
    tried: int | None
    cuts: int
    smallest_split: int | None
    random_state: int | RandomState | None
    def __init__(self, trees: int = 500, tried: int | None = None, cuts: int = 4, smallest_split: int | None = None, *, random_state: int | RandomState | None = 0) -> None: ...

class FuzzifyTransformer(StepMap):
    """Replace each gene by its memberships of the fuzzy sets low, medium and high.

    In method notation it is `fuzzify`.
    """
    def __init__(self) -> None: ...

class FvqitClassifier(StepClassifier):
    """Local linear models at `nodes` on the frontier between the classes (a reconstruction).

    `ridge` is in units of the samples' mean squared distance from their mean.

    In method notation it is `fvqit`.

    Parameters
    ----------
    nodes : int, default=4
        The number of local models.
    steps : int, default=100
        The number of steps of the search.
    ridge : float, default=0.01
        The weight of the squared coefficients in the loss.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    nodes: int
    steps: int
    ridge: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, nodes: int = 4, steps: int = 100, ridge: float = 0.01, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class GiniSelector(StepSelector):
    """The genes on which one threshold leaves the least Gini impurity.

    In method notation it is `gini`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, *, random_state: int | RandomState | None = 0) -> None: ...

class ImputeTransformer(StepScaler):
    """Fill missing values with the gene's median; a gene that has none becomes constant.

    In method notation it is `impute`.
    """
    def __init__(self) -> None: ...

class KnnClassifier(StepClassifier):
    """The majority of the k nearest samples; a tied vote goes to the nearest member.

    In method notation it is `knn`.

    Parameters
    ----------
    k : int, default=4
        How many neighbours vote.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    k: int
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, k: int = 4, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class LbpClassifier(StepClassifier):
    """SVMs on histograms of local binary patterns, with the genes laid out as an image.

    In method notation it is `lbp`.

    Parameters
    ----------
    layouts : int, default=50
        How many random layouts of the genes as an image, one for each SVM.
    mapping : Literal['u2', 'riu2'], default='u2'
        Uniform patterns (u2), or those that rotation leaves alike (riu2).
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    layouts: int
    mapping: Literal['u2', 'riu2']
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, layouts: int = 50, mapping: Literal['u2', 'riu2'] = 'u2', *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class LdaClassifier(StepClassifier):
    """The nearest class mean under the pooled covariance, shrunk toward a diagonal one.

    By default, the more genes there are for each sample, the more `shrinkage`. With 0, a
    pseudo-inverse drops the directions whose spread is below `cutoff` times the largest.

    In method notation it is `lda`.

    Parameters
    ----------
    cutoff : float, default=1e-06
        Without shrinkage, the smallest spread to keep, as a proportion of the largest.
    shrinkage : float | None, default=None
        The diagonal's weight in the covariance. None is p / (p + samples - classes).
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    cutoff: float
    shrinkage: float | None
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, cutoff: float = 1e-06, shrinkage: float | None = None, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class LinsvmClassifier(StepClassifier):
    """A one-versus-rest linear SVM; `c` applies to samples scaled to a mean squared length of 1.

    In method notation it is `linsvm`.

    Parameters
    ----------
    c : float, default=1.0
        The SVM's cost of a sample inside the margin, or the costs to search.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    c: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, c: float = 1.0, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class ListedSelector(StepSelector):
    """The genes at these positions, counted from 0, or else the first `genes`.

    After `prepare`, a short list is scaled by the depth of the whole sample.

    In method notation it is `listed`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    columns : Sequence[int] | int, default=()
        The positions of the genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    columns: Sequence[int] | int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, columns: Sequence[int] | int = (), *, random_state: int | RandomState | None = 0) -> None: ...

class LleMapTransformer(StepMap):
    """Locally linear embedding. A new sample takes its neighbours' weighted coordinates.

    In method notation it is `lle_map`.

    Parameters
    ----------
    dimensions : int, default=45
        The most features to give.
    neighbours : int, default=10
        How many neighbours each sample is rebuilt from.
    """
    dimensions: int
    neighbours: int
    def __init__(self, dimensions: int = 45, neighbours: int = 10) -> None: ...

class LogClassifier(StepClassifier):
    """Logistic regression for each pair of classes; a class scores its summed probabilities.

    In method notation it is `log`.

    Parameters
    ----------
    ridge : float, default=0.01
        The weight of the squared coefficients in the loss.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    ridge: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, ridge: float = 0.01, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class LpqClassifier(StepClassifier):
    """SVMs on histograms of local phase quantisation, with the genes laid out as an image.

    In method notation it is `lpq`.

    Parameters
    ----------
    layouts : int, default=50
        How many random layouts of the genes as an image, one for each SVM.
    radius : int, default=3
        The radius of the window, in pixels.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    layouts: int
    radius: int
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, layouts: int = 50, radius: int = 3, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class LqpClassifier(StepClassifier):
    """SVMs on histograms of local quinary patterns: one for each layout and pair of thresholds.

    In method notation it is `lqp`.

    Parameters
    ----------
    layouts : int, default=50
        How many random layouts of the genes as an image, one for each SVM.
    mapping : Literal['u2', 'riu2'], default='u2'
        Uniform patterns (u2), or those that rotation leaves alike (riu2).
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    layouts: int
    mapping: Literal['u2', 'riu2']
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, layouts: int = 50, mapping: Literal['u2', 'riu2'] = 'u2', *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class Lvq1Classifier(StepClassifier):
    """The nearest of a few prototypes per class, started by k-means and moved by LVQ1.

    In method notation it is `lvq1`.

    Parameters
    ----------
    prototypes : int, default=2
        The number of prototypes of each class.
    passes : int, default=50
        The number of passes over the training samples.
    rate : float, default=0.1
        The learning rate at the start.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    prototypes: int
    passes: int
    rate: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, prototypes: int = 2, passes: int = 50, rate: float = 0.1, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class MinmaxTransformer(StepScaler):
    """Map each gene's training range to [0, 1], and a constant gene to 0.

    In method notation it is `minmax`.
    """
    def __init__(self) -> None: ...

class MrmrSelector(StepSelector):
    """Genes that tell much about the class and little about each other, after MDL cuts.

    In method notation it is `mrmr`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    criterion : Literal['quotient', 'difference'], default='quotient'
        How relevance and redundancy are combined.
    pool : int, default=1000
        How many of the best single genes are searched.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    criterion: Literal['quotient', 'difference']
    pool: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, criterion: Literal['quotient', 'difference'] = 'quotient', pool: int = 1000, *, random_state: int | RandomState | None = 0) -> None: ...

class NbcClassifier(StepClassifier):
    """Naive Bayes on each feature's bins, with equal priors.

    `cuts` lie at the training `quantiles`, or in the widest `gaps` near them. A quantile can fall
    inside a tight class, whose new samples then miss their bin.

    In method notation it is `nbc`.

    Parameters
    ----------
    bins : int, default=4
        How many bins each feature is cut into.
    cuts : Literal['gaps', 'quantiles'], default='gaps'
        Whether bins meet at quantiles, or in the widest gaps near them.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    bins: int
    cuts: Literal['gaps', 'quantiles']
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, bins: int = 4, cuts: Literal['gaps', 'quantiles'] = 'gaps', *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class NpeMapTransformer(StepMap):
    """Neighbourhood preserving embedding, with neighbours from the sample's own class.

    In method notation it is `npe_map`.

    Parameters
    ----------
    dimensions : int, default=45
        The most features to give.
    neighbours : int, default=5
        How many neighbours each sample is rebuilt from.
    supervised : bool, default=True
        Whether neighbours come from the sample's own class.
    """
    dimensions: int
    neighbours: int
    supervised: bool
    def __init__(self, dimensions: int = 45, neighbours: int = 5, supervised: bool = True) -> None: ...

class NscClassifier(StepClassifier):
    """Class centroids moved toward the overall one by `threshold` standard errors.

    In method notation it is `nsc`.

    Parameters
    ----------
    threshold : float, default=1.0
        How many standard errors each centroid is shrunk by.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    threshold: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, threshold: float = 1.0, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class OldaMapTransformer(StepMap):
    """Orthogonal linear discriminant analysis, which has one dimension fewer than the classes.

    In method notation it is `olda_map`.

    Parameters
    ----------
    dimensions : int, default=45
        The most features to give.
    """
    dimensions: int
    def __init__(self, dimensions: int = 45) -> None: ...

class OnppMapTransformer(StepMap):
    """Orthogonal neighbourhood preserving projection. It uses no labels.

    In method notation it is `onpp_map`.

    Parameters
    ----------
    dimensions : int, default=45
        The most features to give.
    neighbours : int, default=5
        How many neighbours each sample is rebuilt from.
    """
    dimensions: int
    neighbours: int
    def __init__(self, dimensions: int = 45, neighbours: int = 5) -> None: ...

class PlogClassifier(StepClassifier):
    """One multinomial logistic regression; scores are its probabilities.

    In method notation it is `plog`.

    Parameters
    ----------
    ridge : float, default=0.01
        The weight of the squared coefficients in the loss.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    ridge: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, ridge: float = 0.01, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class PrepareTransformer(StepScaler):
    """Normalise and log counts or intensities, and fill missing values with the gene's mean.

    In method notation it is `prepare`.

    Parameters
    ----------
    scale : Literal['detect', 'counts', 'linear', 'log'], default='detect'
        What the values are, if that is not to be detected.
    """
    scale: Literal['detect', 'counts', 'linear', 'log']
    def __init__(self, scale: Literal['detect', 'counts', 'linear', 'log'] = 'detect') -> None: ...

class PsoClassifier(StepClassifier):
    """The nearest class centroid, found by a swarm whose inertia falls as it flies.

    In method notation it is `pso`.

    Parameters
    ----------
    particles : int, default=50
        The size of the swarm.
    steps : int, default=300
        The number of steps of the search.
    velocity_limit : float, default=0.05
        The longest move of a particle in one step.
    velocity_units : Literal['range', 'feature'], default='range'
        Whether that limit is relative to each feature's range, or in its units.
    own_pull : float, default=2.0
        How hard a particle is drawn to its own best position.
    swarm_pull : float, default=2.0
        How hard a particle is drawn to the swarm's best position.
    first_inertia : float, default=0.9
        The proportion of its velocity that a particle keeps in the first step.
    last_inertia : float, default=0.4
        The proportion of its velocity that a particle keeps in the last step.
    tries_means : bool, default=True
        Whether the class means replace centroids that are worse.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    particles: int
    steps: int
    velocity_limit: float
    velocity_units: Literal['range', 'feature']
    own_pull: float
    swarm_pull: float
    first_inertia: float
    last_inertia: float
    tries_means: bool
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, particles: int = 50, steps: int = 300, velocity_limit: float = 0.05, velocity_units: Literal['range', 'feature'] = 'range', own_pull: float = 2.0, swarm_pull: float = 2.0, first_inertia: float = 0.9, last_inertia: float = 0.4, tries_means: bool = True, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class QdaClassifier(StepClassifier):
    """The nearest class mean under each class's own covariance, shrunk toward the pooled one.

    `shrinkage` is as for `lda`. With 0, each class has its own covariance alone, with a
    pseudo-inverse at `cutoff`, and its volume counts only if `log_determinant` is set.

    In method notation it is `qda`.

    Parameters
    ----------
    cutoff : float, default=1e-06
        Without shrinkage, the smallest spread to keep, as a proportion of the largest.
    log_determinant : bool, default=False
        Without shrinkage, whether a class's volume counts against it.
    shrinkage : float | None, default=None
        The diagonal's weight in the covariance. None is p / (p + samples - classes).
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    cutoff: float
    log_determinant: bool
    shrinkage: float | None
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, cutoff: float = 1e-06, log_determinant: bool = False, shrinkage: float | None = None, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class RandomSubspaceClassifier(StepClassifier):
    """SVMs that each see `genes` genes drawn at random, where 0 means half of all genes.

    In method notation it is `random_subspace`.

    Parameters
    ----------
    genes : int, default=128
        How many genes each SVM sees; 0 means half.
    members : int, default=50
        The number of SVMs.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    members: int
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, genes: int = 128, members: int = 50, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class RanksTransformer(StepScaler):
    """Replace each sample's values by their ranks within that sample.

    Ranks are spread like logged expression, so that the noisy low end counts for little. A gene
    that most samples of every class have at their lowest value, such as zero reads, becomes 0.

    In method notation it is `ranks`.
    """
    def __init__(self) -> None: ...

class RbfClassifier(StepClassifier):
    """Pairwise regression on the products of samples with k-means centres.

    In method notation it is `rbf`.

    Parameters
    ----------
    kernel : Literal['linear', 'exponential', 'distance'], default='linear'
        The function of a sample and a centre that is regressed on.
    samples_per_centre : int, default=3
        The number of training samples for each k-means centre.
    intercept : bool, default=True
        Whether the regression has a constant term.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    kernel: Literal['linear', 'exponential', 'distance']
    samples_per_centre: int
    intercept: bool
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, kernel: Literal['linear', 'exponential', 'distance'] = 'linear', samples_per_centre: int = 3, intercept: bool = True, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class RbfnClassifier(StepClassifier):
    """Pairwise regression on the distances of samples from k-means centres.

    In method notation it is `rbfn`.

    Parameters
    ----------
    kernel : Literal['linear', 'exponential', 'distance'], default='distance'
        The function of a sample and a centre that is regressed on.
    samples_per_centre : int, default=3
        The number of training samples for each k-means centre.
    intercept : bool, default=False
        Whether the regression has a constant term.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    kernel: Literal['linear', 'exponential', 'distance']
    samples_per_centre: int
    intercept: bool
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, kernel: Literal['linear', 'exponential', 'distance'] = 'distance', samples_per_centre: int = 3, intercept: bool = False, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class RfeSelector(StepSelector):
    """The genes that survive dropping those with the least weight in a linear SVM, in rounds.

    In method notation it is `rfe`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    drop : float, default=0.1
        The proportion of the genes that each round drops.
    c : float, default=1.0
        The SVM's cost of a sample inside the margin, or the costs to search.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    drop: float
    c: float
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, drop: float = 0.1, c: float = 1.0, *, random_state: int | RandomState | None = 0) -> None: ...

class SbmlrSelector(StepSelector):
    """The genes that a self-tuning L1 logistic regression uses; often far fewer than `genes`.

    In method notation it is `sbmlr`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, *, random_state: int | RandomState | None = 0) -> None: ...

class SignatureClassifier(StepClassifier):
    """Discriminants on gene panels of several sizes, made to hold on another platform.

    In method notation it is `signature`.

    Parameters
    ----------
    genes : Sequence[int] | int, default=(32, 128, 512, 2048)
        The sizes of the gene panels.
    shift : float, default=3.0
        The variance of a gene's shift between platforms, in typical variances.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: Sequence[int] | int
    shift: float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, genes: Sequence[int] | int = (32, 128, 512, 2048), shift: float = 3.0, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class StandardizeTransformer(StepScaler):
    """Give each gene mean 0 and standard deviation 1; a constant gene becomes 0.

    In method notation it is `standardize`.
    """
    def __init__(self) -> None: ...

class SumRuleClassifier(StepClassifier):
    """The sum of the scores of the `members`, with equal weights unless `weights` are given.

    In method notation it is `sum_rule`.

    Parameters
    ----------
    members : Sequence[str] | str, default=('fi', 'npe', 'tw')
        The methods to fuse, in notation.
    weights : Sequence[float] | float, default=()
        The weight of each member.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    members: Sequence[str] | str
    weights: Sequence[float] | float
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, members: Sequence[str] | str = ('fi', 'npe', 'tw'), weights: Sequence[float] | float = (), *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class SvmgdClassifier(StepClassifier):
    """A soft-margin SVM by coordinate ascent, with a search over gamma and C.

    In method notation it is `svmgd`.

    Parameters
    ----------
    gamma : Sequence[float] | float, default=(3.0517578125e-05, 0.0001220703125, 0.00048828125, 0.001953125, 0.0078125, 0.03125, 0.125, 0.5, 2.0, 8.0)
        The kernel widths to search.
    c : Sequence[float] | float, default=(0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)
        The SVM's cost of a sample inside the margin, or the costs to search.
    sweeps : int, default=50
        The number of passes over the training samples.
    gamma_units : Literal['spread', 'feature'], default='spread'
        Whether distances are in units of the training spread, or as they come.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    gamma: Sequence[float] | float
    c: Sequence[float] | float
    sweeps: int
    gamma_units: Literal['spread', 'feature']
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, gamma: Sequence[float] | float = (3.0517578125e-05, 0.0001220703125, 0.00048828125, 0.001953125, 0.0078125, 0.03125, 0.125, 0.5, 2.0, 8.0), c: Sequence[float] | float = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0), sweeps: int = 50, gamma_units: Literal['spread', 'feature'] = 'spread', *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class SvmlsClassifier(StepClassifier):
    """A least-squares SVM, with a search over gamma and C.

    In method notation it is `svmls`.

    Parameters
    ----------
    gamma : Sequence[float] | float, default=(3.0517578125e-05, 0.0001220703125, 0.00048828125, 0.001953125, 0.0078125, 0.03125, 0.125, 0.5, 2.0, 8.0)
        The kernel widths to search.
    c : Sequence[float] | float, default=(0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)
        The SVM's cost of a sample inside the margin, or the costs to search.
    gamma_units : Literal['spread', 'feature'], default='spread'
        Whether distances are in units of the training spread, or as they come.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    gamma: Sequence[float] | float
    c: Sequence[float] | float
    gamma_units: Literal['spread', 'feature']
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, gamma: Sequence[float] | float = (3.0517578125e-05, 0.0001220703125, 0.00048828125, 0.001953125, 0.0078125, 0.03125, 0.125, 0.5, 2.0, 8.0), c: Sequence[float] | float = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0), gamma_units: Literal['spread', 'feature'] = 'spread', *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class TspClassifier(StepClassifier):
    """A vote of a few rules such as "gene A is above gene B", which need no normalising.

    Inner folds choose an odd number of pairs up to `most_pairs`. Pairs are sought among the
    `candidates` genes whose ranks within a sample differ most by class. With more than two
    classes, each has its own pairs against the rest.

    In method notation it is `tsp`.

    Parameters
    ----------
    most_pairs : int, default=9
        The largest number of pairs in a class's rule.
    candidates : int, default=200
        How many genes pairs are sought among. The time grows with its square.
    folds : int, default=5
        The number of inner folds.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    most_pairs: int
    candidates: int
    folds: int
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, most_pairs: int = 9, candidates: int = 200, folds: int = 5, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class TtestSelector(StepSelector):
    """The genes with the largest |t| of any class against the rest, on population variances.

    In method notation it is `ttest`.

    Parameters
    ----------
    genes : int, default=450
        How many genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 450, *, random_state: int | RandomState | None = 0) -> None: ...

class TunedSvmClassifier(StepClassifier):
    """An SVM whose kernel and C are chosen by cross-validation within the training samples.

    In method notation it is `tuned_svm`.

    Parameters
    ----------
    kernels : Literal['all', 'linear', 'polynomial', 'rbf'], default='all'
        The kernels to search.
    c : Sequence[float] | float, default=(0.1, 1.0, 10.0, 100.0, 1000.0)
        The SVM's cost of a sample inside the margin, or the costs to search.
    folds : int, default=10
        The number of inner folds.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    kernels: Literal['all', 'linear', 'polynomial', 'rbf']
    c: Sequence[float] | float
    folds: int
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, kernels: Literal['all', 'linear', 'polynomial', 'rbf'] = 'all', c: Sequence[float] | float = (0.1, 1.0, 10.0, 100.0, 1000.0), folds: int = 10, *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class VoteClassifier(StepClassifier):
    """The majority vote of the `members`. The sum rule breaks ties, and ranks for the AUC.

    In method notation it is `vote`.

    Parameters
    ----------
    members : Sequence[str] | str, default=('fi', 'npe', 'tw')
        The methods to fuse, in notation.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    members: Sequence[str] | str
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, members: Sequence[str] | str = ('fi', 'npe', 'tw'), *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class WaveletTransformer(StepMap):
    """One wavelet sub-band of each sample, with the genes in the order that they have.

    In method notation it is `wavelet`.

    Parameters
    ----------
    family : Literal['haar', 'db7', 'sym2', 'coif2', 'bior2.2', 'rbio2.2'], default='db7'
        The wavelet, as PyWavelets names it.
    level : int, default=2
        The level of the wavelet decomposition.
    part : Literal['approximation', 'detail'], default='detail'
        Which sub-band of that level to give.
    """
    family: Literal['haar', 'db7', 'sym2', 'coif2', 'bior2.2', 'rbio2.2']
    level: int
    part: Literal['approximation', 'detail']
    def __init__(self, family: Literal['haar', 'db7', 'sym2', 'coif2', 'bior2.2', 'rbio2.2'] = 'db7', level: int = 2, part: Literal['approximation', 'detail'] = 'detail') -> None: ...

class WaveletSumClassifier(StepClassifier):
    """The sum of SVMs on wavelet sub-bands. With no `bands`, it has those shipped for OldTW.

    In method notation it is `wavelet_sum`.

    Parameters
    ----------
    bands : Sequence[str] | str, default=()
        Wavelet sub-bands, one for each SVM.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    bands: Sequence[str] | str
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, bands: Sequence[str] | str = (), *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class WaveletVoteClassifier(StepClassifier):
    """The vote of SVMs on wavelet sub-bands. With no `bands`, it has those shipped for TW.

    In method notation it is `wavelet_vote`.

    Parameters
    ----------
    bands : Sequence[str] | str, default=()
        Wavelet sub-bands, one for each SVM.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    bands: Sequence[str] | str
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, bands: Sequence[str] | str = (), *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class WeightedFusionClassifier(StepClassifier):
    """The sum of fi, npe, tw and lp5, with shipped weights that were chosen on other data.

    In method notation it is `weighted_fusion`.

    Parameters
    ----------
    members : Sequence[str] | str, default=('fi', 'npe', 'tw', 'lp5')
        The methods to fuse, in notation.
    probability : bool, default=False
        Whether to calibrate probabilities on inner folds.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    members: Sequence[str] | str
    probability: bool
    random_state: int | RandomState | None
    def __init__(self, members: Sequence[str] | str = ('fi', 'npe', 'tw', 'lp5'), *, probability: bool = False, random_state: int | RandomState | None = 0) -> None: ...

class WelchSelector(StepSelector):
    """Each pair of classes in turn adds its gene with the largest Welch |t|.

    In method notation it is `welch`.

    Parameters
    ----------
    genes : int, default=20
        How many genes to keep.
    random_state : int | RandomState | None, default=0
        Decides every random draw.
    """
    genes: int
    random_state: int | RandomState | None
    def __init__(self, genes: int = 20, *, random_state: int | RandomState | None = 0) -> None: ...
