-- The rows of `gene_stability` in order, with each gene's symbol where that adds to its id.
with symbols as (
    select distinct
        dataset,
        feature,
        symbol
    from differential_expression
    where run_id = $run_id and not starts_with(feature, symbol || '__')
)

select
    genes.dataset,
    genes.rank,
    genes.feature,
    coalesce(symbols.symbol, nullif(nullif(genes.annotations['symbol'], genes.feature), ''))
        as symbol,
    genes.frequency,
    genes.class,
    genes.direction,
    genes.effect_size,
    genes.fdr
from gene_stability as genes
left join symbols on genes.dataset = symbols.dataset and genes.feature = symbols.feature
where genes.run_id = $run_id
order by genes.dataset, genes.rank;
