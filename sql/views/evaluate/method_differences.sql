-- One row per ordered pair of methods of an `evaluate` run: a corrected resampled t-test on their
-- shared folds.
-- other_method: The method that it is compared with.
-- difference: The balanced accuracy, C-index or R2 of `method` minus that of `other_method`.
-- difference_low: The lower limit of the 95% confidence interval of `difference`.
-- difference_high: The upper limit of the 95% confidence interval of `difference`.
-- p_value: Two-sided.
-- p_holm: After Holm's adjustment for all comparisons of `method`.
-- distinguishable: True if `p_holm` is below 0.05.
create or replace view method_differences as
select
    run_id,
    dataset,
    method,
    other_method,
    difference,
    difference_low,
    difference_high,
    p_value,
    p_holm,
    distinguishable
from _store.method_differences;
