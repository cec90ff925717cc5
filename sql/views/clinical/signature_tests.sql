-- One row per gene list of an `evaluate` run with `genes_in`, beside random lists of its size.
-- Every list is scored as a weighted sum of its genes, on the run's folds.
-- signature: The list's name in a GMT file, or else the file's.
-- auc: The list's. NULL if the data have none of its genes.
-- random_auc: The median of the random lists.
-- random_auc_95: The 95th percentile of the random lists.
-- p_value: (b + 1) / (m + 1), where b of the m random lists did as well.
-- p_adjusted: By Holm's method, over the lists of the file.
-- n_listed: The genes in the list.
-- n_features: The features that they matched, which is the size of each random list.
-- absent: The listed genes that the data lack.
-- random_aucs: The AUC of each random list.
create or replace view signature_tests as
select
    run_id,
    dataset,
    signature,
    auc,
    list_aggregate(random_aucs, 'median') as random_auc,
    list_aggregate(random_aucs, 'quantile_cont', 0.95) as random_auc_95,
    p_value,
    p_adjusted,
    n_listed,
    n_features,
    absent,
    random_aucs
from _store.signature_tests;
