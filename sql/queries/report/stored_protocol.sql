-- One row if the run was migrated, with its methods paragraph if that is stored.
select protocol from _store.run_protocols
where run_id = $run_id;
