-- One row per true and predicted class of `nested_predictions`, with the empty cells.
-- predicted: The predicted class.
-- n_samples: The number of samples, as a mean over the repeats.
-- share: Their proportion of the true class.
create or replace view confusion_matrix as
with classes as (
    select
        run_id,
        dataset,
        class,
        list(predicted) as outcomes,
        max(repeat) + 1 as n_repeats
    from nested_predictions
    group by run_id, dataset, class
),

cells as (
    select
        classes.*,
        answers.class as predicted
    from classes
    inner join _store.class_estimates as answers
        on classes.run_id = answers.run_id and classes.dataset = answers.dataset
),

counts as (
    select
        *,
        len(list_filter(outcomes, lambda outcome: outcome = predicted)) as n_predictions
    from cells
)

select
    run_id,
    dataset,
    class,
    predicted,
    n_predictions / n_repeats as n_samples,
    n_predictions / len(outcomes) as share
from counts;
