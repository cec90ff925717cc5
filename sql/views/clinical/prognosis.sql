-- One row per data set with follow-up, and in a validation per training set too: how well held-out
-- risks order the patients. For classes at a horizon the risks are those of `cox`, and include the
-- patients who were censored earlier.
-- c_index: Harrell's concordance index of the genes: the proportion of comparable pairs whose
-- higher risk had the earlier event.
-- hazard_ratio: Of high against low risk, split at the training median. NULL if one has no event.
-- p_value: By permutation: that the genes are not associated with the time to the event.
-- horizon: The time point of `horizon_auc`.
-- horizon_auc: The AUC for an event by the horizon, weighted for censoring.
-- n_samples: The samples with follow-up.
-- n_events: Their events, at any time.
-- n_censored_early: Those censored before `horizon`.
-- c_index_covariates: Of the covariates alone; NULL without any.
-- c_index_both: Of the covariates and the genes together.
-- adjusted_hazard_ratio: `hazard_ratio`, with the covariates in the model.
-- adjusted_p_value: Of the genes given the covariates.
-- trained_on: In `validate`, the cohorts trained on before `dataset` was tested; else NULL.
-- c_index_low: The lower limit of the 95% confidence interval of `c_index`.
-- c_index_high: The upper limit of the 95% confidence interval of `c_index`.
-- hazard_ratio_low: The lower limit of the 95% confidence interval of `hazard_ratio`.
-- hazard_ratio_high: The upper limit of the 95% confidence interval of `hazard_ratio`.
-- horizon_auc_low: The lower limit of the 95% confidence interval of `horizon_auc`.
-- horizon_auc_high: The upper limit of the 95% confidence interval of `horizon_auc`.
-- c_index_covariates_low: The lower limit of the 95% confidence interval of `c_index_covariates`.
-- c_index_covariates_high: The upper limit of the 95% confidence interval of `c_index_covariates`.
-- c_index_both_low: The lower limit of the 95% confidence interval of `c_index_both`.
-- c_index_both_high: The upper limit of the 95% confidence interval of `c_index_both`.
-- adjusted_hazard_ratio_low: The lower limit of the 95% confidence interval of
-- `adjusted_hazard_ratio`.
-- adjusted_hazard_ratio_high: The upper limit of the 95% confidence interval of
-- `adjusted_hazard_ratio`.
create or replace view prognosis as
select
    run_id,
    coalesce(tested_on, dataset) as dataset,
    c_index,
    hazard_ratio,
    p_value,
    c_index_low,
    c_index_high,
    hazard_ratio_low,
    hazard_ratio_high,
    horizon,
    horizon_auc,
    horizon_auc_low,
    horizon_auc_high,
    n_samples,
    n_events,
    n_censored_early,
    c_index_covariates,
    c_index_covariates_low,
    c_index_covariates_high,
    c_index_both,
    c_index_both_low,
    c_index_both_high,
    adjusted_hazard_ratio,
    adjusted_hazard_ratio_low,
    adjusted_hazard_ratio_high,
    adjusted_p_value,
    trained_on
from _store.prognoses;
