-- A panel's performance against its gene count, for a run that names a `panel` method. The folds
-- are those of `evaluate`, or the left-out cohorts of `validate`.
-- dataset: The data set of `evaluate`; NULL for `validate`, which pools its cohorts.
-- model: `panel` has a fixed gene count, `nested` chooses it in each fold, and `full` is `auto`.
-- gene_count: NULL unless `model` is `panel`.
-- metric: AUC, C-index or R2.
-- estimate: The metric on held-out samples.
-- low: The lower limit of its 95% confidence interval.
-- high: The upper limit.
-- difference: `estimate` minus that of the full model, on the same folds.
-- difference_low: The lower limit of its 95% confidence interval.
-- difference_high: The upper limit.
-- p_value: Of the paired test of that difference.
-- selection_frequency: The proportion of folds whose training samples chose this gene count.
-- is_identified: False if the nested panel is not shown to beat chance, or the data are confounded.
create or replace view panel_sizes as
select
    sizes.run_id,
    case when runs.summary = 'evaluate' then sizes.dataset end as dataset,
    sizes.method,
    sizes.model,
    sizes.gene_count,
    sizes.metric,
    sizes.estimate,
    sizes.low,
    sizes.high,
    sizes.difference,
    sizes.difference_low,
    sizes.difference_high,
    sizes.p_value,
    sizes.selection_frequency,
    sizes.is_identified
from _store.panel_sizes as sizes
inner join _store.runs on sizes.run_id = runs.run_id
where runs.status = 'done';
