-- One row per threshold of the ROC curve of each class against the rest, for each row of
-- `cohort_validation`. A curve starts from (0, 0).
-- adjustment: `sample` or `cohort`.
-- trained_on: The training cohort. Pooled cohorts' names are joined by `+`.
-- tested_on: The tested cohort.
-- class: The class that counts as positive.
-- threshold: The lowest probability that counts as positive.
-- false_positive_rate: The proportion of the other classes at or above the threshold.
-- true_positive_rate: The proportion of the class at or above it.
create or replace view cohort_roc as
with scores as (
    select
        run_id,
        method,
        adjustment,
        trained_on,
        tested_on,
        class as true_class,
        unnest(map_keys(probabilities)) as positive_class,
        unnest(map_values(probabilities)) as threshold
    from cohort_predictions
    where is_scored and probabilities is not null
),

counts as (
    select
        * exclude (true_class),
        count(*) filter (where true_class = positive_class) as n_positive,
        count(*) filter (where true_class != positive_class) as n_negative
    from scores
    group by all
)

select
    run_id,
    method,
    adjustment,
    trained_on,
    tested_on,
    positive_class as class,
    threshold,
    sum(n_negative) over running / sum(n_negative) over curve as false_positive_rate,
    sum(n_positive) over running / sum(n_positive) over curve as true_positive_rate
from counts
window
    curve as (partition by run_id, method, adjustment, trained_on, tested_on, positive_class),
    running as (curve order by threshold desc)
qualify sum(n_negative) over curve > 0 and sum(n_positive) over curve > 0;
