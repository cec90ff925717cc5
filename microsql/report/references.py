"""The works that a report may cite."""

import tomllib
from pathlib import Path

WORKS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class References:
    """Numbers the works in the order in which they are cited."""

    def __init__(self) -> None:
        self.works: list[str] = []

    def cite(self, work: str) -> str:
        if work not in self.works:
            self.works.append(work)
        return f"[{self.works.index(work) + 1}]"

    def __getitem__(self, key: str) -> str:
        """The mark that cites one of `WORKS`."""
        return self.cite(WORKS[key])
