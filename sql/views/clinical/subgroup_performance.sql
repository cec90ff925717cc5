-- One row per level of each categorical baseline characteristic, and one for all samples: the
-- performance of each sample's held-out score, averaged over repeats.
-- class: The class that the AUC is for: the positive one of two, or each against the rest.
-- position: The order in which to read, from 1.
-- variable: The characteristic; NULL for all samples.
-- subgroup: Its level.
-- n_samples: The number of samples in the subgroup.
-- n_events: The number of them in `class`, or with an event.
-- metric: `auc`, `c_index` or `rmse`.
-- estimate: NULL with fewer than 20 patients, 10 events, or 10 patients in and out of `class`.
-- low: The lower limit of its 95% confidence interval.
-- high: The upper limit.
-- heterogeneity_p_value: Of Cochran's Q over the variable's subgroups that have an estimate. It is
-- not adjusted for the number of variables.
create or replace view subgroup_performance as
select
    run_id,
    coalesce(tested_on, dataset) as dataset,
    class,
    position,
    variable,
    subgroup,
    n_samples,
    n_events,
    metric,
    estimate,
    low,
    high,
    heterogeneity_p_value
from _store.subgroup_scores;
