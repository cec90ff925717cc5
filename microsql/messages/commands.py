"""Commands that a user can paste."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from microsql.messages.registry import register_message


def format_command(*arguments: object, **options: Any) -> str:
    """As in `microsql train --dataset a --dataset b --portable`, quoted for a shell.

    An option that is None, False or empty is left out, True is a flag, and a list repeats it.
    """
    words = ["microsql", *map(str, arguments)]
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        for one in value if isinstance(value, list | tuple) else [value]:
            if one is not None and one is not False and one != "":
                words += [flag] if one is True else [flag, str(one)]
    return shlex.join(words)


@register_message("command")
def describe_command(arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    return format_command(*arguments, **options)


@register_message("train")
def describe_train_command(role: str, options: Mapping[str, Any]) -> str:
    model = "the recommended method" if role == "winner" else "the smallest panel"
    return f"To train {model}: {format_command('train', **options)}"
