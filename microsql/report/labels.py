"""Users' names, cut to fit a figure."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import takewhile

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import FT2Font, LoadFlags

from microsql.report.style import FONTS, LABEL_SIZE
from microsql.report.words import replace_invisible

ROOM = 1.9
"""The inches that a label may take, unless a figure says otherwise."""
CLASS_ROOM = 1.6
LEAD_IN = 8
"""Characters kept before the first in which two long names differ."""


def shorten_labels(names: Iterable[str], room: float = ROOM) -> list[str]:
    """Each name on one line within `room` inches. Labels differ wherever the names do."""
    names = list(names)
    collisions = defaultdict(list)
    for name in dict.fromkeys(names):
        line = replace_invisible(" ".join(name.split()))
        collisions[_truncate_middle(line, room)].append((name, line))
    short = {}
    for label, group in collisions.items():
        columns = zip(*(line for _, line in group), strict=False)
        n_shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        for name, line in group:
            is_clear = len(group) == 1 or label == line
            short[name] = label if is_clear else _truncate_ends(line, n_shared, room)
    counts = Counter(short.values())
    for number, name in enumerate(short, 1):
        if counts[short[name]] > 1:
            short[name] += f" ({number})"
    return [short[name] for name in names]


def label_inches(names: Iterable[str], room: float = ROOM) -> float:
    return max(map(measure_text_width, shorten_labels(names, room)))


def measure_text_width(text: str) -> float:
    return sum(map(_measure_ems, text)) * LABEL_SIZE / 72


def can_print(text: str) -> bool:
    """Whether the fonts have all that a PNG or PDF of this text needs."""
    return all(
        c.isspace() or any(_load_font(f).get_char_index(ord(c)) for f in FONTS) for c in set(text)
    )


def _truncate_middle(line: str, room: float) -> str:
    if measure_text_width(line) <= room:
        return line
    head = _start(line, 0.6 * room)
    return f"{head}…{_start(line[::-1], room - measure_text_width(head + '…'))[::-1]}"


def _truncate_ends(line: str, n_shared: int, room: float) -> str:
    head = _start(line, 0.35 * room)
    start = max(n_shared - LEAD_IN, len(head))
    head += "…" * (start > len(head))
    middle = _start(line[start:], room - measure_text_width(head + "…"))
    return head + middle + "…" * (start + len(middle) < len(line))


def _start(line: str, room: float) -> str:
    count = 0
    while count < len(line) and (room := room - measure_text_width(line[count])) >= 0:
        count += 1
    return line[:count].rstrip()


@lru_cache(maxsize=4096)
def _measure_ems(character: str) -> float:
    font = _load_font(FONTS[0])
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


@cache
def _load_font(family: str) -> FT2Font:
    return get_font(findfont(FontProperties(family=[family])))
