"""CPU time of the clinical analyses, beside scripts on scikit-learn and scikit-survival.

    python -m benchmarks.clinical

Ours is the whole analysis with its p-value. A script is timed on one fold, and multiplied up to 30
folds, and to 100 permutations or 999 random lists.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis

from benchmarks.clinical_simulations import run_analysis, simulate_case, with_facts
from benchmarks.common import print_row
from benchmarks.timing import measure_cpu_seconds
from microsql.arrays import Floats
from microsql.data.samples import Samples

SIZES = ((100, 20_000), (600, 10_000))
FOLDS, PERMUTATIONS, LISTS, LIST_SIZE = 30, 100, 999, 50


def fit_added_value_fold(x: Floats, samples: Samples) -> None:
    """Covariates, genes, and both by pre-validation."""
    genes = make_pipeline(SelectKBest(k=200), StandardScaler(), LogisticRegression())
    LogisticRegression().fit(samples.covariates, samples.y)
    score = cross_val_predict(genes, x, samples.y, cv=5, method="decision_function")
    genes.fit(x, samples.y)
    LogisticRegression().fit(np.column_stack([samples.covariates, score]), samples.y)


def fit_prognosis_fold(x: Floats, samples: Samples) -> None:
    """An elastic-net Cox model, whose penalty is chosen on five inner folds."""
    outcome = np.rec.fromarrays(
        [samples.outcome.survival.event == 1, samples.outcome.survival.time]
    )
    x = StandardScaler().fit_transform(x)
    path = CoxnetSurvivalAnalysis(n_alphas=10, alpha_min_ratio=0.3).fit(x, outcome).alphas_
    for train, _ in KFold(5).split(x):
        CoxnetSurvivalAnalysis(alphas=path).fit(x[train], outcome[train])


def fit_signature_fold(x: Floats, samples: Samples) -> None:
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(x[:, :LIST_SIZE], samples.y).decision_function(x[:10, :LIST_SIZE])


def main() -> None:
    warnings.simplefilter("ignore")
    listed = [f"g{j}" for j in range(LIST_SIZE)]
    parts = {
        "AddedValue": ({"covariates": "age"}, fit_added_value_fold, PERMUTATIONS),
        "Prognosis": ({}, fit_prognosis_fold, PERMUTATIONS),
        "Signature": ({"genes_in": listed}, fit_signature_fold, LISTS),
    }
    heads = ["analysis", "size", "microsql, s", "script, s", "ratio", "script with p, s", "ratio"]
    print_row(heads, header=True)
    for n, p in ((60, 100), *SIZES):
        x, samples = simulate_case("echo and 100 genes", np.random.default_rng(0), n, p)
        train = np.arange(n * 9 // 10)
        for name, (settings, script, refits) in parts.items():
            dataset = with_facts(x, samples, followed=name == "Prognosis")
            ours = measure_cpu_seconds(partial(run_analysis, name, dataset, settings))
            once = FOLDS * measure_cpu_seconds(partial(script, x[train], samples.take(train)))
            # The first size only loads the libraries and kernels.
            if (n, p) in SIZES:
                whole = once * (1 + refits)
                script_cells = [once, f"{once / ours:.1f}x", round(whole), f"{whole / ours:.0f}x"]
                print_row([name, f"{n} x {p:,}", ours, *script_cells])


if __name__ == "__main__":
    main()
