-- One row per repeat, sample and class of `calibration`: the probability that the headline method
-- gave when the sample was held out.
-- repeat: The repeat of the cross-validation, from 0.
-- fold: The fold in which the sample was tested, from 0.
-- method: The method selected for this fold.
-- predicted: The class predicted with equal priors.
-- scored_class: The class that `probability` is of.
-- probability: Calibrated at the class proportions of the training samples.
-- threshold: The decision threshold for the target sensitivity or specificity, from this fold's
-- training samples.
create or replace view held_out_scores as
select
    predictions.run_id,
    predictions.dataset,
    predictions.repeat,
    predictions.fold,
    predictions.method,
    predictions.sample,
    predictions.class,
    predictions.predicted,
    calibrations.class as scored_class,
    predictions.scores[calibrations.class] as probability,
    cuts.threshold
from predictions
inner join _store.nested_picks as picks
    on
        predictions.run_id = picks.run_id
        and predictions.dataset = picks.dataset
        and predictions.method = picks.method
        and predictions.repeat = picks.repeat
        and predictions.fold = picks.fold
left join _store.fold_thresholds as cuts
    on
        predictions.run_id = cuts.run_id
        and predictions.dataset = cuts.dataset
        and predictions.method = cuts.method
        and predictions.repeat = cuts.repeat
        and predictions.fold = cuts.fold
inner join _store.calibrations
    on predictions.run_id = calibrations.run_id and predictions.dataset = calibrations.dataset
where predictions.predicted is not null;
