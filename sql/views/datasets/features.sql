-- One row per feature.
-- position: The feature's position in its data set, from 0.
create or replace view features as
select
    dataset,
    feature,
    position
from _store.features
where part = 0;
