-- Means of `selection_bias` by data set, by method and in all, for a run and the latest of the
-- runs that share most cells with it. Only a method's own row counts it if its parameters differ.
with pairs as (
    -- One filter with `or` would pair every run with every other first.
    select * from selection_bias
    where run_id = $run_id and auc_bias is not null
    union all
    select * from selection_bias
    where leak_free_run_id = $run_id and auc_bias is not null
),

partner as (
    select
        run_id,
        leak_free_run_id
    from pairs
    group by run_id, leak_free_run_id
    order by count(*) desc, run_id desc, leak_free_run_id desc
    limit 1
),

cells as (
    select
        pairs.*,
        unnest(['dataset', 'method', 'all']) as kind,
        unnest([pairs.dataset, pairs.method, null]) as name
    from pairs
    inner join partner
        on pairs.run_id = partner.run_id and pairs.leak_free_run_id = partner.leak_free_run_id
)

select
    run_id as optimistic_run_id,
    leak_free_run_id,
    kind,
    name,
    method_differs,
    count(*) as n_cells,
    round(avg(leak_free_accuracy), 9) as leak_free_accuracy,
    round(avg(optimistic_accuracy), 9) as optimistic_accuracy,
    round(avg(leak_free_auc), 9) as leak_free_auc,
    round(avg(optimistic_auc), 9) as optimistic_auc
from cells
where kind = 'method' or not method_differs
group by all
order by kind asc, round(avg(accuracy_bias), 9) desc, name asc;
