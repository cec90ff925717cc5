-- One row per gene of the panel that all samples of a run give and, beyond two classes, per class.
-- dataset: The data set of `evaluate`; NULL for `validate`, which pools its cohorts.
-- position: The order in which the genes entered, from 1.
-- symbol: The gene's symbol, where the feature's id is not that.
-- role: `reference` or `included` if the user named it so, else `selected`.
-- class: The class whose score the weight is for; NULL for another outcome.
-- weight: On the log2 value, or on minus the Ct. The positive weights sum to 1, and all to 0.
-- frequency: The proportion of 50 half-samples whose panel has the gene.
-- undetected: The proportion of the unlogged samples in which it is zero; NULL for logged data.
create or replace view panel_genes as
select
    genes.run_id,
    case when runs.summary = 'evaluate' then genes.dataset end as dataset,
    genes.method,
    genes.position,
    genes.feature,
    genes.symbol,
    genes.role,
    genes.class,
    genes.weight,
    genes.frequency,
    genes.undetected
from _store.panel_genes as genes
inner join _store.runs on genes.run_id = runs.run_id
where runs.status = 'done';
