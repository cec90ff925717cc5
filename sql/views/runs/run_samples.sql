-- One row per sample of a run, with the label and group that it had when the run began.
-- target: Its value of a continuous outcome.
-- time: Its time to the event or to the end of follow-up.
-- event: True if that time ended in the event.
create or replace view run_samples as
select
    run_id,
    dataset,
    sample,
    class,
    group_id,
    target,
    time,
    event
from _store.run_samples;
