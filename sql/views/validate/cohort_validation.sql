-- One row per method, adjustment, training set and tested cohort of `validate`, and one for each
-- validation by `predict`.
-- adjustment: `sample` judges each new sample by itself; `cohort` aligns the new samples as a set.
-- trained_on: The training cohort. Pooled cohorts' names are joined by `+`.
-- tested_on: The tested cohort.
-- n_genes: The number of genes that those cohorts share, or that a stored model has.
-- auc: The mean over the classes of each one's AUC against the rest.
-- auc_low: The lower limit of its 95% confidence interval.
-- auc_high: The upper limit.
-- balanced_accuracy: The mean over the classes of the proportion that is predicted correctly.
-- balanced_accuracy_low: The lower limit of its 95% confidence interval.
-- balanced_accuracy_high: The upper limit.
-- own_auc: The AUC of cross-validation within the tested cohort.
-- own_balanced_accuracy: The balanced accuracy of that cross-validation.
-- own_c_index: Its C-index.
-- own_r2: Its R2.
-- spearman: The rank correlation of predicted and observed values of a continuous outcome.
-- spearman_low: The lower limit of its 95% confidence interval.
-- spearman_high: The upper limit.
-- n_tested: The number of samples that were scored.
-- n_shared: The number left out because their patients were trained on.
-- model: The stored model, for a validation by `predict`.
create or replace view cohort_validation as
select
    scores.run_id,
    scores.method,
    scores.adjustment,
    scores.trained_on,
    scores.tested_on,
    scores.n_genes,
    scores.auc,
    scores.auc_low,
    scores.auc_high,
    scores.balanced_accuracy,
    scores.balanced_accuracy_low,
    scores.balanced_accuracy_high,
    own.auc as own_auc,
    own.balanced_accuracy as own_balanced_accuracy,
    scores.n_tested,
    scores.n_shared,
    scores.model,
    scores.c_index,
    scores.c_index_low,
    scores.c_index_high,
    scores.r2,
    scores.r2_low,
    scores.r2_high,
    scores.rmse,
    scores.rmse_low,
    scores.rmse_high,
    own.c_index as own_c_index,
    own.r2 as own_r2,
    scores.spearman,
    scores.spearman_low,
    scores.spearman_high
from _store.cohort_scores as scores
inner join _store.runs on scores.run_id = runs.run_id
left join _store.cohort_own_scores as own
    on scores.run_id = own.run_id and scores.method = own.method and scores.tested_on = own.cohort
where runs.status = 'done';
