-- One row per sample.
-- class: The sample's class; NULL without a label.
-- batch: The sample's technical batch; NULL without batches.
-- position: The sample's position in its data set, from 0.
create or replace view samples as
select
    dataset,
    sample,
    class,
    group_id,
    position,
    batch
from _store.samples;
