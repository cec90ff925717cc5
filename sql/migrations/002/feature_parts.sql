-- A feature has one row for each part of the samples, in their order. DuckDB compresses a fixed
-- number of rows at a time, and with shorter rows it does so as they come, in little memory.
-- A data set of format 1 has all its samples in part 0.
alter table _store.features add column part integer default 0;
alter table _store.datasets add column samples_per_part integer default 2147483647;
