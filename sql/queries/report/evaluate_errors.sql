-- One row per data set, method and sample: the proportion of repeats in which it was misclassified.
select
    tested.dataset,
    methods.label,
    dense_rank() over (order by methods.classifier, methods.n_genes, methods.label) as position,
    tested.sample,
    avg((tested.predicted is distinct from tested.class)::integer) as error_rate
from predictions as tested
inner join method_intervals as methods
    on
        tested.run_id = methods.run_id and tested.dataset = methods.dataset
        and tested.method = methods.method
where tested.run_id = $run_id
group by tested.dataset, methods.label, methods.classifier, methods.n_genes, tested.sample;
