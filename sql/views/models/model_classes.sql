-- One row per class of a model that release 0.3.0 or later stored.
-- model: The model, as in `models`.
-- class: A class that it tells from the others.
-- n_samples: The class's training samples or, after `recalibrate`, its local samples.
-- cut: The predicted class is the one whose probability is the largest multiple of its cut. That is
-- its proportion, unless the model has a decision threshold. NULL if the method's own rule decides.
create or replace view model_classes as
select
    classes.model,
    classes.class,
    classes.n_samples,
    classes.cut
from _store.models_classes as classes
inner join _store.models as stored on classes.model = stored.model
where len(stored.classes) > 0;
