-- One row per sample that a model was trained or recalibrated on. An imported model has none,
-- unless it was exported with --with-samples.
-- model: The model, as in `models`.
-- class: The label that the sample had then. NULL for a survival or continuous outcome.
create or replace view model_samples as
select
    model,
    sample,
    nullif(class, '') as class,
    group_id
from _store.models_samples;
