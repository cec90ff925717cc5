-- One row per id of a sample or a group in a run.
with ids as (
    select unnest([sample, group_id]) as id from _store.run_samples
    where run_id = $run_id
    union
    select sample as id from _store.left_out_samples
    where run_id = $run_id
)

select id from ids
where id is not null;
