-- One row per data set.
-- n_samples: The number of samples, with or without a label.
-- n_features: The number of features.
-- n_classes: The number of classes.
-- n_groups: The number of groups, such as patients; NULL without groups.
-- positive_class: The class that counts as positive in two-class figures.
-- scale: What the values look like: `counts`, `linear` (unlogged), `log` or `ct`.
-- assay: That of values with a detection limit, such as `ct` or `intensity`; else NULL.
-- missing_cells: The number of missing values.
-- source: The name of the file that the values came from.
-- citation: The study to cite, for a fetched data set.
-- checksum: SHA-256 of the values, ids, labels and groups.
-- outcome: What studies predict: `class`, `continuous` or `survival`.
-- target_column: The annotation that holds a continuous outcome.
-- time_column: The annotation that holds the time of follow-up; NULL without follow-up.
-- event_column: The annotation that says whether that time ended in the event.
-- time_unit: The unit of the follow-up: `days`, `weeks`, `months` or `years`; NULL if unknown.
-- horizon: The time by which an event makes the positive class.
create or replace view datasets as
select
    stored.dataset,
    count(*) as n_samples,
    stored.n_features,
    count(distinct members.class) as n_classes,
    nullif(count(distinct members.group_id), 0) as n_groups,
    stored.positive_class,
    stored.scale,
    stored.missing_cells,
    stored.source,
    stored.citation,
    stored.checksum,
    stored.outcome,
    stored.target as target_column,
    stored.follow_up ->> 'time' as time_column,
    stored.follow_up ->> 'event' as event_column,
    (stored.follow_up ->> 'horizon')::double as horizon,
    stored.follow_up ->> 'unit' as time_unit,
    stored.assay
from _store.datasets as stored
inner join _store.samples as members on stored.dataset = members.dataset
group by all;
