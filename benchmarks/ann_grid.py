"""What the paper's full network grid changes, on cells drawn from the `roc-paper` grid."""

import time

import numpy as np

from benchmarks.roc_cells import (
    build_cell_parser,
    build_paper_classifier,
    open_paper_warehouse,
    sample_cells,
)


def main() -> None:
    parser = build_cell_parser(__doc__, cells=60)
    parser.add_argument("--replicates", type=int, default=5)
    options = parser.parse_args()
    with open_paper_warehouse(options) as warehouse:
        sampled = sample_cells(warehouse, options.datasets, options.cells, options.seed)
        cells = [cell.take_fits(2 * options.replicates) for cell in sampled]
    means = {}
    print("| grid | accuracy | null accuracy | ms a fit |\n|---|---|---|---|")
    for grid in ("coarse", "full"):
        network = build_paper_classifier(f"ann({grid})")
        cells[0].predict_classes(network)
        start = time.thread_time()
        right = [cell.predict_classes(network) == cell.truth for cell in cells]
        cost = (time.thread_time() - start) / sum(map(len, right))
        # Fits alternate between true and permuted labels.
        means[grid] = np.array([[hits[::2].mean(), hits[1::2].mean()] for hits in right])
        accuracy, null = means[grid].mean(axis=0)
        print(f"| {grid} | {accuracy:.3f} | {null:.3f} | {cost * 1e3:.1f} |")
    gain = (means["full"] - means["coarse"])[:, 0]
    error = gain.std(ddof=1) / np.sqrt(len(gain))
    print(f"\nThe full grid changes accuracy by {gain.mean():+.4f} (standard error {error:.4f}).")


if __name__ == "__main__":
    main()
