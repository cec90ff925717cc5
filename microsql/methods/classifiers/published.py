"""The settings that give the papers' arithmetic, where that fails on data unlike theirs."""

AS_PUBLISHED: dict[str, dict[str, object]] = {
    "lda": {"shrinkage": 0},
    "qda": {"shrinkage": 0},
    "nbc": {"cuts": "quantiles"},
    "ann": {"damps_inputs": False},
    "rbf": {"intercept": False},
    "pso": {"tries_means": False},
    "cpso": {"tries_means": False},
    "svmgd": {"gamma_units": "feature"},
    "svmls": {"gamma_units": "feature"},
}
