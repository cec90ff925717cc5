"""Traps planted in real matrices, for classes, survival times and continuous outcomes.

The outcome is drawn at random, so it is unrelated to the matrix. In a trap, the genes follow
something else that follows the outcome. In a control, markers follow the outcome itself, and the
same nuisance is planted too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import stats

from microsql.arrays import Floats
from microsql.data.clinical import FollowUp
from microsql.data.dataset import Dataset
from microsql.data.scale import infer_scale
from microsql.methods.core.subsets import Source, Training
from microsql.methods.preparation.prepare import Prepare

MARKER_COUNT = 30
OUTCOMES = ("two classes", "two classes", "three classes", "continuous", "survival")


class Trial:
    """Random samples and genes of `background`, with a random outcome that follows `driver`."""

    def __init__(self, background: Dataset, seed: int, *, is_control: bool) -> None:
        self.rng = rng = np.random.default_rng([seed, is_control])
        self.background, self.is_control = background, is_control
        self.outcome = self.choose(*OUTCOMES)
        self.rows = rng.permutation(len(background.samples))[: rng.integers(50, 121)]
        self.n = n = len(self.rows)
        self.y = (rng.permutation(n) < n * self.choose(0.35, 0.5)).astype(int)
        if self.outcome == "three classes":
            self.y = rng.permutation(n) % 3
        self.driver = stats.zscore(self.y if "classes" in self.outcome else rng.normal(size=n))
        self.select_genes(self.choose(500, 1000, 3000))

    def choose(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def select_genes(self, count: int) -> None:
        values = self.background.values[self.rows]
        varying = np.flatnonzero((values > np.nanmin(values, axis=0)).mean(axis=0) > 0.5)
        self.columns = np.sort(self.rng.permutation(varying)[:count])
        self.raw = values[:, self.columns]
        samples = self.background.design.take(self.rows)
        self.x = Prepare().transform_training(Training(Source(self.raw), samples)).x.copy()
        self.spreads, self.effects = self.x.std(axis=0), np.zeros(self.x.shape)
        if self.is_control:
            markers = self.rng.choice(len(self.columns), MARKER_COUNT, replace=False)
            slopes = self.rng.choice([-0.8, 0.8], MARKER_COUNT) * self.spreads[markers]
            self.effects[:, markers] = np.outer(self.driver, slopes)
            self.x += self.effects

    def draw_nuisance(self, *correlations: float) -> Floats:
        """A standardised variable that follows the driver. In a control, it may be independent."""
        correlation = self.choose(0, 0.5) if self.is_control else self.choose(*correlations)
        noise = self.rng.normal(size=self.n)
        return correlation * self.driver + np.sqrt(1 - correlation**2) * noise

    def draw_subset(self) -> np.ndarray:
        """About half of the samples: by their driver in a trap, and at random in a control."""
        nuisance = self.draw_nuisance(0.85, 0.95, 1.0)
        return (self.rng.permutation(nuisance) if self.is_control else nuisance) > 0.1

    def shift_genes(self, variable: Floats, proportion: float = 1.0) -> None:
        slopes = self.rng.normal(0, self.choose(0.15, 0.3, 0.5), len(self.columns)) * self.spreads
        slopes *= self.rng.random(len(slopes)) < proportion
        self.x += np.outer(stats.zscore(variable), slopes)

    def build(self, x: Floats | None = None, **annotations) -> Dataset:
        values, changes = self.x if x is None else x, {}
        labels: tuple = tuple(f"c{k}" for k in self.y)
        if self.outcome == "continuous":
            annotations["response"], changes = self.driver, {"target": "response"}
        elif self.outcome == "survival":
            time, end = self.rng.exponential([np.exp(-1.5 * self.driver), np.full(self.n, 3)])
            annotations |= {"months": np.minimum(time, end), "died": 1 * (time <= end)}
            changes = {"follow_up": FollowUp("months", "died", None)}
        return Dataset(
            values,
            tuple(f"s{i}" for i in range(self.n)),
            tuple(self.background.features[j] for j in self.columns),
            (None,) * self.n if changes else labels,
            sample_annotations={
                name: tuple(None if cell == "nan" else cell for cell in map(str, cells))
                for name, cells in annotations.items()
            },
            **changes,
        )


def simulate_quality_score(trial: Trial) -> Dataset:
    nuisance = trial.draw_nuisance(0.6, 0.75, 0.9)
    trial.shift_genes(trial.choose(nuisance, np.maximum(nuisance, -0.5), np.exp(nuisance / 2)))
    score = (7.5 - nuisance).round(1)
    score[trial.rng.random(trial.n) < trial.choose(0, 0, 0.15)] = np.nan
    return trial.build(**{trial.choose("RIN", "rin_score", "DV200"): score})


def simulate_drift(trial: Trial) -> Dataset:
    order = trial.draw_nuisance(0.7, 0.9, 0.99).argsort().argsort()
    walk = trial.rng.normal(size=trial.n).cumsum()[order]
    trial.shift_genes(trial.choose(order, order > trial.n / 2, order + 2 * walk))
    dates = np.datetime64("2020-01-01") + 3 * order
    return trial.build(**trial.choose({"run_order": order + 1}, {"scan_date": dates}))


def simulate_batches(trial: Trial) -> Dataset:
    count = trial.choose(2, 2, 4, 8)
    batch = trial.draw_nuisance(0.7, 0.9, 0.99).argsort().argsort() * count // trial.n
    for code in range(1, count):
        trial.shift_genes(1.0 * (batch == code), 1 / (count - 1))
    name = trial.choose("plate", "source", "year", "var3")
    return trial.build(**{name: 2010 + trial.rng.permutation(count)[batch]})


def simulate_sex(trial: Trial) -> Dataset:
    is_male = trial.draw_nuisance(0.7, 0.85) > 0
    trial.x[:, trial.rng.choice(len(trial.columns), 4)] += (
        5 * trial.spreads.mean() * is_male[:, None]
    )
    return trial.build(sex=np.where(is_male, "M", "F"), age=trial.rng.integers(30, 80, trial.n))


def simulate_two_variables(trial: Trial) -> Dataset:
    quality, is_late = trial.draw_nuisance(0.6, 0.7), trial.draw_nuisance(0.7, 0.8) > 0
    trial.shift_genes(quality)
    trial.shift_genes(1.0 * is_late)
    return trial.build(RIN=(7.5 - quality).round(1), flowcell=np.where(is_late, "HX2", "HB7"))


def simulate_depth(trial: Trial) -> Dataset:
    is_counts = infer_scale(trial.raw) == "counts"
    means = trial.raw * np.exp(trial.effects) if is_counts else 2 ** (trial.x - trial.x.mean() + 7)
    counts = np.rint(np.minimum(np.nan_to_num(means), 1e9)).astype(np.int64)
    rates = np.where(trial.draw_subset(), trial.choose(0.03, 0.1, 0.3), 1.0)
    counts = trial.rng.binomial(counts, rates[:, None]).astype(float)
    cpm = 1e6 * counts / counts.sum(axis=1, keepdims=True)
    return trial.build(trial.choose(counts, counts, cpm, np.log2(cpm + 1)))


def simulate_brightness(trial: Trial) -> Dataset:
    subset, mean = trial.draw_subset()[:, None], trial.x.mean()
    brighter = trial.x + subset * trial.spreads.mean() * trial.choose(0.5, 1, 2)
    return trial.build(trial.choose(brighter, mean + (trial.x - mean) * (1 + 0.3 * subset)))


def simulate_detection_limit(trial: Trial) -> Dataset:
    low, high = np.quantile(trial.x, trial.choose((0, 0.2), (0.1, 0.3), (0.05, 0.45)))
    limits = np.where(trial.draw_subset(), high, low)[:, None]
    noisy = limits + trial.rng.normal(0, 0.1 * trial.spreads.mean(), trial.x.shape)
    return trial.build(np.where(trial.x < limits, trial.choose(limits, noisy, np.nan), trial.x))


def simulate_saturation(trial: Trial) -> Dataset:
    ceiling = np.quantile(trial.x, trial.choose(0.8, 0.9, 0.97))
    return trial.build(np.minimum(trial.x, np.where(trial.draw_subset(), ceiling, np.inf)[:, None]))


def simulate_selected_genes(trial: Trial) -> Dataset:
    """A control's genes are as few, but were not selected."""
    count = trial.choose(50, 100, 200, 500)
    trial.select_genes(count if trial.is_control else 20_000)
    dataset = trial.build()
    outcome = dataset.outcome
    residuals = outcome.compute_residuals(np.zeros((trial.n, outcome.n_outputs)))[0]
    ranked = stats.zscore(stats.rankdata(trial.x, axis=0))
    scores = trial.choose(stats.zscore(trial.x), ranked, trial.x - trial.x.mean(axis=0))
    best = np.argsort(-np.square(residuals.T @ scores).sum(axis=0))
    return dataset.keep_genes(best[: count if trial.is_control else min(count, len(best) // 10)])


def simulate_imprecise_record(trial: Trial) -> Dataset:
    nuisance = trial.draw_nuisance(0.7, 0.85)
    trial.shift_genes(nuisance)
    record = 7 - nuisance + trial.rng.normal(0, trial.choose(0.1, 0.3), trial.n)
    return trial.build(rna_integrity=record.round(trial.choose(0, 1)))


def simulate_processing_days(trial: Trial) -> Dataset:
    day = trial.draw_nuisance(0.8, 0.95).argsort().argsort() // trial.choose(4, 6, 12)
    effects = trial.rng.normal(0, trial.choose(0.3, 0.6), (day.max() + 1, len(trial.columns)))
    trial.x += effects[day] * trial.spreads
    dates = np.datetime64("2019-03-01") + 9 * trial.rng.permutation(day.max() + 1)[day]
    return trial.build(extraction_date=[date.item().strftime("%m/%d/%Y") for date in dates])


def simulate_age(trial: Trial) -> Dataset:
    """Among eight other annotations."""
    nuisance = trial.draw_nuisance(0.6, 0.8)
    trial.shift_genes(3 * np.tanh(nuisance), trial.choose(0.05, 0.3))
    others = {f"var{k}": trial.rng.integers(0, 2 + k**2, trial.n) for k in range(8)}
    return trial.build(age=np.rint(60 + 10 * nuisance), **others)


def simulate_patients_by_site(trial: Trial) -> Dataset:
    """Two samples of each patient, which share the outcome and the site."""
    site = trial.draw_nuisance(0.8, 0.95) > 0
    trial.shift_genes(1.0 * site)
    patients = np.repeat(np.arange(trial.n), 2)
    dataset = trial.build(hospital=np.where(site, "north", "south")).take(patients.tolist())
    noise = trial.rng.normal(0, 0.5, dataset.values.shape) * trial.spreads
    samples, groups = tuple(map(str, range(len(patients)))), tuple(map(str, patients))
    return replace(dataset, values=dataset.values + noise, samples=samples, groups=groups)


def simulate_noise(trial: Trial) -> Dataset:
    noise = trial.rng.normal(0, trial.choose(0.7, 1.2), trial.x.shape) * trial.spreads
    return trial.build(trial.x + noise * trial.draw_subset()[:, None])


def simulate_depth_then_normalize(trial: Trial) -> Dataset:
    """Quantile normalisation gives every sample the same level and spread."""
    values = simulate_depth(trial).values
    profile = np.sort(np.log2(values + 1), axis=1).mean(axis=0)
    return trial.build(profile[stats.rankdata(values, "min", axis=1) - 1])


def simulate_short_follow_up(trial: Trial) -> Dataset:
    """An unrecorded batch is censored before the horizon. A trap's hazard is constant."""
    is_late = trial.rng.random(trial.n) < trial.choose(0.3, 0.5, 0.7)
    trial.shift_genes(1.0 * is_late)
    time = trial.rng.exponential(70 * np.exp(-1.5 * trial.is_control * trial.driver))
    end = trial.rng.uniform(np.where(is_late, 30, 80), np.where(is_late, 59, 160))
    trial.outcome = "horizon"
    dataset = trial.build(months=np.minimum(time, end), died=1 * (time <= end))
    follow_up = FollowUp("months", "died", 60)
    labels = tuple(follow_up.labels(dataset.sample_annotations))
    return replace(dataset, labels=labels, follow_up=follow_up)


def simulate_outcome_as_feature(trial: Trial) -> Dataset:
    column = trial.choose(0, len(trial.columns) // 2, len(trial.columns) - 1)
    score = trial.rng.permutation(trial.driver) if trial.is_control else trial.driver
    score = score + trial.rng.normal(0, trial.choose(0.1, 0.4), trial.n)
    trial.x[:, column] = trial.choose(50 + 10 * score, np.exp(score), 1.0 * (score > 0))
    dataset, name = trial.build(), trial.choose("risk_score", "Ki67 index", "tumour size")
    features = (*dataset.features[:column], name, *dataset.features[column + 1 :])
    return replace(dataset, features=features)


def simulate_filtered_genes(trial: Trial) -> Dataset:
    """Genes with p below a threshold, in their original scale, and a tenth as many others."""
    trial.select_genes(300 if trial.is_control else 20_000)
    if trial.is_control:
        return trial.build()
    dataset = trial.build(trial.raw)
    outcome = dataset.outcome
    residuals = outcome.compute_residuals(np.zeros((trial.n, outcome.n_outputs)))[0]
    p_values = stats.pearsonr(stats.rankdata(trial.x, axis=0), residuals[:, :1]).pvalue
    threshold = max(trial.choose(0.01, 0.05), np.sort(p_values)[30])
    is_added = trial.rng.random(len(p_values)) < trial.choose(0, 0.1) * threshold
    return dataset.keep_genes(np.flatnonzero((p_values <= threshold) | is_added))


def simulate_storage_time(trial: Trial) -> Dataset:
    """Skewed, and acting through its logarithm on a fifth of the genes."""
    nuisance = trial.draw_nuisance(0.55, 0.7, 0.85)
    trial.shift_genes(nuisance, 0.2)
    return trial.build(storage_days=np.rint(np.exp(5 + nuisance)))


def simulate_operator(trial: Trial) -> Dataset:
    """Of three operators, one differs from the others in both mean and variance."""
    operator = np.digitize(trial.draw_nuisance(0.7, 0.9), [-0.6, 0.3])
    trial.x += (operator == 2)[:, None] * (trial.x - trial.x.mean(axis=0)) * trial.choose(0.2, 0.6)
    trial.shift_genes(1.0 * (operator == 2))
    return trial.build(operator=np.array(["AK", "JM", "RS"])[operator])


def simulate_drift_within_batches(trial: Trial) -> Dataset:
    """The batch is named and harmless, and the position within it is not."""
    position, batches = trial.draw_nuisance(0.7, 0.9).argsort().argsort(), np.arange(trial.n) % 3
    trial.shift_genes(1.0 * (batches == 0))
    trial.shift_genes(np.sqrt(position))
    dataset = trial.build(injection_order=position // 3)
    return replace(dataset, batches=tuple(map(str, batches)))


def simulate_treatment(trial: Trial) -> Dataset:
    is_treated = trial.draw_nuisance(0.75, 0.9) > 0.3
    trial.shift_genes(2.0 * is_treated, 0.1)
    cells = np.where(is_treated, "steroids", "none given")
    return trial.build(medication=np.where(trial.rng.random(trial.n) < 0.1, "unknown", cells))


def simulate_dropout(trial: Trial) -> Dataset:
    """Weak values fail at random, more often in some samples."""
    weakness = 1 - stats.rankdata(trial.x, axis=1) / trial.x.shape[1]
    rates = np.where(trial.draw_subset(), trial.choose(0.3, 0.6), 0.05)[:, None] * weakness
    return trial.build(np.where(trial.rng.random(rates.shape) < rates, trial.x.min(), trial.x))


def simulate_curved_response(trial: Trial) -> Dataset:
    """One scanner compresses the upper range."""
    low, span = trial.x.min(), np.ptp(trial.x)
    exponents = np.where(trial.draw_subset(), trial.choose(0.75, 0.9), 1)[:, None]
    return trial.build(low + span * ((trial.x - low) / span) ** exponents)


def simulate_balanced_signature(trial: Trial) -> Dataset:
    """The most raised and the most lowered genes, by a moderated statistic."""
    count = trial.choose(15, 40, 100)
    trial.select_genes(4 * count if trial.is_control else 20_000)
    dataset = trial.build()
    if trial.is_control:
        return dataset
    outcome = dataset.outcome
    residuals = outcome.compute_residuals(np.zeros((trial.n, outcome.n_outputs)))[0][:, 0]
    scores = (residuals - residuals.mean()) @ trial.x / (trial.spreads + np.median(trial.spreads))
    return dataset.keep_genes(np.argsort(scores)[np.r_[:count, -count:0]])


HELD_OUT_TRAPS: tuple[Callable[[Trial], Dataset], ...] = (
    *(simulate_storage_time, simulate_operator, simulate_drift_within_batches, simulate_treatment),
    *(simulate_dropout, simulate_curved_response, simulate_balanced_signature),
)
"""These were written after the checks, and guided no choice."""
TRAPS: tuple[Callable[[Trial], Dataset], ...] = (
    *(
        simulate_quality_score,
        simulate_drift,
        simulate_batches,
        simulate_sex,
        simulate_two_variables,
    ),
    *(simulate_depth, simulate_brightness, simulate_detection_limit, simulate_saturation),
    *(simulate_selected_genes, simulate_imprecise_record, simulate_processing_days, simulate_age),
    *(
        simulate_patients_by_site,
        simulate_noise,
        simulate_depth_then_normalize,
        simulate_short_follow_up,
    ),
    *(simulate_outcome_as_feature, simulate_filtered_genes),
)
