-- Where a data set was published, if its file says so.
alter table _store.datasets add column accession varchar;
alter table _store.datasets add column platform varchar;

-- What a run's methods paragraph says of each data set.
alter table _store.run_datasets add column source varchar;
alter table _store.run_datasets add column accession varchar;
alter table _store.run_datasets add column platform varchar;
alter table _store.run_datasets add column grouping varchar;
alter table _store.run_datasets add column follow_up varchar;

-- One row per sample of a data set that a run did not classify.
create table _store.left_out_samples (
    run_id integer not null,
    dataset varchar not null,
    sample varchar not null,
    reason varchar not null
);
