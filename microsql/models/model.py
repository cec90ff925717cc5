"""A trained model: a description and plain arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import msgspec
import numpy as np

from microsql.arrays import Bools, Floats, Ints
from microsql.data.samples import Samples
from microsql.errors import DataError
from microsql.methods.core.fit import Arrays, Fit
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.postprocessor import PostProcessor
from microsql.methods.core.subsets import Subset
from microsql.methods.postprocessing.decision import DecisionRule, ThresholdTarget
from microsql.methods.postprocessing.lab_shift import LabShift, mix_probabilities
from microsql.methods.preparation.logarithm import Logarithm, get_fitted_logarithm
from microsql.methods.preparation.prepare import Prepare
from microsql.methods.selectors.listed import Listed
from microsql.methods.transfer.ranks import Ranks
from microsql.models.description import Description, TrainingRequest, parse_pipeline
from microsql.models.input_checks.reference import Reference
from microsql.models.serialization.arrays import compute_digest, flatten_fit, unflatten_fit
from microsql.outcomes.predictions import Predictions

MODEL_FORMAT = 3
"""Rises when a stored model would be read differently."""
PROBE_TOLERANCE = 1e-4

Processor = TypeVar("Processor", bound=PostProcessor)


@dataclass(frozen=True, eq=False)
class TrainedModel:
    description: Description
    arrays: Arrays
    """By path: the pipeline's under `fit/`, and each input check's under its own name."""

    @cached_property
    def pipeline(self) -> Pipeline:
        return parse_pipeline(self.description)

    @cached_property
    def _root(self) -> Fit:
        return unflatten_fit(self.arrays)

    def get_part(self, name: str) -> Fit:
        """The arrays under `name/`. It is empty for a check that the model does not have."""
        return self._root.get_part(name)

    @property
    def fit(self) -> Fit:
        return self.get_part("fit")

    @cached_property
    def reference(self) -> Reference:
        return Reference(self.get_part("reference").arrays)

    @property
    def is_portable(self) -> bool:
        """Whether it ranks each sample's genes, and so takes any scale and platform."""
        return isinstance(self.pipeline.steps[0], Ranks)

    @property
    def takes_any_scale(self) -> bool:
        return self.is_portable or self.pipeline.predictor.is_self_normalizing

    @property
    def ranked_genes(self) -> Bools:
        """(features,): those that a portable model ranks."""
        return Ranks.get_ranked_genes(self.fit.get_part("0"))

    @property
    def logarithm(self) -> Logarithm | None:
        """What its first step does to raw values, if that is `prepare`."""
        is_prepared = isinstance(self.pipeline.steps[0], Prepare)
        return get_fitted_logarithm(self.fit.get_part("0")) if is_prepared else None

    @property
    def unlogs(self) -> bool:
        """Whether it takes logged counts back to counts, to measure their depth."""
        return bool(self.logarithm and self.logarithm.base)

    @property
    def n_samples(self) -> int:
        return int(self.arrays["n_samples"])

    @property
    def needed(self) -> Ints:
        """The features that new samples must have, best first where the method ranks them."""
        return self.arrays["needed"]

    @property
    def class_proportions(self) -> Floats:
        """(classes,): among the samples that the probabilities were calibrated on."""
        return self.arrays["class_sizes"] / self.arrays["class_sizes"].sum()

    @property
    def threshold_target(self) -> ThresholdTarget | None:
        rule = self.find_postprocessor(DecisionRule)
        return rule.target if rule else None

    @property
    def thresholds(self) -> Floats | None:
        """The predicted class is the one whose probability is the largest multiple of these.

        None if the method's highest score decides, or the outcome is no class.
        """
        if not self.find_postprocessor(DecisionRule):
            return None
        probabilities = self.fit.get_part(DecisionRule.name)["thresholds"][None]
        boundary = Predictions(probabilities, np.zeros(1, dtype=int), probabilities)
        if shift := self.find_postprocessor(LabShift):
            boundary = shift.apply(self.fit.get_part(shift.name), boundary, 0)
        return np.asarray(self._allow_for_centering(boundary).probabilities)[0]

    @property
    def base_probabilities(self) -> Floats:
        """(classes,): what each class gets whatever the sample, from the doubt about its lab."""
        base = np.zeros((1, len(self.description.classes)))
        if shift := self.find_postprocessor(LabShift):
            base += shift.get_base_probabilities(self.fit.get_part(shift.name))
        floor = self._allow_for_centering(Predictions(base, np.zeros(1, dtype=int), base))
        return np.asarray(floor.probabilities)[0]

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of all but the samples' names and the request, the same on every platform."""
        content = replace(self.drop_samples().description, request=TrainingRequest())
        arrays = {key: array for key, array in self.arrays.items() if key != "seal"}
        return compute_digest(msgspec.json.encode(content), arrays)

    def find_postprocessor(self, kind: type[Processor]) -> Processor | None:
        return next((one for one in self.pipeline.postprocessors if isinstance(one, kind)), None)

    def list_candidates(self) -> list[str]:
        """The ids of the features from which its method chose."""
        features = self.description.features
        listed = [step.columns for step in self.pipeline.steps if isinstance(step, Listed)]
        return [features[j] for j in (listed and listed[0]) or range(len(features))]

    def create_subset(
        self, x: Floats, covariates: Floats | None = None, batches: Ints | None = None
    ) -> Subset:
        """New samples (m, features) as the steps take them. Absent `covariates` are missing."""
        expected = self.description.covariates
        samples = replace(Samples.create_anonymous(len(x)), batches=batches)
        if expected:
            values = np.full((len(x), len(expected)), np.nan) if covariates is None else covariates
            n_levels = tuple(len(one.levels) for one in expected)
            samples = replace(samples, covariates=values, n_levels=n_levels)
        return Subset.from_unlabelled(x, samples)

    def normalize(self, x: Floats) -> Floats:
        """Map (m, features) to the first step's output, of which a formula is."""
        if not self.pipeline.transformers:
            return self.pipeline.predictor.normalize(self.fit.get_part("classifier"), x)
        return self.pipeline.transformers[0].apply(self.fit.get_part("0"), x)

    def to_reference_scale(self, x: Floats) -> Floats:
        """Map (m, features) to the values that `reference` describes."""
        return self.normalize(x) if self.takes_any_scale else x

    def postprocess(
        self, scores: Floats, *, is_aligned: bool = False, is_mixed: bool = False
    ) -> Predictions:
        """From the last step's `scores` (m, outputs).

        Args:
            is_aligned: Whether the samples were aligned as a cohort, and so centred by gene.
            is_mixed: Whether they are known to hold several classes.
        """
        pipeline, seed = self.pipeline, self.description.seed
        ranking_scores = pipeline.predictor.to_ranking_scores(scores)
        predictions = pipeline.postprocess(self.fit, ranking_scores, seed)
        if self.description.classes and predictions.predicted_class is None:
            predictions = replace(predictions, predicted_class=pipeline.decide(self.fit, scores))
        return predictions if is_mixed else self._allow_for_centering(predictions, is_aligned)

    def _allow_for_centering(
        self, predictions: Predictions, is_aligned: bool = False
    ) -> Predictions:
        """Centring a cohort of one class leaves scores that say nothing of the class."""
        if predictions.probabilities is None or not (is_aligned or self.arrays["is_centered"]):
            return predictions
        base = self.arrays["one_class_probability"] * self.class_proportions
        probabilities = mix_probabilities(predictions.probabilities, base)
        return replace(predictions, probabilities=probabilities)

    def predict_unchecked(self, x: Floats) -> Predictions:
        """For (m, features), with no check of the values and no batch or covariates."""
        return self.postprocess(self.pipeline.score(self.fit, self.create_subset(x)))

    def compute_probe_output(self) -> Floats:
        """The numbers that it predicts for `probe`, a synthetic sample."""
        predictions = self.predict_unchecked(self.arrays["probe"])
        if predictions.probabilities is not None:
            return predictions.probabilities
        columns = predictions.scores, predictions.low, predictions.survival_probability
        return np.column_stack([column for column in columns if column is not None])

    def with_parts(self, **parts: Fit) -> TrainedModel:
        """A copy in which the arrays under each name are replaced."""
        kept = {key: one for key, one in self.arrays.items() if key.partition("/")[0] not in parts}
        added = {key: np.asarray(one) for key, one in flatten_fit(Fit(parts=parts)).items()}
        return TrainedModel(self.description, kept | added)

    def drop_samples(self) -> TrainedModel:
        """Without the samples' ids, classes and groups, or the paths of the user's files."""
        request = self.description.request
        request = replace(request, genes_in=("",) * bool(request.genes_in))
        description = replace(self.description, samples=(), labels=(), groups=None, request=request)
        return TrainedModel(description, self.arrays)

    def seal(self) -> TrainedModel:
        """With its checksum as an array, which shows a later change to any part."""
        seal = np.frombuffer(bytes.fromhex(self.checksum), np.uint8)
        return TrainedModel(self.description, self.arrays | {"seal": seal})

    def require_same_answers(self) -> None:
        """Refuse a model that this release would apply differently from the one that trained it."""
        try:
            output, expected = self.compute_probe_output(), self.arrays["probe_output"]
            is_same = np.allclose(output, expected, rtol=PROBE_TOLERANCE, atol=PROBE_TOLERANCE)
        except (ValueError, LookupError, TypeError):
            is_same = False
        if not is_same:
            raise DataError(
                f"The model was trained with microsql {self.description.version}, and does not "
                "give the same answers here, with this release and its libraries. Use those that "
                "trained it, or train it again."
            )
