"""Errors that a user can act on. The command line prints these without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MAX_LISTED_NAMES = 120


class MicrosqlError(Exception):
    """The base of every error that microsql raises on purpose."""


class DataError(MicrosqlError, ValueError):
    """A file or data set cannot be used as it is."""


class AmbiguousError(DataError):
    """A file can be read in several ways. `option` settles it, with one of the `choices`."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices


class SettingError(MicrosqlError, ValueError):
    """A name, method or setting is unknown or out of range."""


class WarehouseError(MicrosqlError):
    """The warehouse cannot be opened, read or written."""


def make_unknown_name_error(kind: str, name: str, known: Iterable[str]) -> SettingError:
    """The error for a name that is not among `known`, with what the user could have meant."""
    choices = sorted(known)
    suggestion = "".join(
        f" Did you mean {match!r}?" for match in _find_close_matches(name, choices)[:1]
    )
    names = ", ".join(choices[:MAX_LISTED_NAMES]) or "none"
    more = f" and {len(choices) - MAX_LISTED_NAMES:,} more" * (len(choices) > MAX_LISTED_NAMES)
    return SettingError(f"Unknown {kind} {name!r}.{suggestion} Known: {names}{more}.")


def _find_close_matches(name: str, choices: list[str]) -> list[str]:
    """Case-insensitive close matches of `name`, then the choices that start with it."""
    by_lower, query = {choice.lower(): choice for choice in choices}, name.lower()
    longer = [lower for lower in by_lower if query and lower.startswith(query)]
    return [by_lower[lower] for lower in get_close_matches(query, by_lower, 1) + longer]
