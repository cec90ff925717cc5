-- One row per term of a logistic, Cox or linear regression of the outcome on the covariates and the
-- held-out gene score, in the samples that have every covariate. Classes at a horizon have both a
-- logistic and a Cox regression.
-- class: For an odds ratio, the class: the positive one of two, or each against the rest.
-- measure: `odds ratio`, `hazard ratio` or `difference`.
-- position: The order in which to read, from 1.
-- term: The covariate, or `gene score`.
-- is_score: True for the score, whose effect is per standard deviation (of the log odds, for a
-- class). In `evaluate` its variance is doubled, to allow for cross-validation.
-- level: The level of a category; NULL for a number, whose effect is per unit.
-- reference: What `level` is compared with: the first level in alphabetical order that has at
-- least a quarter as many samples as the largest.
-- estimate: Adjusted for all other terms. NULL if the term is aliased or separates the outcome.
-- low: The lower limit of its 95% confidence interval.
-- high: The upper limit.
-- p_value: Of the Wald test.
-- proportional_hazards_p_value: Of a trend in the term's scaled Schoenfeld residuals over the ranks
-- of the event times. A small value is evidence that its hazard ratio changes over time.
-- unadjusted_estimate: From a regression on this covariate alone, in the same samples.
-- unadjusted_low: The lower limit of its 95% confidence interval.
-- unadjusted_high: The upper limit.
-- unadjusted_p_value: Of its Wald test.
-- n_samples: The number of samples in the regression.
-- n_events: The number of them in `class`, or with an event.
create or replace view multivariable_regression as
select
    run_id,
    coalesce(tested_on, dataset) as dataset,
    class,
    measure,
    position,
    term,
    level,
    reference,
    estimate,
    low,
    high,
    p_value,
    proportional_hazards_p_value,
    unadjusted_estimate,
    unadjusted_low,
    unadjusted_high,
    unadjusted_p_value,
    coalesce(is_score, false) as is_score,
    n_samples,
    n_events
from _store.regression_effects;
