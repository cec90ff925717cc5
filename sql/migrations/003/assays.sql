-- The assay of a data set whose values have a detection limit, such as `ct`. A merged data set is
-- stored after its conversion to log2 expression.
alter table _store.datasets add column assay varchar;
alter table _store.datasets add column is_converted boolean default false;
