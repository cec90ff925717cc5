-- One row per data set of a run, as it was when the run began.
-- checksum: SHA-256 of the values, ids, labels and groups that the run read.
-- n_samples: The number of samples with the outcome.
-- n_features: The number of features.
-- n_classes: The number of classes.
-- positive_class: The class that counted as positive in two-class figures.
-- citation: The study to cite, for a fetched data set.
-- outcome: `class`, `continuous` or `survival`.
create or replace view run_datasets as
select
    inputs.run_id,
    inputs.dataset,
    inputs.checksum,
    count(*) as n_samples,
    inputs.n_features,
    count(distinct run_samples.class) as n_classes,
    coalesce(any_value(inputs.positive_class), max(run_samples.class)) as positive_class,
    inputs.citation,
    inputs.outcome
from _store.run_datasets as inputs
inner join _store.run_samples
    on inputs.run_id = run_samples.run_id and inputs.dataset = run_samples.dataset
group by all;
