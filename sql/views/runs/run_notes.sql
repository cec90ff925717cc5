-- One row per note on a run, such as a reduced gene count.
-- note: The note as text.
create or replace view run_notes as
select distinct
    run_id,
    dataset,
    message as note
from findings
where topic = 'note';
