-- NULL in the runs of format 1, which looked for no artefacts.
alter table _store.headlines add column verdict varchar;
