-- One row per published signature of the setting `signatures` and tested data set. The model is
-- the headline's in `evaluate`. In `validate` it is the first method, trained on the other cohorts.
-- signature: Its name in the file, or else the file's.
-- tested_on: The data set or left-out cohort.
-- method: The method in `validate`; NULL in `evaluate`.
-- class: The class that a high score stands for, against the rest; NULL for another outcome.
-- n_tested: The number of samples.
-- n_genes: The number of its genes that the data set has.
-- absent_genes: The others.
-- auc: The signature's AUC; NULL unless the outcome is a class.
-- c_index: Its C-index; NULL unless the outcome is survival.
-- r2: For a continuous outcome, its squared correlation, with the correlation's sign.
-- low: The lower limit of the 95% confidence interval of whichever of those three applies.
-- high: The upper limit.
-- model_estimate: The same metric of the model.
-- difference: The signature's metric minus the model's. In `evaluate` it is the mean over folds.
-- difference_low: The lower limit of its 95% confidence interval.
-- difference_high: The upper limit.
-- p_value: Of the two-sided paired test of that difference.
create or replace view signature_comparisons as
select
    comparisons.run_id,
    comparisons.signature,
    comparisons.tested_on,
    comparisons.method,
    comparisons.class,
    comparisons.n_tested,
    comparisons.n_genes,
    comparisons.absent_genes,
    case when comparisons.metric = 'auc' then comparisons.estimate end as auc,
    case when comparisons.metric = 'c_index' then comparisons.estimate end as c_index,
    case when comparisons.metric = 'r2' then comparisons.estimate end as r2,
    comparisons.estimate_low as low,
    comparisons.estimate_high as high,
    comparisons.model_estimate,
    comparisons.difference,
    comparisons.difference_low,
    comparisons.difference_high,
    comparisons.p_value
from _store.signature_comparisons as comparisons
inner join _store.runs on comparisons.run_id = runs.run_id
where runs.status = 'done';
