-- One row per selector of an ensemble run: Tables 2 and 6
-- of Nanni, Brahnam and Lumini (2012), from `ensemble_means_by_size`.
-- selector: The named method, without its count.
-- accuracy_150: The mean accuracy with 150 genes, or as many as the data allow.
-- accuracy_300: The mean accuracy with 300 genes, or as many as the data allow.
-- accuracy_450: The mean accuracy with 450 genes, or as many as the data allow.
-- auc_150: The mean AUC with 150 genes, or as many as the data allow.
-- auc_300: The mean AUC with 300 genes, or as many as the data allow.
-- auc_450: The mean AUC with 450 genes, or as many as the data allow.
create or replace view selectors_by_gene_count as
select
    run_id,
    family as selector,
    max(accuracy) filter (where size = 150) as accuracy_150,
    max(accuracy) filter (where size = 300) as accuracy_300,
    max(accuracy) filter (where size = 450) as accuracy_450,
    max(auc) filter (where size = 150) as auc_150,
    max(auc) filter (where size = 300) as auc_300,
    max(auc) filter (where size = 450) as auc_450
from ensemble_means_by_size
where kind = 'selector'
group by run_id, family;
