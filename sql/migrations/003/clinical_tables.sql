-- In each table, `tested_on` names the cohort of an external validation.

-- One row per cohort, outcome group and level of a characteristic.
create table _store.baseline_characteristics (
    run_id integer not null,
    dataset varchar not null,
    tested_on varchar,
    cohort varchar,
    outcome_group varchar,
    position integer not null,
    characteristic varchar not null,
    level varchar,
    n_samples integer not null,
    n_missing integer not null,
    n_with_level integer,
    lower_quartile double,
    median double,
    upper_quartile double,
    mean double,
    sd double
);

-- One row per class and threshold probability.
create table _store.decision_curves (
    run_id integer not null,
    dataset varchar not null,
    tested_on varchar,
    class varchar,
    time_point double,
    prevalence double not null,
    threshold double not null,
    net_benefit double not null,
    net_benefit_covariates double,
    net_benefit_both double
);

-- One row per class and subgroup.
create table _store.subgroup_scores (
    run_id integer not null,
    dataset varchar not null,
    tested_on varchar,
    class varchar,
    position integer not null,
    variable varchar,
    subgroup varchar,
    n_samples integer not null,
    n_events integer,
    metric varchar not null,
    estimate double,
    low double,
    high double,
    heterogeneity_p_value double
);

-- One row per regression and term.
create table _store.regression_effects (
    run_id integer not null,
    dataset varchar not null,
    tested_on varchar,
    class varchar,
    measure varchar not null,
    position integer not null,
    term varchar not null,
    is_score boolean,
    level varchar,
    reference varchar,
    estimate double,
    low double,
    high double,
    p_value double,
    proportional_hazards_p_value double,
    unadjusted_estimate double,
    unadjusted_low double,
    unadjusted_high double,
    unadjusted_p_value double,
    n_samples integer not null,
    n_events integer
);
