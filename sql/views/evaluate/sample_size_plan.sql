-- One row per learning curve: how many training samples the target score needs.
-- method: The method of the curve: `auto` if it ran, else the first.
-- metric: What is measured: accuracy, c_index or r2.
-- target_score: The value of that metric to reach.
-- target_accuracy: The same, for classes only.
-- verdict: `reached` if the band's lower limit meets the target with the samples at hand,
-- `estimated` if it does by `horizon`, else `cannot tell`.
-- samples_needed: Where the fitted curve meets the target; NULL if not by `horizon`.
-- samples_needed_low: Where the band's upper limit does, or NULL.
-- samples_needed_high: Where the band's lower limit does, or NULL.
-- horizon: The largest size that the curve is extended to: ten times the samples at hand.
create or replace view sample_size_plan as
select
    run_id,
    dataset,
    method,
    metric,
    target_accuracy as target_score,
    case when metric = 'accuracy' then target_accuracy end as target_accuracy,
    verdict,
    samples_needed,
    samples_needed_low,
    samples_needed_high,
    horizon
from _store.sample_size_plans;
