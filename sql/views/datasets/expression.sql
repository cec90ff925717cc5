-- One row per sample and feature.
-- value: The level as it was ingested; NULL where it is missing.
create or replace view expression as
-- Passing through a list makes the samples look few, so that the join never copies `levels` for
-- each of them. It hands them back in reverse.
with sample_lists as (
    select
        samples.dataset,
        samples.position // datasets.samples_per_part as part,
        list(
            { 'sample': samples.sample, 'position': samples.position % datasets.samples_per_part }
            order by samples.position desc
        ) as members
    from _store.samples
    inner join _store.datasets on samples.dataset = datasets.dataset
    group by samples.dataset, part
),

members as (
    select
        dataset,
        part,
        unnest(members, recursive := true)  -- noqa: AL03
    from sample_lists
)

select
    stored.dataset,
    members.sample,
    stored.feature,
    stored.levels[members.position + 1] as value
from _store.features as stored
inner join members on stored.dataset = members.dataset and stored.part = members.part;
