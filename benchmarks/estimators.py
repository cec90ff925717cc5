"""One fit and prediction (or transform) through each estimator, beside its fastest peer.

A cell has our CPU time on one core, then the peer's over ours: above 1, ours is faster. A peer is
stopped once it has taken ten times as long. The ensembles are in `benchmarks.ensemble`.
"""

import argparse
import signal
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import simulate_cohort
from benchmarks.peers.estimators import TAKE_INTENSITIES, fit_and_apply, list_estimator_peers
from benchmarks.timing import measure_cpu_seconds
from microsql.arrays import Floats

SHAPES = [(60, 50, 2), (100, 20_000, 2), (1_000, 200, 2), (200, 500, 10), (1_000, 10_000, 2)]
"""Training samples, genes and classes. Half as many samples are predicted."""
SECONDS_PER_TIMING = 0.3
TIMEOUT_FACTOR = 10
MISSING_SHARE = 0.05


def measure_cpu_time(work: Callable[[], object]) -> float:
    """The least CPU time of as many calls as fit in one timing."""
    times: list[float] = []
    while sum(times) < SECONDS_PER_TIMING:
        times.append(measure_cpu_seconds(work))
    return min(times)


def measure_with_timeout(work: Callable[[], object], limit: float) -> float:
    """Infinite if `work` had to be stopped."""

    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, stop)
    try:
        signal.setitimer(signal.ITIMER_PROF, 2 * SECONDS_PER_TIMING + limit)
        return measure_cpu_time(work)
    except TimeoutError:
        return np.inf
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def as_intensities(x: Floats) -> Floats:
    return np.where(np.random.default_rng(0).random(x.shape) < MISSING_SHARE, np.nan, np.exp(x + 6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", help="these classes, such as KnnClassifier")
    parser.add_argument("--shape", nargs=3, type=int, action="append", help="in place of ours")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    shapes, rows = options.shape or SHAPES, {}
    for n, p, n_classes in shapes:
        x, y, test = plain = simulate_cohort(n, p, n_classes, options.seed)
        gappy = as_intensities(x), y, as_intensities(test)
        for estimator, peers in list_estimator_peers(p, n_classes).items():
            name = type(estimator).__name__
            if options.only and name not in options.only:
                continue
            data = gappy if name in TAKE_INTENSITIES else plain
            # Twice, because a slow first call may have been loading kernels.
            own = min(measure_cpu_time(partial(fit_and_apply, estimator, *data)) for _ in range(2))
            cell = f"{own * 1e3:,.{(own < 0.01) + (own < 0.001)}f} ms"
            if peers:
                best = min(
                    measure_with_timeout(partial(peer, *data), TIMEOUT_FACTOR * own)
                    for peer in peers
                )
                cell += f", {best / own:.1f}x" if best < np.inf else f", over {TIMEOUT_FACTOR}x"
            rows.setdefault(name, []).append(cell)
    print("| estimator |", " | ".join(f"{n:,} x {p:,}, {k} classes" for n, p, k in shapes), "|")
    print("|---" * (len(shapes) + 1) + "|")
    for name, cells in rows.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
