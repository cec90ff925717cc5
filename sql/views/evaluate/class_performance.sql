-- One row per class of an `evaluate` run, corrected for model selection as in `evaluation`.
-- class: The class that counts as positive.
-- sensitivity: The proportion of the class that is predicted correctly.
-- sensitivity_low: The lower limit of the 95% confidence interval of `sensitivity`.
-- sensitivity_high: The upper limit of the 95% confidence interval of `sensitivity`.
-- specificity: The proportion of the other classes that is not predicted to be it.
-- specificity_low: The lower limit of the 95% confidence interval of `specificity`.
-- specificity_high: The upper limit of the 95% confidence interval of `specificity`.
create or replace view class_performance as
select
    run_id,
    dataset,
    class,
    sensitivity,
    sensitivity_low,
    sensitivity_high,
    specificity,
    specificity_low,
    specificity_high
from _store.class_estimates;
