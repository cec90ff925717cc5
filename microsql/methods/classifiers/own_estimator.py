"""The user's own scikit-learn classifier or regressor, as the last step of a method."""

import hashlib
import inspect
import io
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import cloudpickle
import numpy as np

from microsql.arrays import Floats
from microsql.errors import DataError, SettingError
from microsql.methods.core.fit import Fit
from microsql.methods.core.steps import Predictor
from microsql.methods.core.subsets import Training, Trial
from microsql.outcomes.continuous import ContinuousOutcome

DIGEST_DIGITS = 16
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
CLASS_TRACKING_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class OwnEstimator(Predictor):
    """It is in no registry, as text cannot name it. Only `fit_and_score` can use it."""

    description: str
    digest: str
    """Of its parameters and code, so that a run is resumed only with the same estimator."""
    packed: bytes = field(compare=False, repr=False)

    name = "sklearn"
    takes_all_genes = True

    @classmethod
    def from_estimator(cls, estimator: Any) -> "OwnEstimator":
        from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

        if isinstance(estimator, type):
            raise SettingError(f"{estimator.__name__} is a class. Give {estimator.__name__}().")
        if not (
            isinstance(estimator, BaseEstimator)
            and (is_classifier(estimator) or is_regressor(estimator))
        ):
            raise SettingError(
                f"A method is text, a scikit-learn classifier or regressor, or a pipeline that "
                f"ends in one, and this {type(estimator).__name__} is none of them. A class of "
                "your own needs the bases ClassifierMixin (or RegressorMixin) and BaseEstimator."
            )
        try:
            unfitted = clone(estimator)
            packed = cloudpickle.dumps(unfitted)
        except Exception as error:
            raise SettingError(
                f"{_describe_estimator(estimator)} cannot be copied: {error}"
            ) from error
        step_class = OwnRegressor if is_regressor(estimator) else cls
        return step_class(_describe_estimator(unfitted), _compute_digest(unfitted), packed)

    def __str__(self) -> str:
        return f"{self.name}({self.description!r}, {self.digest!r})"

    def fit(self, training: Training) -> Fit:
        raise_not_storable()

    def score(self, fit: Fit, x: Floats) -> Floats:
        raise_not_storable()

    def fit_and_score(self, trial: Trial) -> tuple[Fit, Floats]:
        training, estimator = trial.training, cloudpickle.loads(self.packed)
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, training.seed % 2**32))
        groups = {"groups": training.samples.units} if _supports_groups(estimator) else {}
        try:
            # Copies, as other methods read the same arrays and it may write to them.
            outcome = training.outcome
            y = outcome.values if isinstance(outcome, ContinuousOutcome) else training.y
            estimator.fit(training.x.copy(), y.copy(), **groups)
            return Fit(), _compute_scores(estimator, trial.tested.x.copy(), training)
        except (ArithmeticError, np.linalg.LinAlgError):
            raise
        except Exception as error:
            raise DataError(
                f"{self.description} failed on {len(training.y)} training samples of "
                f"{training.n_genes} genes. {type(error).__name__}: {error}"
            ) from error


@dataclass(frozen=True)
class OwnRegressor(OwnEstimator):
    supported_outcomes = frozenset({"continuous"})


def raise_not_storable() -> NoReturn:
    raise SettingError(
        "A scikit-learn estimator cannot be trained into a model, which holds plain arrays and no "
        "pickles. Fit and save it with scikit-learn, or name a method such as `auto`, `enet` or "
        "`forest`."
    )


def require_storable(method: object) -> str:
    """`method` itself, if it is notation with no estimator of the user's in it."""
    if not isinstance(method, str) or f"{OwnEstimator.name}(" in method:
        raise_not_storable()
    return method


def _supports_groups(estimator: Any) -> bool:
    """Our own estimators do, and a search whose splitter is such as GroupKFold."""
    has_group_folds = "Group" in type(getattr(estimator, "cv", None)).__name__
    return has_group_folds or "groups" in inspect.signature(estimator.fit).parameters


def _compute_scores(estimator: Any, x: Floats, training: Training) -> Floats:
    """(m, classes): probabilities, else decision values, else calls. Unseen classes score last.

    A regressor gives (m, 1) predicted values.
    """
    if training.outcome.kind == "continuous":
        return np.asarray(estimator.predict(x), float).reshape(len(x), 1)
    seen = np.unique(training.y)
    if hasattr(estimator, "predict_proba"):
        raw_scores = estimator.predict_proba(x)
    elif hasattr(estimator, "decision_function"):
        raw_scores = estimator.decision_function(x)
        raw_scores = (
            np.column_stack([-raw_scores, raw_scores]) if raw_scores.ndim == 1 else raw_scores
        )
    else:
        raw_scores = np.reshape(estimator.predict(x), (-1, 1)) == seen
    raw_scores = np.asarray(raw_scores, float)
    scores = np.repeat(raw_scores.min(axis=1, keepdims=True) - 1, training.n_classes, axis=1)
    scores[:, seen] = raw_scores
    return scores


def _describe_estimator(estimator: Any) -> str:
    return ADDRESS.sub("", " ".join(repr(estimator).split()))


class _Fingerprinter(cloudpickle.Pickler):
    """cloudpickle writes out what a script or notebook defines, and only names what is imported."""

    modules: set[str]

    def persistent_id(self, value: object) -> str | None:
        if isinstance(value, type) or inspect.isfunction(value):
            self.modules.add(value.__module__ or "__main__")
        # It tags each class that it writes out with a new random id.
        return "class" if isinstance(value, str) and CLASS_TRACKING_ID.fullmatch(value) else None


def _compute_digest(estimator: Any) -> str:
    buffer = io.BytesIO()
    pickler = _Fingerprinter(buffer)
    pickler.modules = set()
    pickler.dump(estimator)
    digest = hashlib.sha256(buffer.getvalue())
    for name in sorted(pickler.modules - {"__main__"}):
        package = sys.modules.get(name.partition(".")[0])
        digest.update(str(getattr(package, "__version__", "")).encode())
        with suppress(KeyError, TypeError, OSError):
            digest.update(Path(inspect.getfile(sys.modules[name])).read_bytes())
    return digest.hexdigest()[:DIGEST_DIGITS]
