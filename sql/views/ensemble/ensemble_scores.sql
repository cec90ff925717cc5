-- The `leaderboard` of an ensemble run, with a further row for each method's `ensemble_means`.
-- dataset: The data set's SPEC; NULL for the mean.
-- n_datasets: The number of data sets averaged; 1 for a data set's own row.
-- accuracy: From 0 to 1.
-- auc: That of pooled out-of-fold scores; NULL if a data set has none.
create or replace view ensemble_scores as
with scores as (
    select
        leaderboard.*,
        leaderboard.dataset in ('wang', 'beer') as is_validation
    from leaderboard
    inner join _store.runs on leaderboard.run_id = runs.run_id
    where runs.study = 'ensemble'
),

-- A score counts for its data set and for the mean. A union would compute `leaderboard` twice.
counted as (
    select
        * exclude (dataset),
        unnest(case
            when is_validation = min(is_validation) over (partition by run_id) then [dataset, null]
            else [dataset]
        end) as dataset
    from scores
)

select
    run_id,
    dataset,
    method,
    count(*) as n_datasets,
    avg(accuracy) as accuracy,
    case when count(auc) = count(*) then avg(auc) end as auc
from counted
group by run_id, dataset, method;
