-- The predictions behind `evaluation`: in each fold, those of the method that its training samples
-- alone prefer.
-- repeat: The repeat of the cross-validation, from 0.
-- fold: The fold in which the sample was tested, from 0.
-- method: The method selected for this fold.
-- predicted: The predicted class; NULL if the fit failed.
create or replace view nested_predictions as
select
    predictions.run_id,
    predictions.dataset,
    predictions.repeat,
    predictions.fold,
    predictions.method,
    predictions.sample,
    predictions.class,
    predictions.predicted
from predictions
inner join _store.nested_picks as picks
    on
        predictions.run_id = picks.run_id
        and predictions.dataset = picks.dataset
        and predictions.method = picks.method
        and predictions.repeat = picks.repeat
        and predictions.fold = picks.fold;
