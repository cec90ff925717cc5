"""`enet` and `forest` beside their peers: the CPU time of one fit and prediction, and its score.

Every elastic net searches 12 penalties on five folds, and every forest has 500 trees and splits no
node under a tenth of the samples. glmnet and ranger need R (Debian: r-cran-glmnet, r-cran-ranger).
adelie needs NumPy 1: install it and skglm in another environment, and pass that as --peer-python.
For a continuous or survival `--outcome` the peers are glmnet and ranger.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.common import print_row
from benchmarks.timing import measure_cpu_seconds
from microsql.arrays import Floats, Ints
from microsql.data.samples import Samples
from microsql.methods.core.subsets import Source, Training
from microsql.methods.resolve import resolve
from microsql.outcomes.base import Outcome
from microsql.outcomes.classes import ClassOutcome
from microsql.outcomes.continuous import ContinuousOutcome
from microsql.outcomes.predictions import Predictions
from microsql.outcomes.survival import SurvivalOutcome

PEERS = {"enet": ("glmnet", "adelie", "skglm"), "forest": ("ranger", "scikit-learn")}
R_PEERS = {"glmnet", "ranger"}
METRICS = {"class": "AUC", "continuous": "R2", "survival": "C-index"}
TEST_SAMPLES = 500
SCRIPT = Path(__file__).parent / "peers" / "enet_forest"


def simulate_modules(n: int, p: int, seed: int) -> tuple[Floats, Ints, Floats, Ints]:
    """Genes in 50 correlated modules. Forty differ by class, by less in a larger cohort."""
    rng = np.random.default_rng(seed)
    y = np.arange(n + TEST_SAMPLES) % 2
    x = rng.normal(size=(len(y), p)) + rng.normal(size=(len(y), 50))[:, np.arange(p) % 50] / 2
    x[:, rng.choice(p, 40, replace=False)] += np.outer(y, rng.choice([-4, 4], 40)) * n**-0.35
    return x[:n], y[:n], x[n:], y[n:]


def draw_outcome(kind: str, classes: Ints, rng: np.random.Generator) -> Outcome:
    """The classes, or a number or a time to an event that depends on them."""
    if kind == "class":
        return ClassOutcome(classes, 2)
    if kind == "continuous":
        return ContinuousOutcome(6 * classes + rng.normal(size=len(classes)))
    time, censoring = rng.exponential(50.0**-classes), rng.exponential(1, len(classes))
    return SurvivalOutcome(np.minimum(time, censoring), 1.0 * (time < censoring))


def predict_scores(method: str, x: Floats, outcome: Outcome, test: Floats) -> Floats:
    pipeline = resolve(method)
    return pipeline.score(pipeline.fit(Training(Source(x), Samples(outcome))), test)[:, -1]


def compute_score(truth: Outcome, scores: Floats) -> float:
    if isinstance(truth, SurvivalOutcome):
        return truth.get_metrics()[0].compute(
            truth, Predictions.from_scores(scores[:, None], "survival")
        )
    if isinstance(truth, ContinuousOutcome):
        return r2_score(truth.values, scores)
    return roc_auc_score(truth.strata, scores)


def run_peer(peer: str, directory: Path, python: str) -> tuple[float, Floats]:
    program = ["Rscript", f"{SCRIPT}.R"] if peer in R_PEERS else [python, "-P", f"{SCRIPT}.py"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([*program, peer, str(directory)], check=True, env=one_thread)
    out = np.fromfile(directory / "out")
    return out[0], out[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100, help="1000 takes several minutes")
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--skip", nargs="*", default=[], help="peers that are not installed")
    parser.add_argument("--outcome", choices=METRICS, default="class")
    options = parser.parse_args()
    x, y, test, test_y = simulate_modules(options.samples, options.genes, options.seed)
    kind, rng = options.outcome, np.random.default_rng(options.seed + 1)
    outcome, truth = draw_outcome(kind, y, rng), draw_outcome(kind, test_y, rng)
    arrays = {"x": x, "test": test, "y": y} | vars(outcome)
    print_row(["method", "by", "seconds", "over ours", METRICS[kind]], header=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in arrays.keys() & {"x", "test", "y", "values", "time", "event"}:
            arrays[name].astype(float).tofile(Path(scratch, name))
        for method, peers in PEERS.items():
            predict = partial(predict_scores, method, x, outcome, test)
            score = compute_score(truth, predict())
            own = min(measure_cpu_seconds(predict) for _ in range(3))
            print_row([method, "microsql", own, "", score])
            for peer in peers if kind == "class" else peers[:1]:
                if peer not in options.skip:
                    seconds, scores = run_peer(peer, Path(scratch), options.peer_python)
                    ratio = f"{seconds / own:.1f}x"
                    print_row([method, peer, seconds, ratio, compute_score(truth, scores)])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
