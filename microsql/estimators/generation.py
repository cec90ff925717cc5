"""Making an estimator class from a step, so that no parameter or default is written twice.

Editors and type checkers run no code, so they read the same classes from a generated stub.
"""

import inspect
from collections.abc import Iterator
from dataclasses import field, fields, make_dataclass
from textwrap import indent
from typing import Any, NamedTuple, get_type_hints

from numpy.random import RandomState

from microsql.estimators.base import Adapter
from microsql.estimators.classifiers import StepClassifier
from microsql.estimators.parameter_descriptions import get_parameter_description
from microsql.estimators.regressors import StepRegressor
from microsql.estimators.transformers import StepMap, StepScaler, StepSelector
from microsql.methods.core import registry
from microsql.methods.core.steps import Predictor, Selector, Step

STUB_HEAD = """\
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
"""


class Parameter(NamedTuple):
    name: str
    hint: Any
    default: object
    is_keyword_only: bool = False

    @property
    def kind(self) -> str:
        """Its type as source text. A list serves wherever a step holds a tuple."""
        text = inspect.formatannotation(self.hint).replace("numpy.random.mtrand.", "")
        if text.startswith("Optional["):
            return f"{text.removeprefix('Optional[').removesuffix(']')} | None"
        if text.startswith("tuple["):
            item = text.removeprefix("tuple[").removesuffix(", ...]")
            return f"Sequence[{item}] | {item}"
        return text


PROBABILITY = Parameter("probability", bool, False, is_keyword_only=True)
RANDOM_STATE = Parameter("random_state", int | RandomState | None, 0, is_keyword_only=True)


class ClassSignature(NamedTuple):
    step: type[Step]
    name: str
    base: type[Adapter]
    parameters: list[Parameter]


def list_class_signatures() -> list[ClassSignature]:
    """X cannot hold batches, covariates or follow-up, so steps that read them are left out."""
    steps = [step for _, step in sorted(registry.get_steps().items()) if not step.reads_annotations]
    return [signature for step in steps for signature in _iter_class_signatures(step)]


def build_estimator_class(signature: ClassSignature) -> type:
    step, name, base, parameters = signature
    cls = make_dataclass(
        name,
        [(p.name, p.hint, field(default=p.default, kw_only=p.is_keyword_only)) for p in parameters],
        bases=(base,),
        namespace={"step_class": step, "__doc__": _build_docstring(step, parameters)},
        eq=False,
        repr=False,
    )
    # Where pickle looks the class up.
    cls.__module__ = "microsql.estimators"
    return cls


def generate_stub() -> str:
    """The text of this package's `__init__.pyi`."""
    classes = []
    for step, name, base, parameters in list_class_signatures():
        arguments = [f"{p.name}: {p.kind} = {p.default!r}" for p in parameters]
        if n_keywords := sum(p.is_keyword_only for p in parameters):
            arguments.insert(-n_keywords, "*")
        body = [
            f'"""{_build_docstring(step, parameters)}\n"""',
            *(f"{p.name}: {p.kind}" for p in parameters),
            f"def __init__({', '.join(['self', *arguments])}) -> None: ...",
        ]
        classes.append(f"class {name}({base.__name__}):\n" + indent("\n".join(body), "    ") + "\n")
    return "\n".join([STUB_HEAD, *classes])


def _iter_class_signatures(step: type[Any]) -> Iterator[ClassSignature]:
    stem, hints = step.name.title().replace("_", ""), get_type_hints(step)
    own = [Parameter(p.name, hints[p.name], p.default) for p in fields(step)]
    if issubclass(step, Selector):
        yield ClassSignature(step, f"{stem}Selector", StepSelector, [*own, RANDOM_STATE])
    elif not issubclass(step, Predictor):
        base = StepScaler if step.keeps_features else StepMap
        yield ClassSignature(step, f"{stem}Transformer", base, own)
    else:
        if "class" in step.supported_outcomes:
            parameters = [*own, PROBABILITY, RANDOM_STATE]
            yield ClassSignature(step, f"{stem}Classifier", StepClassifier, parameters)
        if "continuous" in step.supported_outcomes:
            yield ClassSignature(step, f"{stem}Regressor", StepRegressor, [*own, RANDOM_STATE])


def _build_docstring(step: type[Step], parameters: list[Parameter]) -> str:
    lines = [inspect.getdoc(step) or "", "", f"In method notation it is `{step.name}`."]
    if parameters:
        lines += ["", "Parameters", "----------"]
    for parameter in parameters:
        lines.append(f"{parameter.name} : {parameter.kind}, default={parameter.default!r}")
        if text := get_parameter_description(step.name, parameter.name):
            lines.append(f"    {text}")
    return "\n".join(lines)
