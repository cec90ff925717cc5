-- One row per data set of a run: its origin, size and outcome, and its groups and batches.
with members as (
    select
        dataset,
        count(distinct group_id) as n_groups,
        count(distinct batch) as n_batches,
        count(*) filter (where event) as n_events
    from _store.run_samples
    where run_id = $run_id
    group by dataset
),

class_sizes as (
    select
        dataset,
        -- The letter n keeps a count beside its name where that is read from right to left.
        class || ' (n = ' || count(*) || ')' as class_size
    from _store.run_samples
    where run_id = $run_id
    group by dataset, class
),

classes as (
    select
        dataset,
        string_agg(class_size, '; ' order by class_size) as classes
    from class_sizes
    group by dataset
)

select
    inputs.dataset,
    inputs.checksum,
    inputs.n_samples,
    inputs.n_features,
    inputs.n_classes,
    inputs.positive_class,
    inputs.citation,
    inputs.outcome,
    members.n_groups,
    members.n_batches,
    members.n_events,
    classes.classes,
    stored.source,
    stored.accession,
    stored.platform,
    stored.grouping,
    stored.target as target_column,
    stored.follow_up ->> 'time' as time_column,
    stored.follow_up ->> 'event' as event_column,
    stored.follow_up ->> 'unit' as time_unit,
    (stored.follow_up ->> 'horizon')::double as horizon,
    exists(
        select 1 from _store.prognoses
        where prognoses.run_id = $run_id and prognoses.dataset = inputs.dataset
    ) as has_prognoses
from run_datasets as inputs
inner join _store.run_datasets as stored
    on inputs.run_id = stored.run_id and inputs.dataset = stored.dataset
inner join members on inputs.dataset = members.dataset
inner join classes on inputs.dataset = classes.dataset
where inputs.run_id = $run_id
order by inputs.dataset;
