-- Up to five genes that can replace each gene of `panel_genes`, with the weights fitted again.
-- dataset: The data set of `evaluate`; NULL for `validate`, which pools its cohorts.
-- feature: The gene to replace.
-- rank: From 1, by the criterion of the panel's search.
-- substitute: The feature that replaces it.
-- symbol: The substitute's symbol, where its id is not that.
-- metric_change: Of the AUC, C-index or R2 on the training samples. It is at least -0.01.
create or replace view panel_substitutes as
select
    substitutes.run_id,
    case when runs.summary = 'evaluate' then substitutes.dataset end as dataset,
    substitutes.method,
    substitutes.feature,
    substitutes.rank,
    substitutes.substitute,
    substitutes.symbol,
    substitutes.metric_change
from _store.panel_substitutes as substitutes
inner join _store.runs on substitutes.run_id = runs.run_id
where runs.status = 'done';
