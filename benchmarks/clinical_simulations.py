"""False alarms and power of `added_value`, `prognosis` and `signature_tests`.

python -m benchmarks.clinical_simulations tests|models|real|gains [--runs 100]

`measure_real_cohorts` and `measure_gains` need the shared cohorts.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.common import as_dataset, evaluate, format_mean_and_error, print_row
from benchmarks.prognosis import load_followed_cohort
from microsql.analyses.task import Rows
from microsql.arrays import Floats
from microsql.data.clinical import FollowUp
from microsql.data.covariates import with_covariates
from microsql.data.dataset import Dataset
from microsql.data.samples import Samples
from microsql.formats import read_dataset
from microsql.inference import conditional_test
from microsql.methods.clinical.design import fit_and_build_design
from microsql.outcomes.survival import HorizonOutcome, SurvivalOutcome, get_survival
from microsql.studies.evaluate import EvaluateStudy

N, P = 100, 300
NULLS = (
    *("noise", "echo", "curved echo", "echo of a category", "echo, 30% missing"),
    *("echo, unequal noise", "echo, skewed genes", "echo, rare event", "echo, 3 samples a patient"),
    *("echo, batch follows risk", "stepped echo", "echo of a product", "curved echo, 4 covariates"),
    "echo, a patient on several plates",
)
SIGNALS = ("echo and 3 genes", "echo and 100 genes")
QUICK = {"folds": 5, "repeats": 1}
REAL = {
    "breaster_sotiriou": ("clin_age", "clin_grade", "clin_node", "clin_size_cm"),
    "breastsig_nki": ("clin_age", "clin_grade", "clin_size"),
    "pancreas_tcga": ("clin_age", "clin_purity", "clin_basal"),
    "breaster_scanb": ("clin_age", "clin_grade"),
}
MORE_REAL = {
    "breastsig_vdx": ("clin_age", "clin_grade", "clin_size"),
    "gastric_kosin": ("clin_age", "clin_sex", "clin_stage"),
    "melanoma_liu": ("clin_sex", "clin_stage", "clin_tmb"),
    "urothelial_imvigor": ("clin_sex", "clin_tmb"),
}


def with_outcomes(risk: Floats, rng: np.random.Generator) -> Samples:
    y = (rng.random(len(risk)) < expit(risk)).astype(np.int64)
    time, followed = rng.exponential(np.exp(-risk)), rng.uniform(0, 3, len(risk))
    return Samples(
        HorizonOutcome(y, 2, SurvivalOutcome(np.minimum(time, followed), 1.0 * (time <= followed)))
    )


def simulate_case(
    case: str, rng: np.random.Generator, n: int = N, p: int = P
) -> tuple[Floats, Samples]:
    """The outcome depends on a covariate, which a third of the genes echo."""
    covariate = rng.integers(4, size=n) if "category" in case else rng.normal(size=n)
    effect = np.array([-1, 1, -0.5, 1.5])[covariate] if "category" in case else covariate
    effect = (effect**2 - 1) / 1.4 if "curved" in case else effect
    effect = 2.0 * (effect > 0.5) - 0.6 if "stepped" in case else effect
    others = rng.normal(size=(n, ("product" in case) + 3 * ("4 covariates" in case)))
    effect = effect * others[:, 0] if "product" in case else effect
    x = rng.exponential(size=(n, p)) ** 1.5 if "skewed" in case else rng.normal(size=(n, p))
    if "unequal" in case:
        x *= np.exp(0.4 * effect)[:, None]
    x[:, -p // 3 :] += ("echo" in case) * effect[:, None]
    risk, batches = 1.5 * effect - 2.5 * ("rare" in case), None
    if "batch" in case:
        batches = rng.integers(3, size=n)
        x, risk = x + rng.normal(size=(3, p))[batches], risk + batches - 1
    if "and" in case:
        count, hidden = int(case.split()[2]), rng.normal(size=n)
        x[:, :count] += hidden[:, None] * 2 / np.sqrt(count)
        risk = risk + hidden
    seen = np.where(rng.random(n) < 0.3 * ("missing" in case), np.nan, covariate)
    samples = replace(
        with_outcomes(risk, rng),
        batches=batches,
        covariates=np.column_stack([seen, others]),
        n_levels=(4 * ("category" in case), *[0] * others.shape[1]),
    )
    if "patient" in case:
        rows = np.arange(n // 2).repeat(rng.integers(1, 6, n // 2))
        x = x[rows] + rng.normal(size=(len(rows), p)) / 2
        samples = replace(samples.take(rows), groups=rows)
    if "plates" in case:
        plates = (4 * (risk[rows] > 0) + rng.integers(6, size=len(rows))) % 8
        x, samples = x + rng.normal(size=(8, p))[plates], replace(samples, batches=plates)
    return x, samples


def with_facts(x: Floats, samples: Samples, *, followed: bool) -> Dataset:
    facts = {
        "age": samples.covariates[:, 0],
        "time": samples.outcome.survival.time,
        "event": samples.outcome.survival.event,
    }
    texts = {
        name: tuple(None if np.isnan(v) else f"{v:f}" for v in values)
        for name, values in facts.items()
    }
    dataset = replace(as_dataset(x, samples.y), sample_annotations=texts)
    if not followed:
        return dataset
    follow_up = FollowUp("time", "event", 0.7)
    return replace(
        dataset, follow_up=follow_up, labels=tuple(follow_up.labels(texts))
    ).select_usable()


def run_analysis(name: str, dataset: Dataset, settings: dict[str, object], seed: int = 0) -> Rows:
    """The rows of one analysis of `evaluate`, without the rest of the study."""
    study = EvaluateStudy(["auto"], settings | {"permutations": 0}, seed)
    study.analyses = tuple(kind for kind in study.analyses if kind.__name__ == name)
    return evaluate(study, dataset)


def compute_alarms(x: Floats, samples: Samples, seed: int) -> list[bool]:
    """Of the tests of the class and of the follow-up."""
    return [
        conditional_test.test_conditional_association(
            x, replace(samples, outcome=outcome), 0, seed
        ).p_value
        < 0.05
        for outcome in (samples.outcome, get_survival(samples.outcome))
    ]


def measure_tests(runs: int) -> None:
    print_row(["share with p < 0.05", "class", "follow-up"], header=True)
    for case in NULLS + SIGNALS:
        found = [
            compute_alarms(*simulate_case(case, np.random.default_rng([seed, len(case)])), seed)
            for seed in range(runs)
        ]
        print_row([case, *np.mean(found, axis=0)])


def measure_real_cohorts(runs: int, directory: Path) -> None:
    """Real genes and covariates, with outcomes that are drawn from the covariates alone."""
    heads = ["class", "follow-up", "follow-up, no covariates", "random list"]
    print_row(["share with p < 0.05", *heads], header=True)
    for name, covariates in REAL.items():
        dataset = read_dataset(directory / f"{name}.csv.gz", label="class")
        x, known = dataset.values[:, :1000], with_covariates(dataset, covariates).design
        design, found = fit_and_build_design(known), []
        for seed in range(runs):
            rng = np.random.default_rng([seed, len(name)])
            risk = design @ rng.normal(size=design.shape[1])
            drawn = with_outcomes(1.5 * risk / risk.std(), rng)
            given = replace(drawn, covariates=known.covariates, n_levels=known.n_levels)
            shuffled = drawn.take(rng.permutation(len(x)))
            special = compute_random_list_p_value(as_dataset(x, dataset.codes), rng) < 0.05
            found.append(
                [*compute_alarms(x, given, seed), compute_alarms(x, shuffled, seed)[1], special]
            )
        print_row([name, *np.mean(found, axis=0)])


def measure_gains(directory: Path) -> None:
    """On real cohorts: their own class, the class at a horizon, and the time to the event."""
    print_row(["cohort", "outcome", "covariates", "genes", "both", "p"], header=True)
    for name, covariates in (REAL | MORE_REAL).items():
        settings = QUICK | {"covariates": covariates, "repeats": 2}
        followed = load_followed_cohort(directory, name)
        own = read_dataset(directory / f"{name}.csv.gz", label="class").select_labelled()
        for outcome, dataset in {"class": own, "horizon": followed}.items():
            rows = run_analysis("AddedValue", dataset, settings)
            aucs = rows["added_values"].select("auc_covariates", "auc_genes", "auc_both").row(0)
            print_row([name, outcome, *aucs, rows["association_tests"]["p_value"].item()])
        row = run_analysis("Prognosis", followed, settings)["prognoses"]
        columns = ("c_index_covariates", "c_index", "c_index_both", "adjusted_p_value")
        print_row([name, "time", *row.select(columns).row(0)])


def compute_random_list_p_value(dataset: Dataset, rng: np.random.Generator) -> float:
    listed = {"genes_in": rng.choice(dataset.features, 10, replace=False).tolist()}
    rows = run_analysis("RandomSignatures", dataset, QUICK | listed, int(rng.integers(10**6)))
    return rows["signature_tests"]["p_value"].item()


def compare_models(runs: int) -> None:
    print_row(["AUC", "covariate", "genes", "both", "gain"], header=True)
    for case in ("noise", "echo", *SIGNALS):
        cohorts = (simulate_case(case, np.random.default_rng(seed)) for seed in range(runs))
        rows = pl.concat(
            run_analysis(
                "AddedValue", with_facts(*one, followed=False), QUICK | {"covariates": "age"}
            )["added_values"]
            for one in cohorts
        )
        means = rows.select("auc_covariates", "auc_genes", "auc_both").mean().row(0)
        print_row([case, *means, format_mean_and_error(rows["gain"].to_numpy())])
    found = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        [row] = run_analysis(
            "Prognosis", with_facts(*simulate_case("noise", rng), followed=True), QUICK
        )["prognoses"].to_dicts()
        special = compute_random_list_p_value(
            with_facts(*simulate_case("echo", rng), followed=False), rng
        )
        found.append(
            {
                "mean C-index of noise": row["c_index"],
                "p < 0.05": row["p_value"] < 0.05,
                "its interval misses 0.5": not row["c_index_low"] < 0.5 < row["c_index_high"],
                "the hazard ratio's misses 1": not (row["hazard_ratio_low"] or 0)
                < 1
                < (row["hazard_ratio_high"] or 2),
                "a random list has p < 0.05": special < 0.05,
            }
        )
    print()
    print_row(found[0], header=True)
    print_row(pl.DataFrame(found).mean().row(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tests", "models", "real", "gains"])
    parser.add_argument("--data", type=Path, default=Path("../shared/cohorts"))
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    parts = {
        "tests": partial(measure_tests, options.runs),
        "models": partial(compare_models, options.runs),
        "real": partial(measure_real_cohorts, options.runs, options.data),
        "gains": partial(measure_gains, options.data),
    }
    parts[options.part]()


if __name__ == "__main__":
    main()
