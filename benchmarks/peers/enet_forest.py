"""python enet_forest.py PEER DIRECTORY: fit the cohort that the benchmark wrote there.

Writes the CPU seconds, then each test sample's score. It imports nothing of ours, because adelie
needs NumPy 1 and so an environment of its own.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

PENALTIES = 12


def standardize(x: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, sd = x.mean(axis=0), x.std(axis=0)
    return np.asfortranarray((x - mean) / sd), (test - mean) / sd


def run_adelie(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    import adelie as peer

    x, test = standardize(x, test)
    family, options = peer.glm.binomial(y), {"alpha": 0.5, "progress_bar": False}
    search = peer.cv_grpnet(x, family, lmda_path_size=PENALTIES, min_ratio=0.01, seed=0, **options)
    path = search.lmdas[: search.best_idx + 1]
    return test @ peer.grpnet(x, family, lmda_path=path, **options).betas[-1].toarray()[0]


def run_skglm(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    from skglm import SparseLogisticRegression

    x, test = standardize(x, test)
    largest = np.abs(x.T @ (y - y.mean())).max() / len(y) / 0.5
    penalties, losses = largest * np.geomspace(1, 0.01, PENALTIES), np.zeros(PENALTIES)
    for kept, left in StratifiedKFold(5).split(x, y):
        inner, held = np.asfortranarray(x[kept]), x[left]
        model = SparseLogisticRegression(l1_ratio=0.5, warm_start=True)
        for step, penalty in enumerate(penalties):
            model.set_params(alpha=penalty).fit(inner, y[kept])
            losses[step] += log_loss(y[left], model.predict_proba(held))
    model = SparseLogisticRegression(penalties[losses.argmin()], l1_ratio=0.5).fit(x, y)
    return test @ model.coef_.ravel()


def run_scikit_learn(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    model = RandomForestClassifier(500, min_samples_split=len(y) // 10, random_state=0)
    return model.fit(x, y).predict_proba(test)[:, 1]


def main() -> None:
    fit = {"adelie": run_adelie, "skglm": run_skglm, "scikit-learn": run_scikit_learn}[sys.argv[1]]
    directory = Path(sys.argv[2])
    x, y, test = (np.fromfile(directory / name) for name in ("x", "y", "test"))
    x = x.reshape(len(y), -1)
    test = test.reshape(-1, x.shape[1])
    warnings.simplefilter("ignore")
    # Importing and compiling are not timed.
    fit(x[:30, :50], y[:30], test[:, :50])
    start = time.process_time()
    scores = fit(x, y, test)
    np.append(time.process_time() - start, scores).tofile(directory / "out")


if __name__ == "__main__":
    main()
