"""The sub-bands and fusion weights that come with microsql, as `derive-ensemble` wrote them.

A data set that took part in deriving them gets choices that were made without it. It is known by
the values of its samples, so a part of it, or a copy under another name, is known too.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from microsql.arrays import Floats
from microsql.methods.core.subsets import Training

SHIPPED_FILE = Path(__file__).with_name("shipped.json")
ANY_OTHER = ""


@dataclass(frozen=True)
class Choices:
    left_out: str | None
    """The data set that these are for; None for any data that took no part."""
    derived_from: tuple[str, ...]
    tw: tuple[str, ...]
    oldtw: tuple[str, ...]
    wf: tuple[float, ...]
    samples: str = ""
    """The checksums of the left-out samples, between spaces."""


def compute_sample_checksum(values: Floats) -> str:
    """The same whatever the order of genes, and however many digits a file kept beyond float32."""
    with np.errstate(over="ignore"):
        known = np.sort(values[~np.isnan(values)].astype(np.float32)) + np.float32(0)
    return hashlib.sha256(known.astype("<f4").tobytes()).hexdigest()[:12]


def get_choices(training: Training) -> Choices:
    """The shipped choices that were derived without the data set that `training` comes from."""

    def find_choices() -> Choices:
        given = training.origin or training
        rows = (given.source.x[row] for row in given.source_rows)
        by_sample = _load_choices_by_sample()
        known = (by_sample[key] for key in map(compute_sample_checksum, rows) if key in by_sample)
        return next(known, by_sample[ANY_OTHER])

    return training.shared("shipped choices", find_choices)


@cache
def _load_choices_by_sample() -> dict[str, Choices]:
    shipped = msgspec.json.decode(SHIPPED_FILE.read_bytes(), type=list[Choices])
    return {key: choices for choices in shipped for key in choices.samples.split() or [ANY_OTHER]}
