"""Values, including lists, structs and maps, as the text of one cell."""

import json
from datetime import datetime


def format_cell(value: object) -> str:
    """Rounded for a reader."""
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:.4f}"
    if isinstance(value, list | dict | bool):
        value = as_json(value, ensure_ascii=False)
    elif isinstance(value, datetime):
        value = value.replace(microsecond=0)
    return "" if value is None else str(value)


def as_json(value: object, *, ensure_ascii: bool) -> str:
    return json.dumps(with_text_keys(value), default=str, ensure_ascii=ensure_ascii)


def with_text_keys(value: object) -> object:
    """A map's keys may be numbers or dates, and JSON's may not."""
    if isinstance(value, list):
        return [with_text_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        json.dumps(key) if isinstance(key, int | float) else str(key): with_text_keys(item)
        for key, item in value.items()
    }
