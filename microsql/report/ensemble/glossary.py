"""What the paper's short names stand for."""

from collections.abc import Iterable

# The methods of the paper's tables by data set, in its order.
MAIN_METHODS = {
    "fi": "Fisher score",
    "npe": "neighbourhood preserving embedding",
    "tw": "tree wavelet",
    "lu": "uniform local binary patterns",
    "lr": "rotation-invariant local binary patterns",
    "lp3": "local phase quantisation of radius 3",
    "lp5": "local phase quantisation of radius 5",
    "lqpu": "uniform local quinary patterns",
    "lqpr": "rotation-invariant local quinary patterns",
    "fus": "vote of fi, npe and tw",
    "wf": "weighted sum of fi, npe, tw and lp5",
    "liu2": "one wavelet sub-band",
    "oldtw": "sum over wavelet sub-bands",
    **{f"rs_{n}": f"random subspaces of {n} genes" for n in (64, 128, 512)},
    "rs_half": "random subspaces of half the genes",
    "ffacsa2": "forward selection of single-gene votes",
    "fv": "local networks on the frontier between classes",
}
DESCRIPTIONS = MAIN_METHODS | {
    "gi": "Gini impurity",
    "mr": "minimum redundancy and maximum relevance",
    "tt": "t-test",
    "sb": "sparse Bayesian logistic regression",
    "svmrfe": "recursive elimination by an SVM",
    "sffs": "floating forward selection",
    "lle": "locally linear embedding",
    "olda": "orthogonal discriminant analysis",
    "onpp": "orthogonal neighbourhood preserving projection",
}


def describe_method_names(names: Iterable[str]) -> str:
    """A caption's last sentence, or nothing if it knows none of the names."""
    entries = [
        f"{name}, {DESCRIPTIONS[name]}" for name in dict.fromkeys(names) if name in DESCRIPTIONS
    ]
    return f"Key: {'; '.join(entries)}." if entries else ""
