-- One row per accuracy or AUC of an ensemble run, the means over its data sets included.
-- dataset: The data set's SPEC, or `(mean)` for the figures of `ensemble_means`.
-- metric: `accuracy` or `auc`.
-- value: From 0 to 1.
create or replace view ensemble_results as
with stacked as (
    select
        run_id,
        dataset,
        method,
        unnest(['accuracy', 'auc']) as metric,
        unnest([accuracy, auc]) as value
    from ensemble_scores
)

select
    run_id,
    coalesce(dataset, '(mean)') as dataset,
    method,
    metric,
    value
from stacked
where value is not null or dataset is null;
