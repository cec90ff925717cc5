-- One row per method and left-out cohort of `validate`, for two classes.
-- trained_on: The training cohorts, joined by `+`.
-- tested_on: The left-out cohort.
-- class: The positive class.
-- sensitivity: At the decision threshold that was set on the training cohorts.
-- sensitivity_low: The lower limit of its 95% confidence interval.
-- sensitivity_high: The upper limit.
-- specificity: At that threshold.
-- specificity_low: The lower limit of its 95% confidence interval.
-- specificity_high: The upper limit.
-- target_sensitivity: The setting `sensitivity`, or else 0.9.
-- specificity_at_target: Read from this cohort's own ROC curve, so with a threshold set on it.
-- specificity_at_target_low: The lower limit of its 95% bootstrap confidence interval.
-- specificity_at_target_high: The upper limit.
create or replace view cohort_operating_points as
select
    points.run_id,
    points.method,
    points.trained_on,
    points.tested_on,
    points.class,
    points.sensitivity,
    points.sensitivity_low,
    points.sensitivity_high,
    points.specificity,
    points.specificity_low,
    points.specificity_high,
    points.target_sensitivity,
    points.specificity_at_target,
    points.specificity_at_target_low,
    points.specificity_at_target_high
from _store.cohort_operating_points as points
inner join _store.runs on points.run_id = runs.run_id
where runs.status = 'done';
