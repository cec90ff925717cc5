"""The ROC study's part of the methods paragraph."""

from microsql.report.references import References
from microsql.report.source import Source
from microsql.report.words import MINUS, format_quantity
from microsql.words import join_words


def describe_protocol(source: Source, references: References) -> list[str]:
    settings = source.settings
    percentages = join_words(f"{100 * fraction:g}%" for fraction in settings["fractions"])
    counts = source.read("roc_gene_counts")["n_genes"].to_list() or settings["gene_counts"]
    genes = f", and the top {join_words(counts)} were used" if counts else ""
    if len(set(source.inputs["n_classes"])) > 1 and not settings["gene_counts"]:
        genes = f", and the top {counts[0]} to {counts[-1]} were used" if counts else ""
    fitted_on = (
        "all samples with their true labels, which leaks test labels and inflates the results"
        if source.run["optimistic"]
        else "the training samples of each split alone"
    )
    paragraph = (
        f"Following Peterson and Coleman {references['peterson']}, "
        f"{format_quantity(len(settings['methods']), 'classifier')} "
        f"({', '.join(settings['methods'])}) {'was' if len(settings['methods']) == 1 else 'were'} "
        f"trained on {percentages} of each class (at least "
        f"{format_quantity(settings['min_per_class'], 'sample')}) and tested on the rest, in "
        f"{settings['replicates']} random splits. Each split was fitted again with its training "
        f"labels permuted. Genes were ranked by Welch's t for each pair of classes{genes}, "
        f"{_describe_options(settings['standardized'], 'standardisation')} and "
        f"{_describe_options(settings['fuzzy'], 'fuzzification')}. Ranking, imputation and "
        f"transforms were fitted on {fitted_on}. The permutation AUC is the probability that an "
        "accuracy with true labels exceeds one with permuted labels, after each set of accuracies "
        "was replaced by a kernel-smoothed normal sample with its mean and standard deviation; it "
        "is not the AUC of a classifier's scores. It was regressed, for each classifier, on the "
        "inverse training size, the inverse significance (the sum of "
        f"{MINUS}ln p over the genes used), standardisation and fuzzification, by ordinary "
        "least squares."
    )
    return [paragraph]


def _describe_options(chosen: list[bool], transform: str) -> str:
    return f"{' and '.join('with' if on else 'without' for on in chosen[::-1])} {transform}"
