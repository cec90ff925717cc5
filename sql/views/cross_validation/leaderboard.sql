-- One row per data set and method of a cross-validation run, over all of its repeats.
-- accuracy: The proportion of predictions that are correct, from 0 to 1. A failed fit is wrong.
-- balanced_accuracy: The mean over classes of the proportion of the class that is predicted
-- correctly.
-- auc: The mean over classes of `class_auc`; NULL for leave-one-out, and if a fit failed.
create or replace view leaderboard as
select
    run_id,
    dataset,
    method,
    sum(n_right) / sum(n_tested) as accuracy,
    avg(n_right / n_tested order by class) as balanced_accuracy,
    avg(auc order by class) as auc
from class_results
group by run_id, dataset, method;
