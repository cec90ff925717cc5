-- One row per sample of a data set that a run excluded.
-- reason: Why, in words. Samples that were censored before the horizon still count in `prognosis`.
create or replace view left_out_samples as
select
    run_id,
    dataset,
    sample,
    reason
from _store.left_out_samples
where run_id in (
    select runs.run_id from _store.runs
    where runs.status = 'done'
);
