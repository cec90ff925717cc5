-- One row per method and class: the area under the ROC curve of that class against the rest.
-- It is the mean over the folds that hold both; the ensemble study pools each repeat's folds.
-- class: The class that counts as positive.
-- auc: From 0 to 1; NULL for leave-one-out, and if a fit failed.
create or replace view class_auc as
select
    run_id,
    dataset,
    method,
    class,
    auc
from class_results;
