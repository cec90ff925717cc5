"""Simulated cohorts with a trap in each. A seed sets the size, strength, scale and spelling.

As a trap, a cohort's genes know nothing of the class, but the trap does. As a control, twenty
genes differ between the classes, and the trap falls on the samples at random.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.common import as_dataset
from microsql.arrays import Floats
from microsql.data.dataset import Dataset

MARKER_COUNT = 20
PATIENT_COLUMNS = ("case_id", "Case ID", "USUBJID", "mouse", "Characteristics[individual]", "tag")
BATCH_COLUMNS = ("batch", "Batch_ID", "plate", "seq_run", "scan date", "Flowcell", "center")
OUTCOMES = ("IC50", "HbA1c", "RCB0", "KI67", "score")


class Cohort:
    def __init__(self, seed: int, *, is_control: bool) -> None:
        self.rng = rng = np.random.default_rng([seed, is_control])
        self.n, self.p = int(rng.integers(30, 81)), int(self.choose(150, 400, 1000, 2000))
        self.is_control = is_control
        self.levels = rng.normal(0, self.choose(1.0, 1.5, 2.0), self.p)
        self.spreads = rng.uniform(0.3, 0.7, self.p)
        self.set_classes((rng.permutation(self.n) < self.n * self.choose(0.35, 0.5)).astype(int))

    def set_classes(self, y: np.ndarray) -> None:
        self.y, self.n = y, len(y)
        self.is_affected = (self.rng.permutation(y) if self.is_control else y) == 1

    def choose(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def draw_logs(self, noise: Floats | None = None, shift: float = 2.0) -> Floats:
        """Natural logarithms of abundance, about 0."""
        noise = self.rng.normal(size=(self.n, self.p)) if noise is None else noise
        markers = self.rng.choice(np.flatnonzero(self.levels > 0), MARKER_COUNT, replace=False)
        effects = np.zeros(self.p)
        effects[markers] = shift * self.is_control * self.rng.choice([-1, 1], MARKER_COUNT)
        return self.levels + self.spreads * (noise + effects * self.y[:, None])

    def draw_counts(self) -> Floats:
        depths = np.where(self.is_affected, self.choose(2, 3, 5, 10), 1) * self.choose(5, 20, 100)
        depths = depths * np.exp(self.rng.normal(0, 0.2, self.n))
        return self.rng.poisson(np.exp(self.draw_logs()) * depths[:, None]).astype(float)

    def rescale(self, logs: Floats) -> Floats:
        as_counts = self.rng.poisson(100 * np.exp(logs)).astype(float)
        return self.choose(8 + logs, 300 * np.exp(logs), as_counts)

    def build(self, x: Floats, **changes) -> Dataset:
        return replace(as_dataset(x, self.y), **changes)

    def draw_repeats(self, noise: float) -> tuple[np.ndarray, Floats]:
        """Each sample's patient, and the values."""
        count = int(self.rng.integers(14, 25))
        sizes = self.choose(self.rng.integers(1, 8, count), np.full(count, self.choose(2, 3, 5)))
        patient = self.rng.permutation(np.repeat(np.arange(count), sizes))
        self.set_classes(patient % 2)
        own = self.rng.normal(size=(count, self.p))[patient]
        mixed = (own + noise * self.rng.normal(size=own.shape)) / np.hypot(1, noise)
        return patient, self.rescale(self.draw_logs(mixed))


def simulate_replicates(cohort: Cohort) -> Dataset:
    return cohort.build(cohort.draw_repeats(cohort.choose(0.05, 0.3, 0.6, 0.9))[1])


def simulate_patient_column(cohort: Cohort) -> Dataset:
    patient, x = cohort.draw_repeats(cohort.choose(0.5, 1.0, 1.5))
    return cohort.build(
        x, sample_annotations={cohort.choose(*PATIENT_COLUMNS): tuple(map(str, patient))}
    )


