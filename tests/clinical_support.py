"""A small cohort with covariates and follow-up."""

import numpy as np
import polars as pl


def simulate_patients(n=80, n_genes=40, seed=0):
    """Risk rises with age, stage and the genes G0 to G4. G30 to G39 only echo the age."""
    rng = np.random.default_rng(seed)
    age, hidden, stage = rng.normal(size=n), rng.normal(size=n), rng.integers(3, size=n)
    x = rng.normal(size=(n, n_genes))
    x[:, :5] += 1.5 * hidden[:, None]
    x[:, 30:40] += age[:, None]
    time = rng.exponential(30 * np.exp(-age - 1.5 * hidden - stage / 2))
    followed = rng.uniform(0, 120, n)
    facts = {
        "sample": [f"s{seed}-{i}" for i in range(n)],
        "months": np.minimum(time, followed).round(),
        "status": np.where(time <= followed, "1:DECEASED", "0:LIVING"),
        "age": [None if i < 4 else round(60 + 10 * value) for i, value in enumerate(age)],
        "stage": np.array(["I", "II", "III"])[stage],
    }
    return pl.DataFrame(facts | {f"G{j}": x[:, j] for j in range(n_genes)})


FOLLOW_UP = {"time": "months", "event": "status", "horizon": 24}
