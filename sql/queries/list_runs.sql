-- Every run with its data sets, oldest first.
select
    runs.run_id,
    runs.study,
    runs.status,
    runs.optimistic,
    runs.seed,
    runs.version,
    runs.tasks_done,
    runs.n_tasks,
    runs.started_at,
    runs.finished_at,
    (
        select list(run_datasets.dataset order by run_datasets.dataset)
        from run_datasets
        where run_datasets.run_id = runs.run_id
    ) as datasets
from runs
order by runs.run_id;
