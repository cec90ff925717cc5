-- One row per gene that an `evaluate` run selected at least once. Effects and tests are over all
-- samples, on prepared values.
-- rank: Its position by `frequency`, then by `p_value`, from 1.
-- frequency: The proportion of fits that selected it, over all folds and gene counts.
-- panel_frequency: The proportion of folds in which it was in the smallest panel; NULL if there is
-- none.
-- class: The positive class of two; with more, the class that differs most from the rest.
-- direction: `up` or `down` in that class, or `none`.
-- effect_size: The mean of that class minus that of the rest, in within-class standard deviations;
-- NULL if those are zero. For other outcomes, the `log2_fold_change` of `differential_expression`.
-- p_value: Of the one-way analysis of variance, in which a group counts once for each class.
-- fdr: Benjamini and Hochberg's false discovery rate, among all genes.
-- annotations: A map of the feature's annotations.
-- symbol: The gene's symbol, where it is known and differs from `feature`.
create or replace view gene_stability as
with symbols as (
    select distinct
        run_id,
        dataset,
        feature,
        symbol
    from _store.gene_differences
    where symbol is not null
)

select
    genes.run_id,
    genes.dataset,
    genes.rank,
    genes.feature,
    genes.frequency,
    genes.panel_frequency,
    genes.class,
    genes.direction,
    genes.effect_size,
    genes.p_value,
    genes.fdr,
    map(genes.annotation_names, genes.annotation_values) as annotations,
    symbols.symbol
from _store.stable_genes as genes
left join symbols
    on
        genes.run_id = symbols.run_id
        and genes.dataset = symbols.dataset
        and genes.feature = symbols.feature;
