"""What a model records beside its arrays, and its pipeline as text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import msgspec

from microsql.data.assays import Assay
from microsql.data.clinical import Covariate
from microsql.data.scale import Scale
from microsql.errors import DataError
from microsql.methods.core.notation import parse_steps
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.postprocessor import PostProcessor
from microsql.methods.core.steps import Predictor, Step, Transformer
from microsql.methods.ensembles.fusion import Fusion, SumRule, Vote
from microsql.methods.postprocessing.calibration import Calibration
from microsql.methods.postprocessing.decision import DecisionRule
from microsql.methods.postprocessing.intervals import PredictionInterval, TrainingMean
from microsql.methods.postprocessing.lab_shift import LabShift
from microsql.methods.postprocessing.rescaling import Rescaling
from microsql.methods.postprocessing.survival import SurvivalProbability
from microsql.outcomes.base import OutcomeKind

POSTPROCESSORS = {
    postprocessor.name: postprocessor
    for postprocessor in (
        Calibration,
        DecisionRule,
        LabShift,
        PredictionInterval,
        Rescaling,
        SurvivalProbability,
        TrainingMean,
    )
}


@dataclass(frozen=True)
class TrainingRequest:
    """The options of `train` as the user gave them, from which suggested commands are built."""

    datasets: tuple[str, ...] = ()
    method: str | None = None
    genes_in: tuple[str, ...] = ()
    """Files and data sets. An empty string stands for ids that have no such name."""
    covariates: tuple[str, ...] = ()
    sensitivity: float | None = None
    specificity: float | None = None
    survival_time: float | None = None
    portable: bool = False
    same_class: tuple[str, ...] = ()
    seed: int = 0


@dataclass(frozen=True)
class Recalibration:
    """The local samples on which a copy of a model was calibrated."""

    model: str
    model_checksum: str
    source: str
    source_checksum: str
    n_samples: int


@dataclass(frozen=True)
class Description:
    method: str
    """As the user named it."""
    steps: tuple[str, ...]
    """What was fitted, with every parameter."""
    dataset: str
    dataset_checksum: str
    classes: tuple[str, ...]
    """Empty, as `positive_class` and each of `labels` is, unless the outcome is a class."""
    positive_class: str
    scale: Scale
    seed: int
    version: str
    samples: tuple[str, ...]
    """Empty, as `labels` and `groups` are, in a model that was exported without them."""
    labels: tuple[str, ...]
    groups: tuple[str, ...] | None
    features: tuple[str, ...]
    covariates: tuple[Covariate, ...] = ()
    artefacts: tuple[str, ...] = ()
    """Why the training set is confounded, if it is."""
    verdict: str = "untested"
    outcome: OutcomeKind = "class"
    score_kind: OutcomeKind = "class"
    """What the last step predicts, which for a horizon's classes may be survival."""
    target: str | None = None
    time_unit: str | None = None
    horizon: float | None = None
    assay: Assay | None = None
    gene_ids: str = ""
    """What identifies the features beside their names, as `Genes` serializes it."""
    postprocessors: tuple[str, ...] = ()
    """Each as JSON, with its name and parameters."""
    recalibration: Recalibration | None = None
    request: TrainingRequest = field(default_factory=TrainingRequest)


def format_steps(pipeline: Pipeline) -> tuple[str, ...]:
    """Each step in notation that relies on no default and no name of a pipeline."""
    return tuple(map(_format_step, pipeline.steps))


def format_postprocessors(postprocessors: Sequence[PostProcessor]) -> tuple[str, ...]:
    return tuple(json.dumps([one.name, msgspec.to_builtins(one)]) for one in postprocessors)


def parse_pipeline(description: Description) -> Pipeline:
    """The pipeline that `format_steps` and `format_postprocessors` wrote."""
    *leading, last = (step for text in description.steps for step in parse_steps(text))
    if not isinstance(last, Predictor):
        raise DataError(
            f"Invalid model: the last of description.steps is {last.name!r}; expected a predictor."
        )
    postprocessors = tuple(
        msgspec.convert(parameters, POSTPROCESSORS[name])
        for name, parameters in map(json.loads, description.postprocessors)
    )
    transformers = tuple(step for step in leading if isinstance(step, Transformer))
    return Pipeline(transformers, last, postprocessors, description.score_kind)


def _format_step(step: Step) -> str:
    values = {parameter.name: getattr(step, parameter.name) for parameter in fields(step)}
    name = step.name
    if isinstance(step, Fusion):
        # A fit holds its own weights, so `weighted_fusion` scores as any other sum does.
        name = name if isinstance(step, Vote) else SumRule.name
        values["members"] = ["+".join(format_steps(member)) for member in step.pipelines]
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in values.items())})"
