-- One row per gene set and compared class of an `evaluate` run.
create table _store.gene_set_tests (
    run_id integer not null,
    dataset varchar not null,
    gene_set varchar not null,
    class varchar,
    size integer not null,
    direction varchar not null,
    t double not null,
    p_value double not null,
    fdr double not null,
    leading_genes varchar[] not null,
    redundant_with varchar
);

alter table _store.cohort_genes add column symbol varchar;
