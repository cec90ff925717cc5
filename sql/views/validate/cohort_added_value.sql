-- One row per left-out cohort of `validate` that has the `covariates`. The model's score is fixed,
-- and only its combination with the covariates is fitted, by cross-validation in that cohort.
-- tested_on: The left-out cohort.
-- covariates: Their names.
-- n_tested: The number of samples that have them all.
-- metric: `auc`, `c_index`, or `r2` for the signed squared correlation.
-- covariates_alone: The metric of a regression on the covariates.
-- with_score: That of one on the covariates and the score.
-- p_value: Of a permutation test of the score, given the covariates.
create or replace view cohort_added_value as
select
    added.run_id,
    added.method,
    added.tested_on,
    added.covariates,
    added.n_tested,
    added.metric,
    added.covariates_alone,
    added.with_score,
    added.p_value
from _store.cohort_added_value as added
inner join _store.runs on added.run_id = runs.run_id
where runs.status = 'done';
