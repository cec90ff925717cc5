-- The answer of an `evaluate` run as text, one row per topic.
-- position: The order in which to read, from 1.
-- topic: Such as verdict, headline, chance, added value, prognosis, signature, genes or samples.
-- sentence: A sentence or two.
create or replace view evaluation_answer as
select
    findings.run_id,
    findings.dataset,
    findings.position,
    findings.topic,
    findings.message as sentence
from _store.findings
inner join _store.runs on findings.run_id = runs.run_id
where runs.summary = 'evaluate' and findings.topic <> 'note';
