-- One row per cell that an optimistic run and a leak-free run have in common, on the same data
-- and with the same training size.
-- run_id: The optimistic run, such as one of `roc-paper`.
-- leak_free_run_id: The leak-free run.
-- n_train: The number of training samples in both.
-- optimistic_accuracy: Mean accuracy with genes ranked on all samples.
-- leak_free_accuracy: Mean accuracy with genes ranked on the training samples.
-- accuracy_bias: The first less the second.
-- optimistic_auc: Permutation AUC with genes ranked on all samples.
-- leak_free_auc: Permutation AUC with genes ranked on the training samples.
-- auc_bias: The first less the second.
-- method_differs: True if the method's parameters differ too, as the swarms' velocity units do
-- by default. The difference is then not selection bias alone.
create or replace view selection_bias as
with methods as (
    select
        run_id,
        optimistic,
        unnest(json_keys(settings, '$.methods')) as method,
        unnest(json_extract_string(settings, '$.methods.*')) as notation
    from _store.runs
),

inputs as (
    select
        methods.*,
        run_datasets.dataset,
        run_datasets.checksum
    from methods
    inner join _store.run_datasets on methods.run_id = run_datasets.run_id
),

-- Runs are paired before their cells are, so that the cells of unrelated runs are never read.
pairs as (
    select distinct
        leaky.run_id,
        leaky.dataset,
        leaky.method,
        sound.run_id as leak_free_run_id,
        sound.dataset as leak_free_dataset,
        leaky.notation != sound.notation as method_differs
    from inputs as leaky
    inner join inputs as sound on leaky.checksum = sound.checksum and leaky.method = sound.method
    where leaky.optimistic and not sound.optimistic
)

select
    leaky.run_id,
    pairs.leak_free_run_id,
    leaky.dataset,
    leaky.method,
    leaky.train_fraction,
    leaky.n_train,
    leaky.n_genes,
    leaky.standardized,
    leaky.fuzzy,
    leaky.accuracy as optimistic_accuracy,
    sound.accuracy as leak_free_accuracy,
    leaky.accuracy - sound.accuracy as accuracy_bias,
    leaky.auc as optimistic_auc,
    sound.auc as leak_free_auc,
    leaky.auc - sound.auc as auc_bias,
    pairs.method_differs
from pairs
inner join _store.roc_cells as leaky
    on pairs.run_id = leaky.run_id and pairs.dataset = leaky.dataset and pairs.method = leaky.method
inner join _store.roc_cells as sound
    on
        pairs.leak_free_run_id = sound.run_id and pairs.leak_free_dataset = sound.dataset
        and pairs.method = sound.method
        and leaky.train_fraction = sound.train_fraction and leaky.n_train = sound.n_train
        and leaky.n_genes = sound.n_genes
        and leaky.standardized = sound.standardized and leaky.fuzzy = sound.fuzzy;
