"""The ensemble study's selectors for two classes, on scikit-learn, SciPy and vectorised NumPy.

Each takes scaled genes, labels and the Fisher ranking, and gives the columns for each gene count.
"""

import numpy as np
from scipy.special import entr, log_softmax, xlogy
from scipy.stats import ttest_ind_from_stats, zscore
from sklearn.svm import SVC

COUNTS = (450, 300, 150)


def take_leading(order):
    return [np.asarray(order)[:count] for count in COUNTS]


def select_by_fisher(x, y, ranking):
    return take_leading(ranking)


def select_by_ttest(x, y, ranking):
    sides = [value for k in (0, 1) for value in (x[y == k].mean(0), x[y == k].std(0), sum(y == k))]
    t = np.nan_to_num(ttest_ind_from_stats(*sides, equal_var=False).statistic)
    return take_leading(np.argsort(-np.abs(t), kind="stable"))


def split_costs(x, y, impurity):
    """The sorted values, their labels, and the size-weighted impurity of every threshold."""
    order = np.argsort(x, axis=0)
    values, labels = np.take_along_axis(x, order, 0), y[order]
    sizes, ones = np.arange(1, len(y))[:, None], labels.cumsum(axis=0)[:-1]
    costs = sizes * impurity(ones / sizes) + sizes[::-1] * impurity((y.sum() - ones) / sizes[::-1])
    return values, labels, np.where(values[1:] > values[:-1], costs / len(y), np.inf)


def select_by_gini(x, y, ranking):
    costs = split_costs(x, y, lambda q: 2 * q * (1 - q))[2].min(axis=0)
    return take_leading(np.argsort(costs.round(12), kind="stable"))


def compute_binary_entropy(q):
    return (entr(q) + entr(1 - q)) / np.log(2)


def find_mdl_cuts(x, y):
    """Each column's accepted cuts. Only the few columns that are cut at all recurse."""
    cuts, n = [[] for _ in x.T], len(y)
    if np.ptp(y) == 0:
        return cuts
    values, labels, costs = split_costs(x, y, compute_binary_entropy)
    best, columns = costs.round(10).argmin(axis=0), np.arange(x.shape[1])
    ones = labels.cumsum(axis=0)[best, columns]
    halves = compute_binary_entropy(ones / (best + 1)) + compute_binary_entropy(
        (y.sum() - ones) / (n - best - 1)
    )
    threshold = (np.log2(7 * (n - 1)) - 2 * compute_binary_entropy(y.mean()) + 2 * halves) / n
    for j in np.flatnonzero(compute_binary_entropy(y.mean()) - costs[best, columns] > threshold):
        low, high = (
            find_mdl_cuts(values[side, j, None], labels[side, j])[0]
            for side in np.split(np.arange(n), [best[j] + 1])
        )
        cuts[j] = [*low, values[best[j], j], *high]
    return cuts


def select_by_mrmr(x, y, ranking):
    x = x[:, ranking]
    levels = np.array(
        [np.searchsorted(cuts, gene) for cuts, gene in zip(find_mdl_cuts(x, y), x.T, strict=True)]
    )
    width = max(levels.max() + 1, 2)

    def compute_information(genes, other):
        cells = (np.arange(len(genes))[:, None] * width + genes) * width + other
        joint = np.bincount(cells.ravel(), minlength=len(genes) * width**2) / len(y)
        joint = joint.reshape(-1, width, width)
        apart = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
        return (apart + xlogy(joint, joint).sum(axis=(1, 2))) / np.log(2)

    relevance = compute_information(levels, y).round(12)
    pool = np.sort(np.argsort(-relevance, kind="stable")[:1000])
    levels, redundancy, chosen = levels[pool], np.zeros(len(pool)), []
    for size in range(COUNTS[0]):
        merit = relevance[pool] / (redundancy / max(size, 1) + 0.01)
        merit[chosen] = -np.inf
        chosen.append(merit.round(9).argmax())
        redundancy += compute_information(levels, levels[chosen[-1]])
    return take_leading(ranking[pool[chosen]])


