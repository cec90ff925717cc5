-- The answer of a `validate` run as text, one row per sentence or command.
-- position: The order in which to read, from 1.
-- topic: verdict, cohort, prognosis, adjustment, genes, classes, patients, model or command.
-- sentence: A sentence or two, or a command.
create or replace view validation_answer as
select
    findings.run_id,
    findings.position,
    findings.topic,
    findings.message as sentence
from _store.findings
inner join _store.runs on findings.run_id = runs.run_id
where runs.summary = 'validate' and findings.topic <> 'note' and findings.cohort is null;
