-- A model that was imported without its samples has no rows in `models_samples` to count.
alter table _store.models add column n_samples integer;

-- One row per class of a model. `intercept` is NULL unless the model is linear.
create table _store.models_classes (
    model varchar not null,
    class varchar not null,
    n_samples integer not null,
    cut double,
    intercept double
);

-- One row per term and class of a linear model. A gene's term has a `position`, as in
-- `models_features`, and any other a `covariate`.
create table _store.models_coefficients (
    model varchar not null,
    position integer,
    covariate varchar,
    symbol varchar,
    class varchar not null,
    coefficient double not null,
    if_missing double,
    low double,
    high double
);

-- One row per linear model. `reference` has an entry for each feature.
create table _store.models_preparation (
    model varchar not null,
    formula varchar not null,
    knee double,
    size varchar,
    reference double[]
);
