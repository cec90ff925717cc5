-- One row per method and metric of `validate`: a random-effects summary of the tests in which each
-- cohort was left out, under the `sample` adjustment.
-- metric: AUC, balanced accuracy, sensitivity, specificity, C-index, R2 or RMSE.
-- n_cohorts: The number of cohorts that were pooled.
-- estimate: The pooled value.
-- low: The lower limit of its 95% confidence interval.
-- high: The upper limit.
-- prediction_low: The lower limit of the 95% prediction interval for another cohort; NULL for two.
-- prediction_high: The upper limit.
-- tau_squared: The variance between cohorts, of the logit, of log(1 - R2) or of log(RMSE).
-- i_squared: The proportion of the variance that is between cohorts.
-- heterogeneity_p_value: Of Cochran's Q.
create or replace view pooled_validation as
select
    pooled.run_id,
    pooled.method,
    pooled.metric,
    pooled.n_cohorts,
    pooled.estimate,
    pooled.low,
    pooled.high,
    pooled.prediction_low,
    pooled.prediction_high,
    pooled.tau_squared,
    pooled.i_squared,
    pooled.heterogeneity_p_value
from _store.pooled_validation as pooled
inner join _store.runs on pooled.run_id = runs.run_id
where runs.status = 'done';
