-- One row per finding of a study's checks and analyses.
-- position: Its order among the findings for the data set.
-- code: Its kind, for scripts.
-- subject: The annotation, feature, method or cohort that it concerns, if any.
-- topic: The part of the answer that it belongs to, or `note`.
-- message: The finding as text.
-- details: Its values, as JSON. NULL in runs that were stored before there were findings.
create or replace view findings as
select
    findings.run_id,
    coalesce(findings.cohort, findings.dataset) as dataset,
    findings.position,
    findings.code,
    findings.subject,
    findings.topic,
    findings.message,
    findings.details
from _store.findings
inner join _store.runs on findings.run_id = runs.run_id
where runs.status = 'done';
