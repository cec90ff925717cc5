"""Notes on folds, fits and what was done to the data before them."""

from collections.abc import Mapping, Sequence

from microsql.messages.registry import register_message


@register_message()
def describe_count_reduced(subject: str, methods_by_count: Mapping[str, Sequence[str]]) -> str:
    cases = (f"{count} for {', '.join(names)}" for count, names in methods_by_count.items())
    return f"The number of {subject} was reduced to what the data allow: {'; '.join(cases)}."


@register_message()
def describe_fits_failed(methods: Sequence[str]) -> str:
    return f"Some fits of {', '.join(methods)} failed. They count as errors, with no AUC."


@register_message()
def describe_roc_fits_failed(subject: str, count: int) -> str:
    return f"{count:,} fits of {subject} failed. They are counted in roc_cells, and left out of it."


@register_message()
def describe_gene_counts_limited(limit: int) -> str:
    return f"Gene counts stop at {limit}, as there are no more genes."


@register_message()
def describe_leave_one_out() -> str:
    return "Leave-one-out gives no AUC: pooling its scores would be badly biased."


@register_message()
def describe_folds_reduced(used: int, requested: int, unit: str, stratum: str) -> str:
    return f"{used} folds were used, not {requested}: a {stratum} has only {used} {unit}."


@register_message()
def describe_batch_correction(n_batches: int) -> str:
    return (
        f"The effects of {n_batches} batches were estimated on each training set, and removed from "
        "it and from its test samples."
    )


@register_message()
def describe_depth_normalized(is_thinned: bool) -> str:
    return (
        "The values come from sequencing, so each method starts with `prepare`, which divides by a "
        "size factor and takes logarithms."
    ) + " The classes differ in depth, so reads were first downsampled to equalise it." * is_thinned


@register_message()
def describe_not_converged(subject: str, fit_count: int) -> str:
    return f"In {fit_count:,} folds the solver of {subject} stopped before it converged."


@register_message()
def describe_model_not_converged(subject: str) -> str:
    return f"The solver of {subject} stopped before it converged, so its weights are approximate."


@register_message()
def describe_assay_prepared(values: str) -> str:
    return f"The values are {values}, so each method starts with `prepare`."
