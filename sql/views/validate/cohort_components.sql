-- One row per sample and adjustment of a `validate` run: principal components of all cohorts.
-- adjustment: `none` (logged values), `sample` (ranks) or `cohort` (aligned to the largest).
-- cohort: The sample's data set.
-- pc1: The first component.
-- pc2: The second.
-- pc1_share: The first's proportion of the variance.
-- pc2_share: The second's.
create or replace view cohort_components as
select
    run_id,
    adjustment,
    cohort,
    sample,
    class,
    pc1,
    pc2,
    pc1_share,
    pc2_share
from _store.cohort_components
where run_id in (
    select runs.run_id from _store.runs
    where runs.status = 'done'
);
