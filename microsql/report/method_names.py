"""What the methods' names stand for, in a methods paragraph."""

from microsql.report.references import References

REGRESSIONS = {"class": "logistic", "survival": "Cox", "continuous": "linear"}
DESCRIPTIONS = {
    "blend": "a weighted average of ridge regressions {hoerl} on gene panels of several sizes",
    "signature": "regularised linear discriminants averaged over gene panels of several sizes",
    "enet": "{regression} regression with an elastic-net penalty {zou}",
    "forest": "a random forest {breiman} with randomly drawn cut points",
    "tsp": "top-scoring pairs {geman}",
    "nsc": "nearest shrunken centroids {tibshirani}",
    "plog": "penalised logistic regression",
    "cox": "Cox regression {cox} on ridge-penalised gene scores",
    "panel": "a ridge regression {hoerl} on a few forward-selected genes",
}
"""By the last step of a method. Braces hold a key of the references, or `regression`."""


def describe_method(name: str, notation: str, kinds: list[str], references: References) -> str:
    """`name`, with what the last step of its `notation` is for these `kinds` of outcome."""
    step = notation.rpartition("+")[2].partition("(")[0]
    if step not in DESCRIPTIONS:
        return name
    regression = " or ".join(REGRESSIONS[kind] for kind in kinds)
    text = DESCRIPTIONS[step].replace("{regression}", regression).format_map(references)
    return f"{name} ({text})"
