"""A small sequencing cohort, and ways to write it down."""

import numpy as np

from microsql.data.labelling.options import Labelling
from microsql.formats.matrix import Hints
from microsql.formats.read import read
from tests.formats.writers import format_lines, save_file

SAMPLES = tuple(f"{'ctl' if n % 2 else 'kd'}_{n}" for n in range(1, 9))
CLASSES = tuple(sample.partition("_")[0] for sample in SAMPLES)
GENES = tuple(
    f"{a}{b}X{n}" for n, (a, b) in enumerate(zip("ABCDEFGH" * 5, "KLMNP" * 8, strict=True))
)
ENSEMBL = tuple(f"ENSG{n:011}.{n % 9 + 1}" for n in range(len(GENES)))

_random = np.random.default_rng(0)
COUNTS = _random.poisson(
    _random.lognormal(5.5, 1.5, len(GENES)) * _random.lognormal(0, 0.3, (len(SAMPLES), len(GENES)))
)
TPM = (1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True)).round(2)
P_VALUES = _random.random(COUNTS.shape).round(4)
SHEET = dict(zip(SAMPLES, CLASSES, strict=True))


def build_rows(named, ids=(("gene", GENES),)):
    """The rows of a table that has these columns."""
    return list(zip(*([name, *cells] for name, cells in (*ids, *named)), strict=True))


def load_dataset_file(source, labels=None, label=None, **hints):
    return read(source, labels, Labelling(label=label), Hints(**hints), require_labels=False)


def load_table(folder, rows, labels=None, delimiter="\t", **options):
    return load_dataset_file(
        save_file(folder, "patient7.tsv", format_lines(rows, delimiter)), labels, **options
    )


def assert_cohort(found, values=COUNTS, samples=SAMPLES, features=GENES):
    dataset = found.dataset
    assert (sorted(dataset.samples), dataset.features) == (sorted(samples), features)
    np.testing.assert_allclose(dataset.values[list(map(dataset.samples.index, samples))], values)
