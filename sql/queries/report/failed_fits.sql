-- One row per method of a run that has failed fits.
with failures as (
    select
        method,
        sum(failed_fits) as n_failed
    from roc_cells
    where run_id = $run_id
    group by method
    union all
    select
        method,
        count(distinct row(dataset, repeat, fold)) as n_failed
    from _store.fold_scores
    where run_id = $run_id and predicted is null
    group by method
    union all
    select
        method,
        count(distinct row(dataset, repeat, fold)) as n_failed
    from _store.fold_values
    where run_id = $run_id and scores is null
    group by method
)

select
    method,
    n_failed::integer as n_failed
from failures
where n_failed > 0
order by method;
