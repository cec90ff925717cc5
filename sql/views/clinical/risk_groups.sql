-- One row per sample with follow-up, and in `validate` per training set too.
-- time: To the event, or to the end of follow-up.
-- event: Whether that time ended in the event.
-- risk: The log hazard from the genes against the training median, by models that never saw the
--   sample, averaged over repeats.
-- risk_group: `high` above the training median, else `low`.
-- trained_on: In `validate`, the cohorts trained on before `dataset` was tested; else NULL.
create or replace view risk_groups as
select
    run_id,
    coalesce(tested_on, dataset) as dataset,
    sample,
    time,
    event,
    risk,
    case when risk > 0 then 'high' else 'low' end as risk_group,
    trained_on
from _store.risk_groups;
