-- One row per out-of-fold prediction of a continuous or survival outcome in an `evaluate` run.
-- repeat: The repeat of the cross-validation, from 0.
-- fold: The fold in which the sample was tested, from 0.
-- is_selected: True for the method that the fold's training samples alone prefer. These rows give
-- the headline.
-- observed: The sample's target; NULL for survival.
-- predicted: The predicted value; NULL for survival, and if the fit failed.
-- training_mean: The mean target of the fold's training samples.
-- time: The time to the event or to the end of follow-up.
-- event: True if that time ended in the event.
-- risk: The log hazard ratio against the training median; NULL if the fit failed.
create or replace view outcome_predictions as
select
    tested.run_id,
    tested.dataset,
    tested.method,
    tested.repeat,
    tested.fold,
    tested.sample,
    tested.method = picks.method as is_selected,
    truth.target as observed,
    case when truth.target is not null then tested.scores[1] end as predicted,
    tested.baseline as training_mean,
    truth.time,
    truth.event,
    case when truth.target is null then tested.scores[1] end as risk
from _store.fold_values as tested
inner join _store.runs on tested.run_id = runs.run_id
inner join _store.run_samples as truth
    on
        tested.run_id = truth.run_id
        and tested.dataset = truth.dataset
        and tested.sample = truth.sample
inner join _store.nested_picks as picks
    on
        tested.run_id = picks.run_id
        and tested.dataset = picks.dataset
        and tested.repeat = picks.repeat
        and tested.fold = picks.fold
where runs.status = 'done';
