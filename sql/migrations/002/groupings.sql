-- `given` if the user chose the groups, or none; `found` if the data were searched for patients.
-- A data set of format 1 has NULL, and is searched whenever it is studied.
alter table _store.datasets add column grouping varchar;
