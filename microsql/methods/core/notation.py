"""Method notation: steps joined by `+`, such as `standardize+welch(genes=20)+knn(k=3)`."""

import ast
from collections.abc import Mapping
from dataclasses import fields

from microsql.errors import SettingError, make_unknown_name_error
from microsql.methods.core import registry
from microsql.methods.core.steps import Step
from microsql.settings import replace_settings

LONGEST_NOTATION = 2000

Defaults = Mapping[str, Mapping[str, object]]
"""Parameters by step name. They apply wherever the notation does not give its own."""


def parse_steps(notation: str, defaults: Defaults | None = None) -> list[Step]:
    if len(notation) > LONGEST_NOTATION:
        raise SettingError(f"A method is at most {LONGEST_NOTATION} characters long.")
    try:
        return _parse_step_nodes(ast.parse(notation.strip(), mode="eval").body, defaults or {})
    except (SyntaxError, RecursionError):
        raise SettingError(
            f"Cannot read the method {notation!r}. Write steps joined by +, "
            "as in 'standardize+welch(20)+knn(k=3)'."
        ) from None


def _parse_step_nodes(node: ast.expr, defaults: Defaults) -> list[Step]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _parse_step_nodes(left, defaults) + _parse_step_nodes(right, defaults)
        case ast.Name(name) if name.lower() in registry.get_named_pipelines():
            return parse_steps(registry.get_named_pipelines()[name.lower()], defaults)
        case ast.Name(name):
            return [_build_step(name.lower(), [], [], defaults)]
        case ast.Call(ast.Name(name), arguments, keywords):
            return [_build_step(name.lower(), arguments, keywords, defaults)]
    raise SyntaxError


def _build_step(
    name: str, arguments: list[ast.expr], keywords: list[ast.keyword], defaults: Defaults
) -> Step:
    if name in registry.get_named_pipelines():
        raise SettingError(
            f"{name!r} takes no parameters: it stands for {registry.get_named_pipelines()[name]!r}."
        )
    if name not in registry.get_steps():
        raise make_unknown_name_error(
            "method", name, [*registry.get_steps(), *registry.get_named_pipelines()]
        )
    cls = registry.get_steps()[name]
    parameters = [parameter.name for parameter in fields(cls)]
    if len(arguments) > len(parameters):
        raise SettingError(f"Too many values for {name}; it takes: {', '.join(parameters)}.")
    given = dict(zip(parameters, map(_parse_value, arguments), strict=False))
    given |= {str(keyword.arg).lower(): _parse_value(keyword.value) for keyword in keywords}
    return replace_settings(cls(), {**defaults.get(name, {}), **given}, name).with_member_defaults(
        defaults
    )


def _parse_value(node: ast.expr) -> object:
    """A literal. Anything else is text, so that `grid=full` and member methods need no quotes."""
    if isinstance(node, ast.List | ast.Tuple):
        return [_parse_value(element) for element in node.elts]
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ast.unparse(node)
