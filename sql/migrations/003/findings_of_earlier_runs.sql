-- The sentences and notes of earlier runs become findings, with their topic as the code.
insert into _store.findings (run_id, dataset, position, code, topic, message)
select
    run_id,
    dataset,
    position,
    replace(topic, ' ', '_') as code,
    topic,
    sentence
from (
    from _store.answers
    union all
    from _store.validation_answers
    union all
    select
        run_id,
        dataset,
        1000 + row_number() over (partition by run_id, dataset order by note) as position,
        'note' as topic,
        note
    from _store.run_notes
    group by run_id, dataset, note
) as sentences;

drop table _store.answers;
drop table _store.validation_answers;
drop table _store.run_notes;
