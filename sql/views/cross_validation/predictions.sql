-- One row per out-of-fold prediction of a cross-validation run.
-- repeat: The repeat of the cross-validation, from 0.
-- fold: The fold in which the sample was tested, from 0.
-- predicted: The predicted class; NULL if the fit failed.
-- scores: A map from each class to its score. In `evaluate` they are probabilities, and the largest
-- multiple of its training proportion wins. Elsewhere the highest wins.
create or replace view predictions as
with truth as (
    select
        members.*,
        list_sort(
            list(distinct members.class) over (partition by members.run_id, members.dataset)
        ) as classes
    from _store.run_samples as members
    inner join _store.runs on members.run_id = runs.run_id
    where runs.status = 'done'
)

select
    tested.run_id,
    tested.dataset,
    tested.method,
    tested.repeat,
    tested.fold,
    tested.sample,
    truth.class,
    tested.predicted,
    map(truth.classes, tested.scores) as scores
from _store.fold_scores as tested
inner join truth
    on
        tested.run_id = truth.run_id
        and tested.dataset = truth.dataset
        and tested.sample = truth.sample;
