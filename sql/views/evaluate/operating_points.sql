-- One row per decision threshold for a class in an `evaluate` run, with what the headline method
-- reached on held-out samples. Of two classes it has the positive one.
-- class: The predicted class.
-- rule: `equal priors`, the default; or `sensitivity` or `specificity`, if one was asked for.
-- wanted: The sensitivity or specificity that was asked for.
-- threshold: The median over folds of the probability above which the class was predicted.
-- sensitivity: The proportion of the class that is predicted positive.
-- sensitivity_low: The lower limit of the 95% confidence interval of `sensitivity`.
-- sensitivity_high: The upper limit of the 95% confidence interval of `sensitivity`.
-- specificity: The proportion of the others that is predicted negative.
-- specificity_low: The lower limit of the 95% confidence interval of `specificity`.
-- specificity_high: The upper limit of the 95% confidence interval of `specificity`.
-- prevalence: The class's proportion as stated with `--set prevalence=`, or else in the data set.
-- ppv: At that prevalence, the proportion of the predicted positives that have the class.
-- ppv_low: The same from the lower limits of sensitivity and specificity.
-- ppv_high: The same from their upper limits.
-- npv: At that prevalence, the proportion of the predicted negatives that do not have the class.
-- npv_low: The same from the lower limits of sensitivity and specificity.
-- npv_high: The same from their upper limits.
create or replace view operating_points as
select
    run_id,
    dataset,
    class,
    rule,
    wanted,
    threshold,
    sensitivity,
    sensitivity_low,
    sensitivity_high,
    specificity,
    specificity_low,
    specificity_high,
    prevalence,
    ppv,
    ppv_low,
    ppv_high,
    npv,
    npv_low,
    npv_high
from _store.operating_points;
