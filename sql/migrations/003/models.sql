-- As JSON, the parts of a model's description that have no column: its outcome, post-processors,
-- verdict, recalibration, and the options that it was trained with.
alter table _store.models add column details varchar;

-- A model of a survival or continuous outcome has one row, called `risk` or `predicted`.
alter table _store.models_classes add column base_probability double;

-- An entry for each training batch.
alter table _store.models_coefficients add column batch_gains double[];
alter table _store.models_coefficients add column batch_offsets double[];

-- One row per column of `predict` that follows from a model's risk or predicted value.
create table _store.models_outputs (
    model varchar not null,
    output varchar not null,
    formula varchar not null
);
