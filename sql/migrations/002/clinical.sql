-- One row per covariate of a run.
create table _store.run_covariates (
    run_id integer not null,
    dataset varchar not null,
    position integer not null,
    covariate varchar not null,
    kind varchar not null,
    n_missing integer not null,
    gives_class_away boolean not null
);

-- As `fold_scores`, for the covariates alone, the genes alone and both.
create table _store.added_value_scores (
    run_id integer not null,
    dataset varchar not null,
    repeat integer not null,
    fold integer not null,
    method varchar not null,
    sample varchar not null,
    predicted varchar,
    scores double[]
);

-- One row per permutation test of the genes against the class or the follow-up.
create table _store.association_tests (
    run_id integer not null,
    dataset varchar not null,
    test varchar not null,
    p_value double,
    n_tested integer not null,
    n_permutations integer not null
);

-- One row per data set of a run with covariates.
create table _store.added_values (
    run_id integer not null,
    dataset varchar not null,
    gene_method varchar not null,
    auc_covariates double,
    auc_covariates_low double,
    auc_covariates_high double,
    auc_genes double,
    auc_genes_low double,
    auc_genes_high double,
    auc_both double,
    auc_both_low double,
    auc_both_high double,
    gain double,
    gain_low double,
    gain_high double
);

-- One row per repeat, Cox model and sample: its held-out log hazard against the training median.
create table _store.risk_scores (
    run_id integer not null,
    dataset varchar not null,
    repeat integer not null,
    fold integer not null,
    model varchar not null,
    sample varchar not null,
    risk double not null
);

-- One row per sample with follow-up, with its mean held-out risk from the genes.
create table _store.risk_groups (
    run_id integer not null,
    dataset varchar not null,
    trained_on varchar,
    tested_on varchar,
    sample varchar not null,
    time double not null,
    event boolean not null,
    risk double not null
);

-- One row per data set with follow-up, and in a validation per training set too.
create table _store.prognoses (
    run_id integer not null,
    dataset varchar not null,
    trained_on varchar,
    tested_on varchar,
    horizon double not null,
    n_samples integer not null,
    n_events integer not null,
    n_censored_early integer not null,
    c_index double,
    c_index_low double,
    c_index_high double,
    horizon_auc double,
    horizon_auc_low double,
    horizon_auc_high double,
    hazard_ratio double,
    hazard_ratio_low double,
    hazard_ratio_high double,
    p_value double,
    c_index_covariates double,
    c_index_covariates_low double,
    c_index_covariates_high double,
    c_index_both double,
    c_index_both_low double,
    c_index_both_high double,
    adjusted_hazard_ratio double,
    adjusted_hazard_ratio_low double,
    adjusted_hazard_ratio_high double,
    adjusted_p_value double
);

-- One row per gene list and fold: the AUC of each class, for the list and then each random one.
create table _store.signature_folds (
    run_id integer not null,
    dataset varchar not null,
    repeat integer not null,
    fold integer not null,
    signature varchar not null,
    aucs double[] not null
);

-- One row per gene list.
create table _store.signature_tests (
    run_id integer not null,
    dataset varchar not null,
    signature varchar not null,
    n_listed integer not null,
    n_features integer not null,
    absent varchar[] not null,
    auc double,
    random_aucs double[],
    p_value double,
    p_adjusted double
);
