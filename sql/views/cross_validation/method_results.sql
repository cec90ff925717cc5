-- One row per figure of `leaderboard` that is not NULL.
-- metric: `accuracy`, `balanced_accuracy` or `auc`.
-- value: From 0 to 1.
-- rank: The method's rank on the data set, where 1 is best. Ties share the mean of their ranks.
create or replace view method_results as
with stacked as (
    select
        run_id,
        dataset,
        method,
        unnest(['accuracy', 'balanced_accuracy', 'auc']) as metric,
        unnest([accuracy, balanced_accuracy, auc]) as value
    from leaderboard
)

select
    run_id,
    dataset,
    method,
    metric,
    value,
    (rank() over by_value + count(*) over by_value) / 2 as rank
from stacked
where value is not null
window by_value as (partition by run_id, metric, dataset order by round(value, 12) desc);
