-- One row per fold and method: the cut that its training samples alone gave.
create table _store.fold_thresholds (
    run_id integer not null,
    dataset varchar not null,
    method varchar not null,
    repeat integer not null,
    fold integer not null,
    threshold double
);

-- One row per rule for calling a class, with what it reached on held-out samples.
create table _store.operating_points (
    run_id integer not null,
    dataset varchar not null,
    class varchar not null,
    rule varchar not null,
    wanted double,
    threshold double,
    sensitivity double not null,
    sensitivity_low double not null,
    sensitivity_high double not null,
    specificity double not null,
    specificity_low double not null,
    specificity_high double not null,
    prevalence double not null,
    ppv double,
    ppv_low double,
    ppv_high double,
    npv double,
    npv_low double,
    npv_high double
);

-- One row per class whose held-out probabilities were checked.
create table _store.calibrations (
    run_id integer not null,
    dataset varchar not null,
    class varchar not null,
    share double not null,
    mean_probability double not null,
    brier double not null,
    average_precision double not null,
    slope double,
    slope_low double,
    slope_high double
);
