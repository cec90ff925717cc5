-- What a run's report needs of a data set, which may later be relabelled, replaced or deleted.
alter table _store.run_datasets add column citation varchar;
alter table _store.run_datasets add column positive_class varchar;

-- One row per data set of a ROC study: the gene whose fuzzy sets its report draws.
create table _store.example_genes (
    run_id integer not null,
    dataset varchar not null,
    feature varchar not null,
    samples varchar[] not null,
    levels double[] not null
);