def simulate_patient_in_id(cohort: Cohort) -> Dataset:
    patient, x = cohort.draw_repeats(cohort.choose(0.5, 1.0, 1.5))
    form = cohort.choose("GTEX-1{:03}-{:04}-SM-1", "TCGA-AB-{:04}-{:02}A", "M{}_visit{}", "P{}r{}")
    return cohort.build(x, samples=("odd", *(form.format(k, i) for i, k in enumerate(patient[1:]))))


def simulate_batch(cohort: Cohort) -> Dataset:
    second = cohort.is_affected ^ (cohort.rng.random(cohort.n) < cohort.choose(0, 0, 0.03, 0.1))
    x = cohort.draw_logs() + second[:, None] * cohort.rng.normal(
        0, cohort.choose(0.2, 0.5), cohort.p
    )
    cells = tuple(
        np.array(cohort.choose(["0", "1"], ["A", "B"], ["2019-03-01", "2020-07-14"]))[1 * second]
    )
    data = cohort.build(cohort.rescale(x))
    name = cohort.choose(*BATCH_COLUMNS)
    batches = cells if name in BATCH_COLUMNS[:3] else None
    return replace(data, sample_annotations={"class": data.labels, name: cells}, batches=batches)


def simulate_depth_in_counts(cohort: Cohort) -> Dataset:
    return cohort.build(cohort.draw_counts())


def simulate_depth_in_estimated_counts(cohort: Cohort) -> Dataset:
    x = cohort.draw_counts()
    is_shared = cohort.rng.random(x.shape) < cohort.choose(0.3, 0.6, 1.0)
    return cohort.build(
        np.where(is_shared, (x * cohort.rng.uniform(0.8, 1.2, x.shape)).round(3), x)
    )


def simulate_depth_in_logged_counts(cohort: Cohort) -> Dataset:
    return cohort.build(
        cohort.choose(np.log2, np.log, np.log10)(
            cohort.draw_counts() + cohort.choose(1, 1, 0.5)
        ).round(3)
    )


def simulate_depth_in_log_cpm(cohort: Cohort) -> Dataset:
    x = cohort.draw_counts()
    per_read = 1e6 / x.sum(axis=1, keepdims=True)
    return cohort.build(np.log2(cohort.choose(x * per_read + 1, (x + 0.5) * per_read)))


def simulate_detection_limit(cohort: Cohort) -> Dataset:
    x = 8 + cohort.draw_logs()
    low, high = np.quantile(x, cohort.choose((0, 0.2), (0.1, 0.3), (0.05, 0.45), (0.2, 0.3)))
    limits = np.where(cohort.is_affected, high, low)[:, None]
    x = np.where(x < limits, cohort.choose(limits, 0.0, np.nan), x)
    return cohort.build(cohort.choose(x, np.expm1(x)))


def simulate_outcome_among_genes(cohort: Cohort) -> Dataset:
    x, column = cohort.rescale(cohort.draw_logs()), cohort.choose(0, cohort.p - 1, cohort.p // 3)
    outcome = cohort.choose(3, 6) * cohort.is_affected + cohort.rng.normal(size=cohort.n)
    x[:, column] = cohort.choose(
        outcome, np.exp(outcome), 1.0 * cohort.is_affected, 8 + outcome / 2, 40 + 5 * outcome
    )
    form = cohort.choose("ENSG{:011}", "{}_at", "GENE{}")
    features = [form.format(1000 + j) for j in range(cohort.p)]
    features[column] = cohort.choose(*OUTCOMES)
    return cohort.build(x, features=tuple(features))


def simulate_mixed_scales(cohort: Cohort) -> Dataset:
    x = cohort.choose(50, 300) * np.exp(cohort.draw_logs())
    return cohort.build(
        np.where(cohort.is_affected[:, None], cohort.choose(np.log2, np.log10)(x + 1), x)
    )


TRAPS: tuple[Callable[[Cohort], Dataset], ...] = (
    *(simulate_replicates, simulate_patient_column, simulate_patient_in_id, simulate_batch),
    *(
        simulate_depth_in_counts,
        simulate_depth_in_estimated_counts,
        simulate_depth_in_logged_counts,
        simulate_depth_in_log_cpm,
    ),
    *(simulate_detection_limit, simulate_outcome_among_genes, simulate_mixed_scales),
)
