-- One row per method and class of a cross-validation run, over all of its repeats.
-- class: The true class, which counts as positive for `auc`.
-- n_tested: The predictions for its samples.
-- n_right: Those that are correct. A failed fit is wrong.
-- auc: As in `class_auc`.
create or replace view class_results as
with truth as (
    select
        members.run_id,
        members.dataset,
        members.sample,
        members.class,
        (runs.settings ->> 'auc') = 'per fold' as is_per_fold,
        (runs.settings ->> 'auc') != 'none' as has_auc,
        dense_rank() over (partition by members.run_id, members.dataset order by members.class) as k
    from _store.run_samples as members
    inner join _store.runs on members.run_id = runs.run_id
    where runs.status = 'done'
),

-- A pool is the scores that are ranked together: a fold's, or a whole repeat's.
classes as (
    select
        tested.run_id,
        tested.dataset,
        tested.method,
        tested.repeat,
        case when truth.is_per_fold then tested.fold end as pool,
        {
            'class': truth.class,
            'k': truth.k,
            'n_tested': count(*),
            'n_right': count_if(tested.predicted = truth.class),
            'n_failed': count(*) - count(tested.predicted),
            'positives': list(tested.scores[truth.k])
        } as one,
        list(tested.scores) filter (where truth.has_auc) as scores
    from _store.fold_scores as tested
    inner join truth
        on
            tested.run_id = truth.run_id
            and tested.dataset = truth.dataset
            and tested.sample = truth.sample
    group by
        tested.run_id, tested.dataset, tested.method, tested.repeat, pool, truth.class, truth.k
),

pools as (
    select
        run_id,
        dataset,
        method,
        flatten(list(scores)) as scores,
        unnest(list(one), recursive := true)  -- noqa: AL03
    from classes
    group by run_id, dataset, method, repeat, pool
),

sorted as (
    select
        * exclude (scores),
        list_sort(list_transform(scores, lambda sample: sample[k])) as rising,
        list_reverse(rising) as falling
    from pools
),

-- A score's first place from each end tells how many more scores lie below it than above it, ties
-- apart. Among the positives these cancel. Windows would take twice as long.
areas as (
    select
        *,
        0.5 + list_avg(list_transform(
            positives, lambda score: list_position(rising, score) - list_position(falling, score)
        )) / nullif(2 * (len(rising) - n_tested), 0) as auc
    from sorted
)

select
    run_id,
    dataset,
    method,
    class,
    sum(n_tested)::bigint as n_tested,
    coalesce(sum(n_right), 0)::bigint as n_right,
    case
        when sum(sum(n_failed)) over (partition by run_id, dataset, method) = 0 then avg(auc)
    end as auc
from areas
group by run_id, dataset, method, class;
