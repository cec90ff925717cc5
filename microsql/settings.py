"""Checked changes to frozen dataclasses of settings, from Python, TOML or `KEY=VALUE` text."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from microsql.errors import SettingError, make_unknown_name_error

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
CountOrZero = Annotated[int, Meta(ge=0, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1e30)]
NonNegative = Annotated[float, Meta(ge=0, le=1e30)]
Fraction = Annotated[float, Meta(gt=0, lt=1)]
NOT_EMPTY = Meta(min_length=1)

Settings = TypeVar("Settings", bound=Any)


@cache
def get_setting_types(cls: type) -> dict[str, Any]:
    """The annotated type of each field of the dataclass `cls`, by name."""
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in fields(cls)}


def replace_settings(settings: Settings, changes: Mapping[str, object], owner: str) -> Settings:
    """A copy of `settings` with each change converted to, and checked against, its field's type."""
    types = get_setting_types(settings.__class__)
    for key in changes:
        if key not in types:
            raise make_unknown_name_error(f"setting of {owner}", key, types)
    converted = {key: _convert(value, types[key], key, owner) for key, value in changes.items()}
    return replace(settings, **converted)


def _convert(value: object, annotation: Any, key: str, owner: str) -> object:
    kind = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    plain: Any = value.tolist() if hasattr(value, "tolist") else value
    if get_origin(kind) is tuple and not isinstance(plain, list | tuple):
        is_text = isinstance(plain, str)
        plain = [part.strip() for part in plain.strip("[]").split(",")] if is_text else [plain]
    try:
        return msgspec.convert(plain, annotation, strict=False)
    except msgspec.ValidationError as error:
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        reason = f"Choose from {', '.join(map(str, choices))}" if choices else error
        raise SettingError(f"The setting {key} of {owner} cannot be {value!r}. {reason}.") from None
