"""The methods that a caller gave a study, each under the name that its results will have."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from microsql.errors import SettingError
from microsql.methods.classifiers.own_estimator import OwnEstimator
from microsql.methods.core.notation import Defaults
from microsql.methods.core.pipeline import Pipeline
from microsql.methods.resolve import normalize_name, resolve

Methods = Any
"""Notation or a scikit-learn classifier, a list of them, or a mapping from names to them."""

MAX_NAME_LENGTH = 200


def index_methods_by_name(methods: Methods) -> dict[str, Any]:
    """An estimator without a name takes that of its class, or of its last step's."""
    if isinstance(methods, Mapping):
        return {_validate_name(name, method): method for name, method in methods.items()}
    is_several = isinstance(methods, Iterable) and not (
        isinstance(methods, str) or hasattr(methods, "fit")
    )
    named: dict[str, Any] = {}
    for method in methods if is_several else [methods]:
        if isinstance(method, str):
            named[normalize_name(method)] = method
        else:
            stem = type(method.steps[-1][1] if hasattr(method, "steps") else method).__name__
            names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            named[next(name for name in names if name not in named)] = method
    return named


def resolve_all(methods: Methods, defaults: Defaults) -> dict[str, Pipeline]:
    """Each method's pipeline by name, with the step parameters in `defaults` applied."""
    return {
        name: resolve(method, defaults)
        if isinstance(method, str)
        else Pipeline((), OwnEstimator.from_estimator(method))
        for name, method in index_methods_by_name(methods).items()
    }


def _validate_name(name: object, method: object) -> str:
    is_own_notation = isinstance(method, str) and name == normalize_name(method)
    if is_own_notation and isinstance(name, str):
        return name
    if not (
        isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME_LENGTH and name.isprintable()
    ):
        raise SettingError(
            f"A method's name is a line of at most {MAX_NAME_LENGTH} characters, not {name!r}."
        )
    if name == "auto":
        raise SettingError("Reports know `auto` as the default method. Choose another name.")
    return name
