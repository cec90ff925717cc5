"""Within-sample ranks, on the scale of exponential scores."""

import numpy as np

from microsql.arrays import Floats, Ints
from microsql.kernels.jit import kernel

RANK_OFFSET = 1.02
"""Keeps the highest few ranks from standing far out."""


def compute_rank_scores(x: Floats, order: Ints, rows: Ints, is_ranked: np.ndarray) -> Floats:
    """-ln(1.02 - r), where r is the proportion of a row's ranked genes that lie below a value.

    `order` sorts each row, with NaN last. Ties share a rank, NaN stays, and other genes get 0.
    """
    out = np.zeros((len(rows), x.shape[1]))
    # Rows with equal missing counts share their logarithms, so they are scored consecutively.
    n_missing = [np.count_nonzero(np.isnan(x[row]) & is_ranked) for row in rows]
    _score_rows(x, order, rows, is_ranked, np.argsort(n_missing), out)
    return out


@kernel
def _score_rows(
    x: Floats, order: Ints, rows: Ints, is_ranked: np.ndarray, row_order: Ints, out: Floats
) -> None:
    kept = np.empty(x.shape[1] + 1, np.int64)
    table, table_size = np.empty(2 * x.shape[1] + 1), 0
    for i in row_order:
        row, n = x[rows[i]], 0
        for gene in order[rows[i]]:
            kept[n] = gene
            n += is_ranked[gene]
        while n > 0 and np.isnan(row[kept[n - 1]]):
            n -= 1
            out[i, kept[n]] = np.nan
        if n != table_size:
            table_size = n
            for halves in range(2 * n):
                table[halves] = -np.log(RANK_OFFSET - halves / (2 * n))
        start = 0
        while start < n:
            stop = start + 1
            while stop < n and row[kept[stop]] == row[kept[start]]:
                stop += 1
            for position in range(start, stop):
                out[i, kept[position]] = table[start + stop]
            start = stop
