-- One row per cohort and gene, for the best 100 genes that mark a class in every cohort of a
-- `validate` run.
-- rank: From 1, by the gene's evidence in the cohort where that is weakest.
-- feature: The gene, as the first cohort names it.
-- class: The class that it marks.
-- cohort: The data set.
-- effect_size: The class's mean rank score minus that of the rest, in standard deviations.
-- For survival or a continuous outcome, the correlation with its log-rank or normal score.
-- symbol: The gene's symbol, where it is known and differs from `feature`.
create or replace view cohort_genes as
select
    run_id,
    rank,
    feature,
    class,
    cohort,
    effect_size,
    symbol
from _store.cohort_genes
where run_id in (
    select runs.run_id from _store.runs
    where runs.status = 'done'
);
