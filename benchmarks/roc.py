"""The 14 classifiers and the whole ROC study, beside their fastest peers.

Both sides fit the same cells, drawn at random from the paper's grid, on one core. The whole study
is run for real on every core; the peers' total is their sampled cost for every fit on raw,
standardised and fuzzy genes, assumed to spread perfectly over those cores, with no ranking or
storage. It includes `ann`, `log` and `plog` on standardised genes, where the study reuses its fits
on raw genes.
It takes about three minutes on two cores, and two more for a second preset.
"""

import resource
import time
import warnings
from contextlib import suppress
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers.classifiers import PEERS, Peer
from benchmarks.roc_cells import (
    Cell,
    build_cell_parser,
    build_paper_classifier,
    open_paper_warehouse,
    sample_cells,
    simulate_cell,
)
from benchmarks.timing import measure_cpu_seconds
from microsql.api import Warehouse
from microsql.runner.local import count_available_cores

PEER_FITS = 2
"""Of each sampled cell: an observed and a null fit."""
DISTINCT_INPUT_FITS = """
    select count(*) from roc_replicates where run_id = ? and not (standardized and fuzzy)
"""


def measure_peer_seconds(peer: Peer, cells: list[Cell]) -> float:
    """The mean for one fit, after a pass over the smaller cells to warm up."""
    times, warming = [], cells[:10]
    for index, (batch, test, _) in enumerate(warming + cells):
        for fit in zip(batch.x[:PEER_FITS], batch.y, test, strict=False):
            # scikit-learn refuses some cells, such as those with one sample a class.
            with suppress(ValueError, IndexError):
                times += [measure_cpu_seconds(partial(peer, *fit))] * (index >= len(warming))
    return float(np.mean(times))


@threadpool_limits.wrap(1)
def time_classifiers(cells: list[Cell], names: list[str], with_peers: bool) -> float:
    """Print the table, and return the fastest peers' summed seconds for one fit each."""
    print("| classifier | ours, ms a fit | fastest peer | peer, ms a fit | ratio |")
    print("|---|---|---|---|---|")
    ours_summed = peers_summed = 0.0
    for name in names:
        classify = partial(Cell.predict_classes, classifier=build_paper_classifier(name))
        classify(cells[0])
        ours = np.mean(
            [measure_cpu_seconds(partial(classify, cell)) / len(cell.test) for cell in cells]
        )
        peers = PEERS[name].items() if with_peers else []
        best, library = min(
            [(measure_peer_seconds(p, cells), key) for key, p in peers] or [(np.nan, "")]
        )
        print(
            f"| `{name}` | {ours * 1e3:.4f} | {library} | {best * 1e3:.3f} | {best / ours:.1f}x |"
        )
        ours_summed, peers_summed = ours_summed + ours, peers_summed + best
    ratio = peers_summed / ours_summed
    print(f"| all | {ours_summed * 1e3:.3f} | | {peers_summed * 1e3:.1f} | {ratio:.1f}x |")
    return peers_summed


def time_studies(
    warehouse: Warehouse, specs: list[str], presets: list[str], peers_summed: float
) -> None:
    print("\n| study | fits | seconds | peers, seconds | ratio | CPU seconds | ratio in CPU time |")
    print("|---|---|---|---|---|---|---|")
    for preset in presets:
        start, cpu_start = time.perf_counter(), time.process_time()
        run = warehouse.run(preset, datasets=specs, again=True)
        ours, ours_cpu = time.perf_counter() - start, time.process_time() - cpu_start
        fits = warehouse.sql(DISTINCT_INPUT_FITS, [run.run_id]).item()
        theirs_cpu = peers_summed * fits / len(PEERS)
        theirs = theirs_cpu / count_available_cores()
        print(
            f"| `{preset}` | {fits:,} | {ours:.1f} | {theirs:,.0f} | {theirs / ours:.1f}x "
            f"| {ours_cpu:.1f} | {theirs_cpu / ours_cpu:.1f}x |"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"\n{count_available_cores()} cores; peak memory {peak:.2f} GB, the peers' libraries "
        "included."
    )


def main() -> None:
    parser = build_cell_parser(__doc__, cells=100)
    parser.add_argument("--only", nargs="*", choices=PEERS, help="these classifiers, and no study")
    parser.add_argument("--presets", nargs="*", choices=["roc-paper", "roc"], default=["roc-paper"])
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--shape", nargs=3, type=int, help="or simulate: samples, genes, classes")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    names = options.only or list(PEERS)
    if options.shape:
        time_classifiers([simulate_cell(*options.shape)], names, not options.no_peers)
        return
    with open_paper_warehouse(options) as warehouse:
        cells = list(sample_cells(warehouse, options.datasets, options.cells, options.seed))
        peers = time_classifiers(cells, names, not options.no_peers)
        if options.only is None:
            time_studies(warehouse, options.datasets, options.presets, peers)


if __name__ == "__main__":
    main()
