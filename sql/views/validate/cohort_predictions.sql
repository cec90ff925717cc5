-- One row per tested sample of each row of `cohort_validation`.
-- adjustment: `sample` or `cohort`.
-- trained_on: The training cohort. Pooled cohorts' names are joined by `+`.
-- tested_on: The sample's cohort.
-- predicted: The predicted class; NULL without a prediction.
-- probabilities: A map from each class to its probability, at the training cohort's class
-- proportions.
-- is_scored: False if it has no prediction, its patient was trained on, or its class was not.
-- same_patient_as: A training sample of the same patient, if one was found.
-- observed: The target of a continuous outcome.
-- predicted_value: Its prediction.
-- time: For survival, the time to the event or to the end of follow-up.
-- event: True if that time ended in the event.
-- risk: The log hazard ratio against the training median.
create or replace view cohort_predictions as
select
    tested.run_id,
    tested.method,
    tested.adjustment,
    tested.trained_on,
    tested.tested_on,
    tested.sample,
    tested.class,
    tested.predicted,
    map(scores.classes, tested.probabilities) as probabilities,
    tested.is_scored,
    tested.same_patient_as,
    tested.target as observed,
    tested.predicted_value,
    tested.time,
    tested.event,
    tested.risk
from _store.cohort_predictions as tested
inner join _store.cohort_scores as scores
    on
        tested.run_id = scores.run_id
        and tested.method = scores.method
        and tested.adjustment = scores.adjustment
        and tested.trained_on = scores.trained_on
        and tested.tested_on = scores.tested_on
inner join _store.runs on tested.run_id = runs.run_id
where runs.status = 'done';
