-- One row per data set and method that a training set selected, the most frequent first.
select
    methods.dataset,
    methods.label
from _store.nested_picks as picks
inner join method_intervals as methods
    on
        picks.run_id = methods.run_id and picks.dataset = methods.dataset
        and picks.method = methods.method
where picks.run_id = $run_id
group by methods.dataset, methods.label
order by count(*) desc, methods.label asc;
