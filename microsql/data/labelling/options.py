"""The options that say which annotations are the outcome, the groups and the batches."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from microsql.data.column_roles import normalize_name
from microsql.data.ids import normalize_text
from microsql.errors import SettingError, make_unknown_name_error


@dataclass(frozen=True)
class Labelling:
    """A pattern is a regular expression whose first group, or whole match, is the value."""

    label: str | None = None
    label_pattern: str | None = None
    group: str | None = None
    group_pattern: str | None = None
    merge: Mapping[str, Sequence[str]] = field(default_factory=dict)
    drop: Sequence[str] = ()
    positive: str | None = None
    batch: str | None = None
    time: str | None = None
    event: str | None = None
    horizon: float | str | None = None
    time_unit: str | None = None
    target: str | None = None

    def __post_init__(self) -> None:
        if self.target and (self.label or self.label_pattern or self.has_follow_up):
            raise SettingError("Give one outcome: --target, --label, or --time with --event.")

    @property
    def has_follow_up(self) -> bool:
        return bool(self.time or self.event or self.time_unit) or self.horizon is not None

    @property
    def has_outcome(self) -> bool:
        return bool(self.label or self.label_pattern or self.target) or self.has_follow_up


def find_name(kind: str, name: str, known: Collection[str]) -> str:
    """`name` as it is spelled in `known`, apart from case, spaces and a column's punctuation."""
    if name in known:
        return name
    normalize = normalize_name if kind == "column" else normalize_text
    similar = [other for other in known if normalize(other) == normalize(name)]
    if len(similar) != 1:
        raise make_unknown_name_error(kind, name, known)
    return similar[0]
