-- One row per sample of a data set, with its level of the gene that the run kept as an example.
select
    feature,
    unnest(samples) as sample,
    unnest(levels) as value
from _store.example_genes
where run_id = $run_id and dataset = $dataset;
