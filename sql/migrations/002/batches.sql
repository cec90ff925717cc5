-- The technical batch of each sample, now and as it was in each run.
alter table _store.samples add column batch varchar;
alter table _store.run_samples add column batch varchar;
