-- One row per numeric characteristic, or level of a categorical one, for all analysed samples of a
-- data set and for each outcome group and cohort. The characteristics are the covariates, other
-- annotations that hold no ids, up to 30 in all, and the outcome.
-- cohort: The cohort of origin in a merged data set; NULL for all cohorts.
-- outcome_group: A class, `event` or `censored`, or a side of a continuous outcome's median; NULL
-- for all samples.
-- position: The order in which to read, from 1.
-- characteristic: The annotation.
-- level: The level of a category, or of a number with at most five values; else NULL.
-- n_samples: The number of samples in the cohort and outcome group.
-- n_missing: The number of them without a value.
-- n_with_level: The number of them at `level`.
-- proportion: `n_with_level` as a proportion of the samples that have a value.
-- median: The median of a numeric characteristic.
-- lower_quartile: Its 25th percentile.
-- upper_quartile: Its 75th percentile.
-- mean: Its mean.
-- sd: Its standard deviation.
create or replace view baseline_characteristics as
select
    run_id,
    coalesce(tested_on, dataset) as dataset,
    cohort,
    outcome_group,
    position,
    characteristic,
    level,
    n_samples,
    n_missing,
    n_with_level,
    n_with_level / nullif(n_samples - n_missing, 0) as proportion,
    median,
    lower_quartile,
    upper_quartile,
    mean,
    sd
from _store.baseline_characteristics;
