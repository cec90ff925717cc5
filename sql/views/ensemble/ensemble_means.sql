-- One row per method of an ensemble run: its unweighted mean over the run's data sets. As in the
-- paper, the validation sets `wang` and `beer` are left out, unless the run has no other.
-- n_datasets: The number of data sets averaged.
-- accuracy: The mean accuracy, from 0 to 1.
-- auc: The mean AUC of pooled out-of-fold scores; NULL if a data set has none.
create or replace view ensemble_means as
select
    run_id,
    method,
    n_datasets,
    accuracy,
    auc
from ensemble_scores
where dataset is null;
