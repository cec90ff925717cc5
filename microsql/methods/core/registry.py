"""Every step and named pipeline. A module under `microsql.methods` joins by registering."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from microsql import methods
from microsql.methods.core.steps import Step

StepClass = TypeVar("StepClass", bound=type[Step])

_steps: dict[str, type[Step]] = {}
_pipelines: dict[str, str] = {}


def register(name: str) -> Callable[[StepClass], StepClass]:
    """Give a step its name in method notation."""

    def add(cls: StepClass) -> StepClass:
        _require_unused(name)
        cls.name = name
        _steps[name] = cls
        return cls

    return add


def register_pipeline(name: str, notation: str) -> None:
    """Give a pipeline a name that stands for its notation."""
    _require_unused(name)
    _pipelines[name] = notation


def get_steps() -> dict[str, type[Step]]:
    _import_methods()
    return _steps


def get_named_pipelines() -> dict[str, str]:
    _import_methods()
    return _pipelines


def _require_unused(name: str) -> None:
    if name in _steps or name in _pipelines:
        raise ValueError(f"The method name {name!r} is registered twice.")


@cache
def _import_methods() -> None:
    for module in pkgutil.walk_packages(methods.__path__, f"{methods.__name__}."):
        importlib.import_module(module.name)
