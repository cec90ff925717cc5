"""From a method's name or notation to its steps, as written. `build_pipeline` completes them."""

from microsql.errors import SettingError
from microsql.methods.classifiers.own_estimator import require_storable
from microsql.methods.core.notation import Defaults, parse_steps
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.core.steps import Predictor, Transformer


def resolve(text: str, defaults: Defaults | None = None) -> Pipeline:
    """The steps that a name or notation stands for. `defaults` has parameters by step name."""
    *leading, last = parse_steps(require_storable(text), defaults)
    transformers = tuple(step for step in leading if isinstance(step, Transformer))
    if len(transformers) < len(leading) or not isinstance(last, Predictor):
        raise SettingError(
            f"The method {text!r} must have one classifier, as its last step, "
            "as in 'standardize+welch(20)+knn'."
        )
    return Pipeline(transformers, last)


def normalize_name(text: str) -> str:
    """The name that a method's results are stored under."""
    return "".join(text.lower().split())
