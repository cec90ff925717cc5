"""Matching two lists of sample ids that programs have spelled differently."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

FILE_ENDING = re.compile(
    r"(?i)(\.([bs]am|cram|f(ast)?q|gz|bz2|xz|txt|[tc]sv|tab|out|cel|rcc|idat|sf|counts?|htseq"
    r"|genes|results|sorted|aligned|sortedByCoord|dedup|markdup|trimmed))+$"
)
NUMBER = re.compile(r"\d{1,15}(\.0+|(\.\d+)?e\+\d\d?)?", re.IGNORECASE)
# A letter after a number, as in 01A or P12T, often marks the vial or tissue and is left out.
WORD_END = re.compile(r"(?<=[^.])(?=\.|$)|(?<=\d)(?=[a-z](\.|$))")
# Of short parts of a name, only such as S1 and 101 can be ids.
ID_PATTERN = re.compile(r".{4}|[^\W\d_]+\.?\d|[1-9]\d\d")
MAX_WORD_COUNT = 30


def normalize_text(text: str) -> str:
    """The text without differences in: case, spaces, a full stop, Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().rstrip(".")


def strip_copy_suffix(feature: str) -> str:
    """A feature's id without the __2 or __3 that tells a later copy from the first."""
    return re.sub(r"__\d+$", "", feature)


def get_base_name(path: str) -> str:
    """A file's name without its directories and endings."""
    return FILE_ENDING.sub("", re.split(r"[/\\]", path)[-1])


def _as_in_r(name: str) -> str:
    """R turns punctuation into dots, and puts an X before a leading digit or dot."""
    return re.sub(r"^[Xx](?=[\d.])", "", re.sub(r"[\W_]", ".", name))


def _as_number(name: str) -> str:
    """Spreadsheets and frames turn 007 into 7 or 7.0."""
    bare = name.lstrip("Xx")
    return f"{float(bare):.0f}" if NUMBER.fullmatch(bare) else name


Rule = Callable[[str], str]
# Each rule is tried together with all those above it, on the ids that are still unmatched.
RULES: dict[str, Rule] = {
    "exactly": str,
    "apart from case and spaces": normalize_text,
    "as R rewrites names": _as_in_r,
    "as numbers": _as_number,
    "by file name": get_base_name,
}


@dataclass
class Matching:
    """`positions` has each id's index in the known ids, or None. `rules` counts the matches by
    how they were made. `ambiguous` has the ids that fit several ways, and so got None."""

    positions: list[int | None]
    rules: Counter[str] = field(default_factory=Counter)
    ambiguous: list[str] = field(default_factory=list)

    @property
    def n_matched(self) -> int:
        return self.rules.total()

    @property
    def summary(self) -> str:
        """Such as "66 exactly, 4 as R rewrites names"."""
        return ", ".join(f"{n:,} {rule}" for rule, n in self.rules.items())


def match_ids(
    ids: Sequence[str],
    known: Sequence[str | None],
    *,
    shared: bool = False,
) -> Matching:
    """Finds each of `ids` in `known`, by the strictest rules that do so.

    An id that fits several known ids is ambiguous. So are ids that fit the same one, unless it
    may be `shared`. A sample also matches an id that is a part of its own; a patient's id then
    serves all of that patient's samples.
    """
    matching = Matching([None] * len(ids))
    free = {position: name for position, name in enumerate(known) if name}
    unmatched, ambiguous = dict(enumerate(ids)), set[int]()
    for description, matcher, may_share in _iter_match_strategies():
        if not unmatched or not free:
            break
        fits = matcher(unmatched, free)
        claims = Counter(index for indices in fits.values() for index in indices)
        for position, indices in fits.items():
            if len(indices) == 1 and (shared or may_share or claims[indices[0]] == 1):
                matching.positions[position] = indices[0]
                matching.rules[description] += 1
                del unmatched[position]
                free.pop(indices[0], None)
            elif indices:
                ambiguous.add(position)
    matching.ambiguous = [name for position, name in unmatched.items() if position in ambiguous]
    return matching


Named = dict[int, str]
Matcher = Callable[[Named, Named], dict[int, list[int]]]


def _iter_match_strategies() -> Iterator[tuple[str, Matcher, bool]]:
    """Each strategy's description, its function, and whether a known id may serve several."""
    active_rules: list[Rule] = []
    for description, rule in RULES.items():
        active_rules = [rule, *active_rules]
        yield (
            description,
            _make_key_matcher(_make_key_function(active_rules), _make_key_function(active_rules)),
            False,
        )
    whole = _make_key_function([get_base_name, _as_in_r, normalize_text])
    yield "by the id inside the name", _make_key_matcher(_list_word_spans, whole), True
    yield "as a part of a longer id", _make_key_matcher(whole, _list_word_spans), False


Keys = Callable[[str], Iterable[str]]


def _make_key_function(rules: Sequence[Rule]) -> Keys:
    def get_keys(name: str) -> list[str]:
        for rule in rules:
            name = rule(name)
        return [name] if name else []

    return get_keys


def _make_key_matcher(keys_of_id: Keys, keys_of_known: Keys) -> Matcher:
    def match_all(ids: Named, known: Named) -> dict[int, list[int]]:
        indices = defaultdict(list)
        for index, name in known.items():
            for key in keys_of_known(name):
                indices[key].append(index)

        def find_matches(name: str) -> list[int]:
            found = [key for key in keys_of_id(name) if key in indices]
            # A sample's own id says more than its patient's, which is a part of it.
            fullest = [k for k in found if not any(k != other and k in other for other in found)]
            return [index for key in fullest for index in indices[key]]

        return {position: find_matches(name) for position, name in ids.items()}

    return match_all


def _list_word_spans(name: str) -> set[str]:
    """Each run of whole words in the name."""
    spelled = normalize_text(_as_in_r(name))
    starts = [word.start() for word in re.finditer(r"[^.]+", spelled)][:MAX_WORD_COUNT]
    ends = [end.start() for end in WORD_END.finditer(spelled)][:MAX_WORD_COUNT]
    runs = (spelled[start:end] for start in starts for end in ends if start < end)
    return set(filter(ID_PATTERN.match, runs))
