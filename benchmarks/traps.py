"""Verdicts on planted traps, on clean cohorts with swapped labels, and on the real data sets."""

import argparse
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import microsql
from benchmarks import real_traps, trap_cohorts
from benchmarks.common import as_dataset, evaluate, print_row
from benchmarks.trap_calls import CALL_TRAPS, QUICK
from microsql.checks.patient_groups import assign_patient_groups
from microsql.checks.verdict import decide_verdict
from microsql.data.dataset import Dataset
from microsql.formats import read_dataset
from microsql.studies.evaluate import EvaluateStudy

BACKGROUNDS = ("breaster_scanb", "gastric_acrg", "montgomery", "rosenwald", "urothelial_imvigor")
RESULTS = ("chance", "confounded", "qualified signal", "signal")


def classify_verdict(dataset: Dataset) -> str:
    """The word. A signal is qualified if the verdict's sentence names a caveat."""
    verdict = decide_verdict(dataset)
    is_qualified = verdict.word == "signal" and verdict.concerns
    return "qualified signal" if is_qualified else verdict.word


def count_verdicts(
    traps: Sequence[Callable], build: Callable[[Callable, int, bool], Dataset], variations: int
) -> None:
    """`build` maps a trap, a seed and whether it is a control to a data set."""
    print_row(["trap", *RESULTS, "controls: signal", "of which qualified"], header=True)
    for number, trap in enumerate(traps, 10):
        seeds = range(1000 * number, 1000 * number + variations)
        planted, controls = (
            Counter(classify_verdict(build(trap, seed, is_control)) for seed in seeds)
            for is_control in (False, True)
        )
        qualified = controls["qualified signal"]
        counts = [
            *(planted[result] for result in RESULTS),
            controls["signal"] + qualified,
            qualified,
        ]
        print_row([format_name(trap), *counts])


def run_simulated_traps(variations: int) -> None:
    def build(trap: Callable, seed: int, is_control: bool) -> Dataset:
        return assign_patient_groups(trap(trap_cohorts.Cohort(seed, is_control=is_control)))[0]

    count_verdicts(trap_cohorts.TRAPS, build, variations)


def run_planted_traps(backgrounds: Sequence[Dataset], variations: int) -> None:
    def build(trap: Callable, seed: int, is_control: bool) -> Dataset:
        background = backgrounds[seed % len(backgrounds)]
        return trap(real_traps.Trial(background, seed, is_control=is_control))

    count_verdicts(real_traps.HELD_OUT_TRAPS + real_traps.TRAPS, build, variations)


def format_name(trap: Callable) -> str:
    return " ".join(trap.__name__.split("_")[1:])


def run_call_traps(variations: int) -> None:
    logging.disable()
    print_row(["trap", "variations", "wrong"], header=True)
    for number, trap in enumerate(CALL_TRAPS):
        seeds = range(1000 * (number + 1), 1000 * (number + 1) + variations)
        with TemporaryDirectory() as directory:
            warehouse = microsql.open(Path(directory, "traps.duckdb"))
            wrong = sum(
                not trap(trap_cohorts.Cohort(seed, is_control=True), warehouse) for seed in seeds
            )
        print_row([format_name(trap), variations, wrong])


def run_swapped_labels(variations: int) -> None:
    study = EvaluateStudy((), {"permutations": 0, "curve_tests": 0, "inner_folds": 2})
    print_row(["shift", "swaps", "cohorts", "with a false suspect", "swaps found"], header=True)
    for shifts, n_swaps in (((0.6, 0.8, 1.0, 1.3), 0), ((1.5, 2.0), 2)):
        false_alarms = found = 0
        for seed in range(1000, 1000 + variations):
            rng = np.random.default_rng(seed)
            y = np.arange(rng.choice([40, 60, 80])) % 2
            x = rng.normal(size=(len(y), 300)) + rng.choice(shifts) * np.outer(
                y, np.arange(300) < 15
            )
            y[:n_swaps] = 1 - y[:n_swaps]
            dataset = as_dataset(x, y)
            named = set(evaluate(study, dataset)["sample_errors"].filter("suspect")["sample"])
            false_alarms += bool(named - set(dataset.samples[:n_swaps]))
            found += len(named & set(dataset.samples[:n_swaps]))
        print_row([shifts, n_swaps * variations, variations, false_alarms, found])


def run_real_cohorts(paths: Iterable[Path]) -> None:
    print_row(["data set", "verdict", "named"], header=True)
    for path in paths:
        verdict = decide_verdict(assign_patient_groups(read_cohort(path))[0])
        named = [finding.subject or finding.code for finding in verdict.concerns]
        print_row([path.name.removesuffix(".csv.gz"), verdict.word, ", ".join(named)])


def read_cohort(path: Path) -> Dataset:
    return read_dataset(path, label="class").select_usable()


def measure_cost() -> None:
    """At 100 x 20,000. Variables that follow the class give the checks most to do."""
    print_row(["values", "evaluate (CPU s)", "of which checks"], header=True)
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    x = rng.normal(rng.normal(8, 2, 20_000), 0.5, (100, 20_000))
    x[:, :20] += y[:, None] / 2
    evaluate(EvaluateStudy((), QUICK), as_dataset(x[:, :500] + y[:, None], y))
    annotations = {
        f"var{k}": tuple(map(str, rng.normal(size=100) + y * (k < 3))) for k in range(10)
    }
    for name, dataset in {
        "clean": as_dataset(x, y),
        "3 of 10 annotations follow": replace(as_dataset(x, y), sample_annotations=annotations),
        "brighter in one class": as_dataset(x + y[:, None] / 20, y),
    }.items():
        start = time.process_time()
        evaluate(EvaluateStudy(), dataset)
        middle = time.process_time()
        decide_verdict(dataset, p_value=0.005)
        print_row([name, middle - start, time.process_time() - middle])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["simulated", "planted", "calls", "labels", "real", "cost"]
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--variations", type=int, default=3)
    shared = [Path("../shared/datasets"), Path("../shared/cohorts")]
    parser.add_argument("--data", type=Path, nargs="+", default=shared)
    options = parser.parse_args()
    paths = sorted(path for directory in options.data for path in directory.glob("*.csv.gz"))
    match options.part:
        case "planted":
            chosen = [path for path in paths if path.name.removesuffix(".csv.gz") in BACKGROUNDS]
            run_planted_traps(list(map(read_cohort, chosen)), options.variations)
        case "calls":
            run_call_traps(options.variations)
        case "labels":
            run_swapped_labels(options.variations)
        case "real":
            run_real_cohorts(paths)
        case "cost":
            measure_cost()
        case _:
            run_simulated_traps(options.variations)


if __name__ == "__main__":
    main()
