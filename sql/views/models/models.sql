-- One row per trained model.
-- model: The model's name.
-- method: The method, as `train` was given it.
-- dataset: The SPEC that it was trained on, which need not be in this warehouse.
-- n_samples: The number of training samples.
-- n_features: The number of features that they had.
-- n_needed: The number of features that a new sample must have.
-- classes: The classes that it tells apart; empty for another outcome.
-- positive_class: The class that counts as positive in two-class figures.
-- scale: What it takes: `counts`, `linear` (unlogged) or `log` (or standardised) values.
-- seed: The seed of the fit.
-- version: The release of microsql that trained it.
-- stored_at: When it was trained or imported, in UTC.
-- steps: The steps that were fitted, with every parameter.
-- dataset_checksum: SHA-256 of the training values, ids, labels and groups.
-- checksum: SHA-256 of the model, the same in every warehouse that has it.
-- artefacts: Why its training set is confounded; empty if no cause was found.
-- covariates: The sample annotations that it needs beside the genes.
-- outcome: `class`, `continuous` or `survival`.
-- verdict: On its training set: `signal`, `chance`, `confounded` or `untested`. NULL if an earlier
-- release stored it.
-- recalibrated_from: The model that `recalibrate` copied, if it made this one.
-- recalibrated_on: The file or data set of the local samples.
-- n_recalibration_samples: How many of those were used.
create or replace view models as
with feature_counts as (
    select
        model,
        count(*) as n_features,
        count(rank) as n_needed
    from _store.models_features
    group by model
),

sample_counts as (
    select
        model,
        count(*) as n_samples
    from _store.models_samples
    group by model
)

select
    stored.model,
    stored.method,
    stored.dataset,
    coalesce(stored.n_samples, sample_counts.n_samples) as n_samples,
    feature_counts.n_features,
    feature_counts.n_needed,
    stored.classes,
    nullif(stored.positive_class, '') as positive_class,
    stored.scale,
    stored.seed,
    stored.version,
    date_trunc('second', stored.stored_at) as stored_at,
    stored.steps,
    stored.dataset_checksum,
    stored.checksum,
    coalesce(stored.covariates, '[]') ->> '$[*].name' as covariates,
    stored.artefacts,
    coalesce(stored.details ->> '$.outcome', 'class') as outcome,
    stored.details ->> '$.verdict' as verdict,
    stored.details ->> '$.recalibration.model' as recalibrated_from,
    stored.details ->> '$.recalibration.source' as recalibrated_on,
    (stored.details ->> '$.recalibration.n_samples')::integer as n_recalibration_samples
from _store.models as stored
inner join feature_counts on stored.model = feature_counts.model
left join sample_counts on stored.model = sample_counts.model;
