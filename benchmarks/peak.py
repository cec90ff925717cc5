"""The share of one core's peak arithmetic that the dearest kernels reach.

The peak is measured by a loop of independent multiply-adds. Operations are counted from the
methods' definitions, with a multiply-add as two and exp, sqrt, a division or a random draw as
one. Idle lanes and padding count for nothing. The network's count is that of plain
back-propagation; its kernel does fewer operations when samples are few.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.roc_cells import (
    build_cell_parser,
    build_paper_classifier,
    open_paper_warehouse,
    sample_cells,
)
from benchmarks.timing import measure_cpu_seconds
from microsql.kernels.classifiers.network import train_networks
from microsql.kernels.classifiers.svm_grid import fit_svm_grid
from microsql.kernels.classifiers.swarm import optimize_swarm_offsets
from microsql.kernels.jit import OPTIONS, kernel
from microsql.kernels.simd.lanes import as_lanes

PEAK_ROUNDS = 20_000_000
CHAINS = 8


@kernel
def multiply_add(values: np.ndarray, rounds: int) -> None:
    v = as_lanes(values)
    a, b, c, d, e, f, g, h = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
    for _ in range(rounds):
        a, b, c, d = a - a * a, b - b * b, c - c * c, d - d * d
        e, f, g, h = e - e * e, f - f * f, g - g * g, h - h * h
    v[0] = a + b + c + d + e + f + g + h


def measure_peak_flops(dtype: type) -> float:
    values = np.full((CHAINS, 64 // np.dtype(dtype).itemsize), 0.1, dtype)
    best = min(
        measure_cpu_seconds(partial(multiply_add, values.copy(), PEAK_ROUNDS)) for _ in range(3)
    )
    return 2 * CHAINS * values.shape[1] * PEAK_ROUNDS / best


def count_network_flops(sizes: np.ndarray, p: int) -> float:
    k = len(sizes)
    hidden = max(k, (p + k) // 2)
    return 16 * 100 * sizes.sum() * (6 * (p + 1) * hidden + 8 * (hidden + 1) * k + 7 * hidden)


def count_swarm_flops(sizes: np.ndarray, p: int, particles: int, steps: int) -> float:
    return particles * steps * (sizes.sum() * (2 * p + 4) + 14 * len(sizes) * p)


def count_ascent_flops(sizes: np.ndarray, p: int) -> float:
    return 70 * sum(50 * (2 * (a + b) + 4) * (a + b) for a, b in combinations(sizes, 2))


def count_least_squares_flops(sizes: np.ndarray, p: int) -> float:
    return 70 * sum((a + b) ** 3 / 3 + 5 * (a + b) ** 2 for a, b in combinations(sizes, 2))


KERNELS: dict[str, tuple[Callable[..., float], type, object]] = {
    "ann": (count_network_flops, np.float32, train_networks),
    "pso": (
        partial(count_swarm_flops, particles=50, steps=300),
        np.float32,
        optimize_swarm_offsets,
    ),
    "cpso": (
        partial(count_swarm_flops, particles=30, steps=150),
        np.float32,
        optimize_swarm_offsets,
    ),
    "svmgd": (count_ascent_flops, np.float64, fit_svm_grid),
    "svmls": (count_least_squares_flops, np.float64, fit_svm_grid),
}


def detect_registers(compiled: numba.core.dispatcher.Dispatcher) -> str:
    """The widest x86 registers that its vector multiplies use. Cached code has no listing."""
    again = numba.njit(compiled.signatures[0], **OPTIONS)(compiled.py_func)
    listing = again.inspect_asm(again.signatures[0])
    return max(re.findall(r"(?:mul|fn?madd\d+)p[sd]\s.*%([xyz]mm)", listing), default="none")


def main() -> None:
    options = build_cell_parser(__doc__, cells=100).parse_args()
    with open_paper_warehouse(options) as warehouse:
        batches = [
            cell.batch
            for cell in sample_cells(warehouse, options.datasets, options.cells, options.seed)
        ]
    print("| search | million operations a fit | Gflop/s | peak | share | registers |")
    print("|---|---|---|---|---|---|")
    for name, (count, dtype, compiled) in KERNELS.items():
        fit = build_paper_classifier(name).fit_batch
        fit(batches[0])
        with threadpool_limits(1):
            time = np.mean(
                [measure_cpu_seconds(partial(fit, batch)) / len(batch.y) for batch in batches]
            )
        work = np.mean([count(np.bincount(batch.y[0]), batch.x.shape[2]) for batch in batches])
        rate, most = work / time, measure_peak_flops(dtype)
        figures = f"{work / 1e6:.1f} | {rate / 1e9:.0f} | {most / 1e9:.0f} | {rate / most:.0%}"
        print(f"| `{name}` | {figures} | {detect_registers(compiled)} |")


if __name__ == "__main__":
    main()
