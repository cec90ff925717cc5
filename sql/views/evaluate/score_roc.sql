-- One row per threshold of a method's ROC curve for one class against the rest, which starts from
-- (0, 0). Scores are pooled over folds and repeats, so the area can differ a little from
-- `class_auc`. Leave-one-out has no curve.
-- class: The class that counts as positive.
-- threshold: The lowest score that counts as positive.
-- false_positive_rate: The proportion of the other classes at or above the threshold.
-- true_positive_rate: The proportion of the class at or above it.
create or replace view score_roc as
with class_names as (
    select
        members.run_id,
        members.dataset,
        list_sort(list(distinct members.class)) as classes
    from _store.run_samples as members
    inner join _store.runs on members.run_id = runs.run_id
    where runs.status = 'done' and (runs.settings ->> 'auc') != 'none'
    group by members.run_id, members.dataset
),

methods as (
    select
        tested.run_id,
        tested.dataset,
        tested.method,
        list({ 'class': truth.class, 'scores': tested.scores }) as samples
    from _store.fold_scores as tested
    inner join _store.run_samples as truth
        on
            tested.run_id = truth.run_id
            and tested.dataset = truth.dataset
            and tested.sample = truth.sample
    where tested.scores is not null
    group by tested.run_id, tested.dataset, tested.method
),

curves as (
    select
        methods.*,
        unnest(class_names.classes) as class,
        generate_subscripts(class_names.classes, 1) as k
    from methods
    inner join class_names
        on methods.run_id = class_names.run_id and methods.dataset = class_names.dataset
),

sorted as (
    select
        * exclude (samples, k),
        list_transform(samples, lambda sample: sample['scores'][k]) as scores,
        list_grade_up(scores, 'desc') as places,
        list_select(scores, places) as falling,
        list_where(
            generate_series(1, len(places)),
            list_select(list_transform(samples, lambda sample: sample['class'] = class), places)
        ) as positives
    from curves
),

-- The count of true positives is level from one positive to the next. That gives running counts
-- several times faster than a window does.
stretches as (
    select
        *,
        unnest(generate_series(0, len(positives))) as n_true,
        unnest([1] || positives) as start,
        unnest(positives || [len(falling) + 1]) as stop
    from sorted
),

steps as (
    select
        *,
        unnest(range(start, stop)) as place
    from stretches
)

select
    run_id,
    dataset,
    method,
    class,
    falling[place] as threshold,
    (place - n_true) / (len(falling) - len(positives)) as false_positive_rate,
    n_true / len(positives) as true_positive_rate
from steps
where falling[place] is distinct from falling[place + 1];
