"""How genes were matched."""

from collections.abc import Mapping, Sequence

from microsql.messages.numbers import format_count
from microsql.messages.registry import register_message
from microsql.words import format_examples, join_words

RULE_PHRASES = {
    "exact": "exactly",
    "r_syntax": "as R rewrites names",
    "version": "apart from the version",
    "case": "apart from case",
    "probe_suffix": "without the probe suffix",
    "compound_id": "by a part of a compound id",
    "id_column": "by symbol or another id column",
    "current_symbol": "by current symbol",
    "entrez_id": "by Entrez id",
    "ensembl_id": "by Ensembl id",
    "previous_symbol": "by previous symbol",
    "alias": "by previous symbol or alias",
}


def format_rule_counts(rule_counts: Mapping[str, int]) -> str:
    """As in `56 exactly, 4 by previous symbol`."""
    return ", ".join(f"{count:,} {RULE_PHRASES[rule]}" for rule, count in rule_counts.items())


@register_message("genes")
def describe_shared_genes(
    datasets: Sequence[str],
    gene_count: int,
    rule_counts: Mapping[str, Mapping[str, int]],
    ambiguous: Sequence[str],
    ambiguous_count: int,
) -> str:
    """`rule_counts` is by data set, for all but the first."""
    by_dataset = [
        f"{name}: " * (len(datasets) > 2) + format_rule_counts(counts)
        for name, counts in rule_counts.items()
        if set(counts) != {"exact"}
    ]
    rules = f" (matched {'; '.join(by_dataset)})" if by_dataset else ""
    sentence = f"{join_words(datasets)} share {format_count(gene_count, 'gene')}{rules}."
    return sentence + _describe_ambiguous_ids(ambiguous, ambiguous_count)


@register_message()
def describe_matched_genes(
    source: str,
    gene_count: int,
    rule_counts: Mapping[str, int],
    ambiguous: Sequence[str],
    ambiguous_count: int,
) -> str:
    rules = f": {format_rule_counts(rule_counts)}" if rule_counts else ""
    return (
        f"Matched {sum(rule_counts.values()):,} of the {format_count(gene_count, 'gene')} of "
        f"{source}{rules}.{_describe_ambiguous_ids(ambiguous, ambiguous_count)}"
    )


def _describe_ambiguous_ids(examples: Sequence[str], count: int) -> str:
    if not count:
        return ""
    return f" Left out {format_count(count, 'ambiguous id')}, such as {format_examples(examples)}."


@register_message("gene sets")
def describe_gene_set_enrichment(
    source: str | None,
    set_count: int,
    tested_count: int,
    significant_count: int,
    distinct_count: int,
    fdr: float,
    best: Sequence[Sequence[str]],
) -> str:
    """`source` is None for the Gene Ontology. `best` has names, directions and their reference."""
    kind = f"gene sets of {source}" if source else "GO biological processes"
    if not tested_count:
        return (
            f"None of the {kind} could be tested: too few samples have every covariate, or the "
            "batches and covariates determine the outcome."
        )
    text = (
        f"Of {tested_count:,} {kind}, {f'{significant_count:,}' if significant_count else 'none'} "
        f"{'is' if significant_count <= 1 else 'are'} associated with the outcome at a false "
        f"discovery rate of {fdr:.0%}"
    )
    if distinct_count < significant_count:
        text += f", or {distinct_count:,} without redundant sets"
    if best:
        sets = (f"{name}, {direction} {reference}" for name, direction, reference in best)
        text += f". The most significant: {'; '.join(sets)}"
    if source and tested_count < set_count:
        text += f". {format_count(set_count - tested_count, 'set')} had too few genes in the data"
    return f"{text}."


@register_message("gene sets")
def describe_gene_sets_withheld() -> str:
    return "No gene set was tested, because a set could follow the confounder and not the outcome."


@register_message()
def describe_gene_sets_of_other_species() -> str:
    return (
        "The symbols are spelled as for mouse or rat, so the built-in human gene sets were not "
        "tested. Give a GMT file for the species with --set gene_sets=FILE."
    )