def select_by_sbmlr(x, y, ranking):
    z, targets = np.nan_to_num(zscore(x)), np.eye(2)[y]
    squares, logits = z**2, np.zeros_like(targets)
    w, zeroings = np.zeros((2, x.shape[1], 2))
    cap = np.abs(z.T @ (0.5 - targets)).max() / 2
    alpha = min(0.5, cap)

    def compute_objective():
        return alpha * np.abs(w).sum() - np.sum(targets * log_softmax(logits, axis=1))

    for _ in range(10_000):
        p = np.exp(log_softmax(logits, axis=1))
        g, h = z.T @ (p - targets), squares.T @ (p * (1 - p)) + 1e-12
        g = np.where(w, g + alpha * np.sign(w), np.sign(g) * np.maximum(np.abs(g) - alpha, 0))
        at = np.unravel_index(np.argmax(g * g / h * (zeroings <= 10)), w.shape)
        old, before, move = w[at], compute_objective(), -g[at] / h[at]
        move = -old if old * (old + move) < 0 else move
        for halvings in range(10):
            new = old + move / 2**halvings
            logits[:, at[1]] += (new - w[at]) * z[:, at[0]]
            w[at] = new
            if (after := compute_objective()) <= before:
                break
        zeroings[at] += new == 0
        if abs(before - after) < 1e-6 * before:
            break
        alpha = min(np.count_nonzero(w) / np.abs(w).sum(), cap)
    sizes = np.square(w).sum(axis=1)
    return take_leading(np.argsort(-sizes)[: np.count_nonzero(sizes)])


def select_by_ffacsa(x, y, ranking):
    x = x[:, ranking]
    nearer = np.abs(x - x[y == 1].mean(axis=0)) < np.abs(x - x[y == 0].mean(axis=0))
    votes, leads, chosen = np.where(nearer == y[:, None], 1.0, -1.0), np.zeros(len(y)), []
    for size in range(1, COUNTS[0] + 1):
        wrong, right = (np.maximum(0, size - 2 * (leads + vote)) ** 2 for vote in (-1, 1))
        savings = (wrong - right) @ votes
        savings[chosen] = -np.inf
        chosen.append(savings.argmax())
        leads += votes[:, chosen[-1]]
    return take_leading(ranking[chosen])


def select_by_rfe(x, y, ranking):
    columns, found = np.arange(x.shape[1]), []
    for count in COUNTS:
        while len(columns) > count:
            kept = x[:, columns]
            svm = SVC(kernel="precomputed").fit(kept @ kept.T, y)
            weights = np.square(svm.dual_coef_[0] @ kept[svm.support_])
            columns = columns[np.argsort(-weights)[: max(count, len(columns) - len(columns) // 10)]]
        found.append(columns)
    return found


def select_by_floating(x, y, ranking):
    z, signs, n = zscore(x[:, ranking[:500]]), 2.0 * y - 1, len(y)
    h, inside, best, found = np.linalg.inv(1 + n * np.eye(n)), np.zeros(500, bool), {}, {}

    def step(removing):
        genes = np.flatnonzero(inside == removing)
        u = h @ z[:, genes]
        factor = 1 / (np.sum(u * z[:, genes], axis=0) + (-1 if removing else 1))
        residuals = (h @ signs)[:, None] - u * (factor * (signs @ u))
        residuals /= np.diag(h)[:, None] - factor * u * u
        losses = np.square(np.maximum(0, signs[:, None] * residuals)).sum(axis=0)
        k, size = losses.argmin(), inside.sum() + (-1 if removing else 1)
        is_record = losses[k] < best.get(size, [np.inf])[0] * (1 - 1e-9)
        if is_record or not removing:
            inside[genes[k]] = not removing
            h[:] -= factor[k] * np.outer(u[:, k], u[:, k])
        if is_record:
            best[size] = losses[k], ranking[:500][inside]
        return is_record

    while COUNTS[0] not in found:
        step(removing=False)
        while inside.sum() > 2 and step(removing=True):
            pass
        found.setdefault(inside.sum(), best[inside.sum()][1])
    return [found[count] for count in COUNTS]


SELECTORS = {
    "fi": select_by_fisher,
    "gi": select_by_gini,
    "mr": select_by_mrmr,
    "tt": select_by_ttest,
    "sb": select_by_sbmlr,
    "ffacsa2": select_by_ffacsa,
    "svmrfe": select_by_rfe,
    "sffs": select_by_floating,
}
