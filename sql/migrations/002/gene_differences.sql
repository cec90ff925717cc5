-- One row per gene and compared class of an `evaluate` run.
create table _store.gene_differences (
    run_id integer not null,
    dataset varchar not null,
    feature varchar not null,
    symbol varchar,
    class varchar not null,
    log2_fold_change double,
    moderated_t double,
    p_value double,
    fdr double
);
