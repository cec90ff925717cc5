-- One row per fold and gene count: the parts of the ranking metric. The full model has count 0.
-- A left-out cohort has a row for each block of a jackknife.
create table _store.panel_folds (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    fold integer not null,
    block integer not null,
    gene_count integer not null,
    is_selected boolean not null,
    numerators double[] not null,
    denominators double[] not null
);

-- One row per gene count, and one each for the nested choice of the count and the full model.
create table _store.panel_sizes (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    model varchar not null,
    gene_count integer,
    metric varchar not null,
    estimate double not null,
    low double not null,
    high double not null,
    difference double,
    difference_low double,
    difference_high double,
    p_value double,
    selection_frequency double,
    is_identified boolean not null
);

-- One row per gene of the panel that all samples give and, beyond two classes, per class.
create table _store.panel_genes (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    position integer not null,
    feature varchar not null,
    symbol varchar,
    role varchar not null,
    class varchar,
    weight double not null,
    frequency double not null,
    undetected double
);

-- One row per gene of that panel and gene that can replace it.
create table _store.panel_substitutes (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    feature varchar not null,
    rank integer not null,
    substitute varchar not null,
    symbol varchar,
    metric_change double not null
);

-- One row per gene of that panel and cohort. The pooled row has no cohort.
create table _store.panel_effects (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    feature varchar not null,
    cohort varchar,
    measure varchar not null,
    effect_size double not null,
    low double not null,
    high double not null,
    i_squared double
);

-- One row per published signature and tested data set.
create table _store.signature_comparisons (
    run_id integer not null,
    dataset varchar not null,
    signature varchar not null,
    tested_on varchar not null,
    method varchar,
    class varchar,
    n_tested integer not null,
    n_genes integer not null,
    absent_genes varchar[] not null,
    metric varchar not null,
    estimate double,
    estimate_low double,
    estimate_high double,
    model_estimate double,
    difference double,
    difference_low double,
    difference_high double,
    p_value double
);

-- One row per method and metric, over the left-out cohorts.
create table _store.pooled_validation (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    metric varchar not null,
    n_cohorts integer not null,
    estimate double not null,
    low double not null,
    high double not null,
    prediction_low double,
    prediction_high double,
    tau_squared double not null,
    i_squared double not null,
    heterogeneity_p_value double not null
);

-- One row per method and left-out cohort of two classes.
create table _store.cohort_operating_points (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    trained_on varchar not null,
    tested_on varchar not null,
    class varchar not null,
    sensitivity double not null,
    sensitivity_low double not null,
    sensitivity_high double not null,
    specificity double not null,
    specificity_low double not null,
    specificity_high double not null,
    target_sensitivity double not null,
    specificity_at_target double not null,
    specificity_at_target_low double not null,
    specificity_at_target_high double not null
);

-- One row per left-out cohort that has the covariates.
create table _store.cohort_added_value (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    tested_on varchar not null,
    covariates varchar[] not null,
    n_tested integer not null,
    metric varchar not null,
    covariates_alone double,
    with_score double,
    p_value double
);
