-- The rows of `ensemble_scores` in order, rounded so that equal scores tie.
select
    method,
    dataset,
    n_datasets,
    round(accuracy, 9) as accuracy,
    round(auc, 9) as auc
from ensemble_scores
where run_id = $run_id
order by method asc, dataset asc nulls last;
