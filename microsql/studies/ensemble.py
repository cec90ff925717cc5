"""The study of Nanni, Brahnam and Lumini (2012): selectors, transforms and ensembles of SVMs."""

from collections.abc import Iterable
from typing import Any

from microsql.analyses.task import Rows
from microsql.data.dataset import Dataset
from microsql.findings import Finding
from microsql.methods.classifiers.published import AS_PUBLISHED
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.ensembles.paper_pipelines import PAPER_PIPELINES
from microsql.methods.ensembles.random_subspace import RandomSubspace
from microsql.methods.ensembles.textures import Lqp, Texture
from microsql.studies.counts import check_depth, equalize_depth
from microsql.studies.cross_validation import CrossValidationStudy

MAIN_DATASETS = (
    "ovarian",
    "prostate",
    "lung",
    "breast:part=train",
    "cns",
    "colon",
    "duke",
    "golub",
    "dlbcl",
)
VALIDATION_DATASETS = ("wang", "beer")
SECONDS_PER_SAMPLE = {"quinary": 8e-3, "textures": 8e-4, "subspaces": 8e-4}
OTHER_SECONDS_PER_SAMPLE = 2e-4


class EnsembleStudy(CrossValidationStudy):
    name = "ensemble"
    summary = "ensemble"
    default_methods = tuple(PAPER_PIPELINES)
    step_defaults = AS_PUBLISHED
    paper_datasets = MAIN_DATASETS + VALIDATION_DATASETS
    pools_auc = True

    def group_methods(self, dataset: Dataset) -> Iterable[tuple[tuple[str, ...], float]]:
        """Methods with work in common stay together, and the slowest have a task each."""
        fused = {member for p in self.methods.values() for member in p.members}
        families: dict[tuple[str, str], list[str]] = {}
        for name, pipeline in self.methods.items():
            kind = "" if pipeline in fused else _classify_pipeline(pipeline)
            families.setdefault((kind, name if kind == "quinary" else ""), []).append(name)
        for (kind, _), names in families.items():
            seconds = SECONDS_PER_SAMPLE.get(kind, OTHER_SECONDS_PER_SAMPLE)
            n = len(dataset.samples)
            # Kernel matrices take over at a few hundred samples, and selection at many genes.
            method_seconds = seconds * n * (1 + n / 500) + 1e-8 * dataset.values.size
            yield tuple(names), method_seconds * len(names)

    def compute(self, task: Any, dataset: Dataset) -> Rows:
        return super().compute(task, equalize_depth(dataset))

    def check_data(self, dataset: Dataset) -> list[Finding]:
        return super().check_data(dataset) + check_depth(dataset)


def _classify_pipeline(pipeline: Pipeline) -> str:
    match pipeline.predictor:
        case Lqp():
            return "quinary"
        case Texture():
            return "textures"
        case RandomSubspace():
            return "subspaces"
    return ""
