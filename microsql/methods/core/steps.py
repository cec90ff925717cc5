"""What every step is: a frozen dataclass of parameters, and what it declares about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import ClassVar

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.errors import DataError
from microsql.methods.core.arrays import AffineMap, ArraySpec
from microsql.methods.core.fit import Fit, record_reduction
from microsql.methods.core.subsets import Source, Subset, Training, Trial
from microsql.outcomes.base import ALL_KINDS, Outcome, OutcomeKind
from microsql.settings import Count


@dataclass(frozen=True)
class Step(ABC):
    """Fields are parameters, and all have defaults. The first line of the docstring is the help."""

    name: ClassVar[str]
    supported_outcomes: ClassVar[frozenset[OutcomeKind]] = frozenset({"class"})
    reads_in_place: ClassVar[bool] = False
    """Whether a trial costs it no copy of the matrix. It sizes tasks, and changes no result."""
    imputes: ClassVar[bool] = False
    """Whether it fills missing values, and leaves the others as they are."""
    reads_annotations: ClassVar[bool] = False
    """Whether it needs more of a sample than its values, which scikit-learn cannot hand on."""

    @abstractmethod
    def fit(self, training: Training) -> Fit:
        """Learn from `training`. Call `fitted` to share the result."""

    def fit_cached(self, training: Training) -> Fit:
        return training.shared(("fit", self), lambda: self.fit(training))

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        """The input columns on which its output depends, best first where they are ranked."""
        return np.arange(n_genes)

    def get_array_schema(self) -> Mapping[str, ArraySpec]:
        """The arrays of its fit, by name or by a pattern such as `*weights` for those of parts.

        One that a kernel reads, that holds samples, or that may be NaN must be listed.
        """
        return {}

    def get_affine_map(self, fit: Fit) -> AffineMap | None:
        """Its output as a function of its input, or None if that is not affine."""
        return None

    def get_preparation_formula(self, fit: Fit) -> str:
        """As a pipeline's first step: what a measured value `x` becomes in a model's formula."""
        return f"{self.name}(x)"

    def with_member_defaults(self, defaults: Mapping[str, Mapping[str, object]]) -> Step:
        """A step made of other methods hands parameters by step name down to them."""
        return self

    def require_finite(self, x: Floats | Subset) -> None:
        """For steps whose arithmetic would hide a NaN and give a wrong answer."""
        if isinstance(x, Subset):
            if x.means_from is not None or x.source.is_complete:
                return
            x = x.x
        # The sum of squares is the cheaper test, but can overflow.
        if not (np.isfinite(np.vdot(x, x)) or np.isfinite(x).all()):
            raise DataError(
                f"The input of {self.name} has missing (NaN) or infinite values. "
                "Start the method with `impute`."
            )

    def __str__(self) -> str:
        """The step in method notation, with the parameters that differ from their defaults."""
        arguments = [
            f"{parameter.name}={_format_notation(getattr(self, parameter.name))}"
            for parameter in fields(self)
            if getattr(self, parameter.name) != parameter.default
        ]
        return f"{self.name}({', '.join(arguments)})" if arguments else self.name


def _format_notation(value: object) -> str:
    return repr(list(value) if isinstance(value, tuple) else value)


@dataclass(frozen=True)
class Transformer(Step):
    """A preparation or a transform: it maps each sample to new features."""

    supported_outcomes = ALL_KINDS
    keeps_features: ClassVar[bool] = False
    """Whether output column j is still input feature j, as after scaling."""
    evens_scales: ClassVar[bool] = False
    """Whether it takes values on any scale, and gives complete and roughly logarithmic ones."""

    @abstractmethod
    def apply(self, fit: Fit, x: Floats) -> Floats:
        """Map (m, p) to a C-ordered (m, q). No row of the result depends on another row.

        The result may be `x` itself, so no step may write to its input.
        """

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        """`apply`. A step that needs more than the values, such as the batch, overrides it."""
        return self.apply(fit, subset.x)

    def transform_source(self, fit: Fit, subset: Subset) -> Source:
        """`apply_to`, for the next step. A step may put off the work until a part is read."""
        return Source(self.apply_to(fit, subset))

    def transform_training(self, training: Training) -> Training:
        """The training samples as the next step of a pipeline sees them."""

        def transform() -> Training:
            mapped = training.with_values(
                self.transform_source(self.fit_cached(training), training)
            )
            # Not `training` itself: a cycle would keep both matrices until the collector ran.
            given = Subset(training.source, training.samples, training.rows, training.means_from)
            return replace(mapped, origin=training.origin or given)

        return training.shared(("output", self), transform)

    def fit_and_apply(self, trial: Trial) -> tuple[Fit, Trial]:
        """A label-free step can override this to share its work among splits. The fit that it
        gives then needs no arrays."""
        fit, tested = self.fit_cached(trial.training), trial.tested
        mapped = tested.with_values(self.transform_source(fit, tested))
        return fit, Trial(self.transform_training(trial.training), mapped)


@dataclass(frozen=True)
class Selector(Transformer):
    """A transformer that keeps `genes` of the features, or as many as it can."""

    genes: Count = 450

    supported_outcomes = frozenset({"class"})
    is_nested: ClassVar[bool] = False
    """Whether asking for fewer genes gives the first of those that asking for more gives."""

    @abstractmethod
    def select(self, training: Training) -> Ints:
        """The columns to keep, best first."""

    def fit(self, training: Training) -> Fit:
        self.require_finite(training)
        return self.build_selection_fit(self.select(training))

    def build_selection_fit(self, columns: Ints, weights: Floats | None = None) -> Fit:
        reduced = record_reduction("genes", self.genes, len(columns))
        return Fit({"columns": columns}, columns, weights, reduced=reduced)

    def get_input_columns(self, fit: Fit, n_genes: int) -> Ints:
        return fit["columns"]

    def apply(self, fit: Fit, x: Floats) -> Floats:
        return x.take(fit["columns"], axis=1)

    def apply_to(self, fit: Fit, subset: Subset) -> Floats:
        return subset.columns(fit["columns"])

    def get_array_schema(self) -> Mapping[str, ArraySpec]:
        return {"columns": ArraySpec("c", values="index")}

    def get_affine_map(self, fit: Fit) -> AffineMap:
        return AffineMap(fit["columns"], 1.0, 0.0)


@dataclass(frozen=True)
class Predictor(Step):
    """The last step of a pipeline.

    Its scores have a column for each class; or one column, which is the log hazard ratio against
    the training median or the predicted value.
    """

    gives_probabilities: ClassVar[bool] = False
    """Whether each sample's scores are class probabilities, calibrated at the training shares."""
    takes_all_genes: ClassVar[bool] = False
    """Whether it is meant for a whole matrix. Any other that is named alone is given a panel."""
    is_self_normalizing: ClassVar[bool] = False
    """Whether it takes raw values on any scale, and uses only the columns that it `reads`."""
    standardizes_input: ClassVar[bool] = False
    """Whether it standardises each feature itself, so that doing so first changes no score."""

    @abstractmethod
    def score(self, fit: Fit, x: Floats) -> Floats:
        """Map (m, p) to (m, outputs). NaN marks a failed fit."""

    def score_of(self, fit: Fit, subset: Subset) -> Floats:
        """`score`. A step that needs more than the values, such as covariates, overrides it."""
        return self.score(fit, subset.x)

    def fit_and_score(self, trial: Trial) -> tuple[Fit, Floats]:
        """Override it where the two have costly work in common. The fit needs no arrays."""
        fit = self.fit_cached(trial.training)
        return fit, self.score_of(fit, trial.tested)

    @property
    def needs_logs(self) -> bool:
        """Whether its scores are probabilities, calibrated or not, and so no logits."""
        return self.gives_probabilities

    def select_outcome(self, outcome: Outcome) -> Outcome:
        """What it predicts of `outcome`, which for a horizon's classes may be the follow-up."""
        selected = outcome.select_kind(self.supported_outcomes)
        if selected is None:
            raise DataError(f"The step {self.name} cannot predict a {outcome.kind} outcome.")
        return selected

    def normalize(self, fit: Fit, x: Floats) -> Floats:
        """(m, p): the values of which its affine map is. Only a self-normalizing step's differ."""
        return x

    def restrict_input(self, fit: Fit) -> Fit:
        """A self-normalizing step's fit, for an input that has just the columns that it `reads`."""
        return fit.with_arrays({"columns": np.arange(len(fit["columns"]))})

    def to_ranking_scores(self, scores: Floats) -> Floats:
        """`scores` as they best rank samples, for an AUC or a sum. Only a vote's differ."""
        return scores


@dataclass(frozen=True)
class Classifier(Predictor):
    """A predictor of classes alone. The highest score wins."""
