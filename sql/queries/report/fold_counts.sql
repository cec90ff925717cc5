-- The fewest and the most folds that a data set of a run had.
with folds as (
    select
        dataset,
        fold
    from _store.fold_scores
    where run_id = $run_id
    union
    select
        dataset,
        fold
    from _store.fold_values
    where run_id = $run_id
),

counts as (
    select count(*) as n_folds
    from folds
    group by dataset
)

select
    min(n_folds) as min_count,
    max(n_folds) as max_count
from counts;
