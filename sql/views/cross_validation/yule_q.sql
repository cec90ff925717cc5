-- One row per data set and ordered pair of methods: how far they err on the same samples.
-- other_method: The method that `method` is compared with.
-- both_right: The predictions, over all repeats, that both get right.
-- only_method_right: Those that only `method` gets right.
-- only_other_right: Those that only `other_method` gets right.
-- both_wrong: Those that neither gets right.
-- q: Yule's Q, from -1 to 1, where 0 is independence; NULL if undefined, as when one never errs.
create or replace view yule_q as
with outcomes as (
    select
        run_id,
        dataset,
        method,
        string_agg(
            case when predicted = class then '1' else '0' end, '' order by repeat, sample
        )::bit as is_right,
        bit_count(is_right) as n_right,
        count(*) as n_tested
    from predictions
    group by run_id, dataset, method
),

counts as (
    select
        one.run_id,
        one.dataset,
        one.method,
        other.method as other_method,
        bit_count(one.is_right & other.is_right) as both_right,
        one.n_right - both_right as only_method_right,
        other.n_right - both_right as only_other_right,
        one.n_tested - one.n_right - only_other_right as both_wrong
    from outcomes as one
    inner join outcomes as other
        on one.run_id = other.run_id and one.dataset = other.dataset and one.method != other.method
)

select
    run_id,
    dataset,
    method,
    other_method,
    both_right,
    only_method_right,
    only_other_right,
    both_wrong,
    (both_right * both_wrong - only_method_right * only_other_right)
    / nullif(both_right * both_wrong + only_method_right * only_other_right, 0) as q
from counts;
