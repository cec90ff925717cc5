-- The method that the latest finished `evaluate` of exactly these data recommends.
select
    evaluation.run_id,
    evaluation.method,
    runs.settings
from evaluation
inner join _store.runs on evaluation.run_id = runs.run_id
inner join _store.run_datasets as inputs
    on evaluation.run_id = inputs.run_id and evaluation.dataset = inputs.dataset
where runs.status = 'done' and inputs.checksum = $checksum
order by runs.finished_at desc, runs.run_id desc
limit 1;
