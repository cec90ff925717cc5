-- The effect of each gene of `panel_genes` in each cohort of `validate`, and pooled by random
-- effects. The genes were chosen on these cohorts, so the effects are overestimates.
-- cohort: NULL in the pooled row.
-- measure: Hedges' g of the positive class, the log hazard ratio per SD, or Fisher's z.
-- effect_size: Its value.
-- low: The lower limit of its 95% confidence interval.
-- high: The upper limit.
-- i_squared: In the pooled row, the proportion of the variance that is between cohorts.
create or replace view panel_effects as
select
    effects.run_id,
    effects.method,
    effects.feature,
    effects.cohort,
    effects.measure,
    effects.effect_size,
    effects.low,
    effects.high,
    effects.i_squared
from _store.panel_effects as effects
inner join _store.runs on effects.run_id = runs.run_id
where runs.status = 'done';
