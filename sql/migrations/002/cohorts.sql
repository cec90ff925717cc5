-- One row per method, adjustment, training set and tested cohort. `model` is set by `predict`.
create table _store.cohort_scores (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    adjustment varchar not null,
    trained_on varchar not null,
    tested_on varchar not null,
    model varchar,
    classes varchar[] not null,
    n_genes integer not null,
    n_tested integer not null,
    n_shared integer not null,
    looks_mixed boolean not null,
    auc double,
    auc_low double,
    auc_high double,
    balanced_accuracy double,
    balanced_accuracy_low double,
    balanced_accuracy_high double
);

-- One row per tested sample of each of those. Probabilities are in the order of their `classes`.
create table _store.cohort_predictions (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    adjustment varchar not null,
    trained_on varchar not null,
    tested_on varchar not null,
    sample varchar not null,
    class varchar,
    predicted varchar,
    probabilities double[] not null,
    is_scored boolean not null,
    same_patient_as varchar
);

-- One row per cohort and method: the scores of cross-validation within the cohort.
create table _store.cohort_own_scores (
    run_id integer not null,
    dataset varchar not null,
    cohort varchar not null,
    method varchar not null,
    auc double,
    balanced_accuracy double
);

-- One row per sample and adjustment: the principal components of all cohorts together.
create table _store.cohort_components (
    run_id integer not null,
    dataset varchar not null,
    adjustment varchar not null,
    cohort varchar not null,
    sample varchar not null,
    class varchar not null,
    pc1 double not null,
    pc2 double not null,
    pc1_share double not null,
    pc2_share double not null
);

-- One row per cohort and gene on which the cohorts agree.
create table _store.cohort_genes (
    run_id integer not null,
    dataset varchar not null,
    rank integer not null,
    feature varchar not null,
    class varchar not null,
    cohort varchar not null,
    effect_size double not null
);

-- One row per sentence or command of the plain-language answer of `validate`.
create table _store.validation_answers (
    run_id integer not null,
    dataset varchar not null,
    position integer not null,
    topic varchar not null,
    sentence varchar not null
);
