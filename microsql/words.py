"""Several names in a sentence."""

from collections.abc import Collection, Iterable

LONGEST_EXAMPLE = 80


def join_words(items: Iterable[object]) -> str:
    """All of them, as in `a, b and c`."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def format_examples(items: Iterable[object], most: int = 5, separator: str = ", ") -> str:
    """The first few, as in `a, b and 3 more`."""
    texts = [str(item)[:LONGEST_EXAMPLE] for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + more


def split_list(text: str, known: Collection[str]) -> list[str]:
    """The items of a comma-separated list. An item of `known` may itself contain commas."""
    parts, items = text.split(","), []
    while parts:
        lengths = range(len(parts), 0, -1)
        length = next((n for n in lengths if ",".join(parts[:n]) in known), 1)
        items.append(",".join(parts[:length]))
        del parts[:length]
    return items
