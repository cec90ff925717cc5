"""Rough times on one core, fitted to measurements. They size tasks and drive the progress bar."""

from collections.abc import Mapping, Sequence

from microsql.data.dataset import Dataset
from microsql.methods.classifiers.kernel_machines.exponential_svm import AscentSvm, LeastSquaresSvm
from microsql.methods.classifiers.network import GRIDS, NeuralNetwork
from microsql.methods.classifiers.prototypes.swarm import Swarm
from microsql.methods.core.batch_steps import BatchClassifier
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.preparation.fuzzify import Fuzzify
from microsql.studies.roc.grid import RocSettings
from microsql.studies.roc.replicates import build_recodings, simplify_recoding


def estimate_replicate_seconds(
    methods: Mapping[str, Pipeline],
    settings: RocSettings,
    dataset: Dataset,
    n_train: int,
    gene_counts: Sequence[int],
) -> float:
    """The CPU seconds of all cells of one replicate, with true and with permuted labels."""
    recodings = build_recodings(settings).values()
    fits = sum(
        _estimate_fit_seconds(
            pipeline, n_train, genes * (3 if Fuzzify() in recoding else 1), len(dataset.classes)
        )
        for pipeline in methods.values()
        for recoding in dict.fromkeys(simplify_recoding(one, pipeline) for one in recodings)
        for genes in gene_counts
    )
    ranking = 2e-9 * n_train * len(dataset.features) * (settings.fit_on == "training")
    return 2 * (fits + ranking)


def _estimate_fit_seconds(pipeline: Pipeline, n: int, p: int, n_classes: int) -> float:
    classifier = pipeline.predictor
    if isinstance(classifier, NeuralNetwork):
        vectors = -(-(len(GRIDS[classifier.grid]) ** 2) // 16)
        units = classifier.list_hidden_sizes(p, n_classes).sum()
        return 4e-10 * vectors * classifier.sweeps * n * (250 + units * (min(n, 2 * p) + 60))
    if isinstance(classifier, Swarm):
        return 4e-11 * classifier.particles * classifier.steps * (p + 6) * (n + 8 * n_classes)
    if isinstance(classifier, AscentSvm):
        return 5e-9 * classifier.sweeps * n * n
    if isinstance(classifier, LeastSquaresSvm):
        return 1e-7 * n * n + 1e-9 * n**3
    return (1e-5 if isinstance(classifier, BatchClassifier) else 1e-3) + 3e-8 * n * p
