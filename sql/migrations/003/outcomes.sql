-- The kind of a data set's outcome, and the annotation that holds a continuous one.
alter table _store.datasets add column outcome varchar default 'class';
alter table _store.datasets add column target varchar;

-- The data set that each sample came from, where several were merged.
alter table _store.samples add column cohort varchar;
