-- One row per pair of samples of an `evaluate` run that are nearly the same, and not in one group.
-- other_sample: Its near copy.
-- distance: Their distance, as a proportion of the median distance to a nearest neighbour.
create or replace view near_copies as
select
    run_id,
    dataset,
    sample,
    other_sample,
    distance
from _store.near_copies;
