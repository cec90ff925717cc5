-- One row per fit of a cell, without those that failed.
select
    permuted,
    accuracy
from roc_replicates
where
    run_id = $run_id and dataset = $dataset and method = $method
    and train_fraction = $train_fraction and n_genes = $n_genes
    and standardized = $standardized and fuzzy = $fuzzy and accuracy is not null
order by permuted, replicate;
